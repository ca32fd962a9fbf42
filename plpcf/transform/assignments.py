# ruff: noqa
"""Passing alias."""

from plpcf.transform.desugar.assignments import *
