"""Wherever time runs out, what has been proved by then holds. The clock here ticks each time that it is read."""

import itertools
import math
import time
from random import Random

import pytest

import plpcf
from plpcf.bounds.intervals import Clock, Searches
from tests.bounds.test_intervals import figures
from tests.bounds.test_sharpness import Network

NETWORK = Network(Random(5), {"x": "", "a": "x", "b": "xa", "y": "ab"})
DECISION = " utility(y, 10). utility(b, -1). option(go, x). option(stay, \\+x)."
QUESTIONS = {
    "harm": lambda: plpcf.parse(NETWORK.text(worlds=[]) + DECISION).harm(),
    "blame": lambda: plpcf.parse(NETWORK.text(worlds=[])).blame("y", variables=["x", "b"]),
}


def intervals(result):
    return {name: each for name, each in figures(result).items() if isinstance(each, plpcf.Interval)}


def within_ticks(ticks, question, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(clock) / 100)
    monkeypatch.setattr(Clock, "DEFAULT_SECONDS", ticks / 100)
    return intervals(question())


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_an_early_interval_is_finite_and_holds_the_sharp_one(question, monkeypatch):
    sharp = intervals(question())
    assert {each.kind for each in sharp.values()} == {"sharp"}
    kinds = set()
    for ticks in (0, 300, 1500):
        for name, found in within_ticks(ticks, question, monkeypatch).items():
            kinds.add(found.kind)
            slack = 1e-6 if found.kind == "sharp" else math.inf
            assert -1e-9 <= sharp[name].lower - found.lower < slack, name
            assert -1e-9 <= found.upper - sharp[name].upper < slack, name
    assert kinds == {"sharp", "outer"}


def test_an_expected_utility_that_the_tables_identify_is_a_point_by_the_first_methods(monkeypatch):
    monkeypatch.setattr("plpcf.bounds.intervals.Searches._share_out", staticmethod(lambda *_: None))
    network = Network(Random(1), {"x": "", "a": "x", "b": "xa", "y": "xab"})
    found = plpcf.parse(network.text(worlds=[]) + DECISION).harm().options["go"].expected_utility
    chances = {name: network.at_corners([(2, name, 1)], "xab") for name in "by"}
    matrix, targets = network.equations("y")
    independent = [
        math.prod(p if on else 1 - p for p, on in zip(targets[1:], row, strict=True)) for row in matrix[1:].T
    ]
    expected = independent @ (10 * chances["y"] - chances["b"])[:, 0, 0, 0]
    assert found.lower == found.upper == pytest.approx(expected)


def test_an_option_whose_interval_is_above_the_others_is_best_with_no_further_search(monkeypatch):
    model = plpcf.parse(NETWORK.text(worlds=[]) + DECISION + " utility(x, 100).")
    run = Searches.run
    monkeypatch.setattr(
        Searches, "run", lambda self, names, seconds: run(self, names, seconds) if len(names) > 1 else None
    )
    decision = model.harm()
    assert decision.options["go"].value.lower > decision.options["stay"].value.upper
    assert decision.best == ["go"]
