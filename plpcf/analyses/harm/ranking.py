"""Which options are best, as the aversion to harm grows. An option's value is a straight line in it."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.figures import Number
from plpcf.measures.measure import Measure, Value

_ROUNDING = Fraction(1, 10**13)


class Line(NamedTuple):
    utility: Fraction
    harm: Fraction
    magnitude: Fraction  # Of the numbers that the utility was summed from; 0 if nothing was rounded.

    def at(self, aversion: Fraction) -> Fraction:
        return self.utility - aversion * self.harm


class Ranking(NamedTuple):
    best: list[str]
    switches: list[tuple[Number, list[str]]] | None
    best_near_zero: list[str]


def by_lines(lines: dict[str, Line], aversion: Fraction, is_exact: bool) -> Ranking:
    changes: list[tuple[Number, list[str]]] = [(at if is_exact else float(at), names) for at, names in _switches(lines)]
    return Ranking(_best_at(lines, aversion), changes, _best_above(lines, Fraction(0)))


def by_dominance(measure: Measure, values: Mapping[str, Value]) -> Ranking:
    """For intervals and estimates: the options that no other one surely beats."""
    best = [
        name
        for name, own in values.items()
        if not any(measure.exceeds(value, own) for other, value in values.items() if other != name)
    ]
    return Ranking(best, None, best)


def _best_at(lines: dict[str, Line], aversion: Fraction) -> list[str]:
    top = max(lines.values(), key=lambda line: line.at(aversion))
    slack = _rounding(lines)
    return [
        name
        for name, line in lines.items()
        if top.at(aversion) - line.at(aversion)
        <= slack * (line.magnitude + top.magnitude + aversion * (line.harm + top.harm))
    ]


def _switches(lines: dict[str, Line]) -> list[tuple[Fraction, list[str]]]:
    """Each aversion above 0 at which the best options change, with those that are best just above it."""
    found: list[tuple[Fraction, list[str]]] = []
    current = lines[_best_above(lines, Fraction(0))[0]]
    while safer := [line for line in lines.values() if line.harm < current.harm * (1 - _rounding(lines))]:
        crossing = min((current.utility - line.utility) / (current.harm - line.harm) for line in safer)
        found.append((crossing, _best_above(lines, crossing)))
        current = lines[found[-1][1][0]]
    return found


def _best_above(lines: dict[str, Line], aversion: Fraction) -> list[str]:
    tied = _best_at(lines, aversion)
    least = min(lines[name].harm for name in tied)
    return [name for name in tied if lines[name].harm * (1 - _rounding(lines)) <= least]


def _rounding(lines: dict[str, Line]) -> Fraction:
    return _ROUNDING if any(line.magnitude for line in lines.values()) else Fraction(0)
