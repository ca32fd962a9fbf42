# ruff: noqa
"""Passing alias."""

from plpcf.transform.slips.names import *
