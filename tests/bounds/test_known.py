"""Mechanisms with whole tables, as imported networks have them, against the same tables with independent rows."""

import itertools
import random

import pytest

import plpcf

VALUES = ("a", "b", "c")


def network(rng, parents):
    """A precise program, and the one that knows only its tables."""
    precise, unknown = [], []
    for name, causes in parents.items():
        for lines in (precise, unknown):
            lines.append(f":- values({name}, [a, b, c]).")
        unknown.append(f":- mechanism({name}, [{', '.join(causes)}]).")
        for setting in itertools.product(VALUES, repeat=len(causes)):
            given = ", ".join(f"{cause}({value})" for cause, value in zip(causes, setting, strict=True)) or "true"
            low, high = sorted(rng.choices(range(11), k=2))
            row = [
                (f"{name}({value})", f"{share}/10")
                for value, share in zip(VALUES, (low, high - low, 10 - high), strict=True)
            ]
            precise.append("; ".join(f"{chance}::{atom}" for atom, chance in row) + f" :- {given}.")
            unknown += [f":- assume(prob({atom} | {given}) = {chance})." for atom, chance in row[:-1]]
    return plpcf.parse("\n".join(precise)), plpcf.parse("\n".join(unknown))


@pytest.mark.parametrize("seed", range(2))
def test_marginals_and_effects_are_points_however_many_response_functions_there_are(seed):
    parents = {"p": "", "q": "p", "r": "pq", "s": "pqr", "t": "qrs"}
    precise, unknown = network(random.Random(seed), parents)
    expected, found = (model.query("t(_)", do={"p": "a"}, every_world=True) for model in (precise, unknown))
    for name, interval in found.items():
        assert interval.lower == interval.upper == pytest.approx(expected.get(name, 0), abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_a_question_across_worlds_is_not_taken_for_identified(seed):
    precise, unknown = network(random.Random(seed), {"p": "", "q": "p", "r": "q"})
    goals = ["r(a)", "r'(a)", "(r(a), r'(b))", "(q(a), r'(b))", "(r'(a) ; r''(b))"]
    expected, found = (model.query(*goals, do=["p'(a)", "q''(b)"]) for model in (precise, unknown))
    for name, interval in found.items():
        assert interval.lower - 1e-6 <= expected[name] <= interval.upper + 1e-6
        for end in ("lower", "upper"):
            reached = plpcf.parse(interval.witness(end)).query(name, do=["p'(a)", "q''(b)"], every_world=True)
            assert reached[name] == pytest.approx(getattr(interval, end), abs=1e-6)
    assert any(interval.lower < interval.upper for interval in found.values())


def test_a_row_may_be_given_for_parents_that_never_occur():
    model = plpcf.parse("0::x. :- mechanism(y, [x]). :- assume(prob(y | x) = 0.3).")
    assert model.query("y'", do="x")["y'"] == plpcf.Interval(0.3, 0.3)
