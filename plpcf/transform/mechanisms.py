# ruff: noqa
"""Passing alias."""

from plpcf.transform.parameters.mechanisms import *
