# ruff: noqa
"""Passing alias."""

from plpcf.transform.parameters.decisions import *
