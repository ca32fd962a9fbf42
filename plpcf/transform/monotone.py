# ruff: noqa
"""Passing alias."""

from plpcf.transform.noise.monotone import *
