# ruff: noqa
"""Passing alias."""

from plpcf.transform.worlds.interventions import *
