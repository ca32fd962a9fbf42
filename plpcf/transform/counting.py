# ruff: noqa
"""Passing alias."""

from plpcf.transform.desugar.counting import *
