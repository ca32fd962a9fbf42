# ruff: noqa
"""Passing alias."""

from plpcf.transform.slips.capitals import *
