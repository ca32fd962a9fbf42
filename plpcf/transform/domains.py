# ruff: noqa
"""Passing alias."""

from plpcf.transform.slips.domains import *
