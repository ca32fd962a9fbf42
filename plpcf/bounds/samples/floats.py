"""Moved."""

from plpcf.bounds.unknowns.floats import FloatFormulas as FloatFormulas
