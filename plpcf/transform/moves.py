# ruff: noqa
"""Passing alias."""

from plpcf.transform.noise.moves import *
