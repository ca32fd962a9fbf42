"""Moved."""

from plpcf.bounds.solvers.polynomial.bernstein import Bernstein as Bernstein
