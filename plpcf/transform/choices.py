# ruff: noqa
"""Passing alias."""

from plpcf.transform.worlds.choices import *
