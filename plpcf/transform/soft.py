# ruff: noqa
"""Passing alias."""

from plpcf.transform.parameters.soft import *
