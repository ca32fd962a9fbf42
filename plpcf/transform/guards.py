# ruff: noqa
"""Passing alias."""

from plpcf.transform.worlds.guards import *
