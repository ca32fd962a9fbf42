"""Comparing plpcf's documents of floats with the oracle's exact ones."""

from fractions import Fraction

import pytest


def approximately(document):
    """Equal to any document of the same structure whose numbers differ only by rounding."""
    match document:
        case dict():
            return {name: approximately(part) for name, part in document.items()}
        case list():
            return [approximately(part) for part in document]
        case int() | Fraction():
            return pytest.approx(float(document), abs=1e-9)
    return document


def restricted(rows, expected):
    """The rows with only the figures that the oracle gives, so that a document is free to hold more."""
    return {name: {figure: row[figure] for figure in expected.get(name, row)} for name, row in rows.items()}
