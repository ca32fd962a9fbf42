# ruff: noqa
"""Passing alias."""

from plpcf.transform.slips.sorts import *
