# ruff: noqa
"""Passing alias."""

from plpcf.transform.noise.gumbel import *
