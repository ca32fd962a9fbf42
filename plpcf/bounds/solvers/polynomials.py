"""Moved."""

from plpcf.bounds.solvers.unsuitable import Unsuitable as Unsuitable
