"""Mechanisms with whole tables, as imported networks have them, against the same tables with independent rows."""

import itertools
import random

import pytest

import plpcf
from plpcf import engines
from plpcf.circuit.weights import Unknown

VALUES = ("a", "b", "c")


def network(rng, parents, **options):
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
    return plpcf.parse("\n".join(precise)), plpcf.parse("\n".join(unknown), **options)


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


@pytest.mark.parametrize("seed", range(2))
def test_past_the_limit_on_responses_the_bounds_are_outer_and_hold_the_sharp_ones(seed):
    parents = {"p": "", "q": "p", "r": "q"}
    question = {"evidence": "r(b)", "do": {"p": "a"}}
    truth, model = network(random.Random(seed), parents)
    limited = network(random.Random(seed), parents, max_responses=10)[1]
    sharp, outer = (each.query("r'(a)", **question)["r'(a)"] for each in (model, limited))
    assert outer.lower - 1e-9 <= sharp.lower <= truth.query("r'(a)", **question)["r'(a)"] <= sharp.upper
    assert sharp.upper <= outer.upper + 1e-9 and sharp.kind == "sharp"
    assert outer.kind == "outer" or outer[:2] == pytest.approx(sharp[:2], abs=1e-6)


def test_a_confounded_mechanism_with_many_parents_keeps_manskis_bounds():
    others = "abcde"
    text = " ".join(f":- mechanism({name}, [])." for name in f"{others}x") + " :- confounded([x, y]). :- data('t.csv')."
    cells = itertools.product((0, 1), repeat=7)
    rows = [dict(zip(f"{others}xy", cell, strict=True), count=[4, 1, 2, 3][2 * cell[5] + cell[6]]) for cell in cells]
    model = plpcf.parse(f"{text} :- mechanism(y, [{', '.join(others)}, x]).", tables={"t.csv": rows})
    assert model.query("y'", do="x")["y'"][:3] == (pytest.approx(0.3), pytest.approx(0.8), "outer")


@pytest.mark.parametrize("measure", ["expected", "summed"])
def test_harm_and_blame_give_outer_bounds_when_their_formulas_are_out_of_reach(measure, monkeypatch):
    text = """0.5::x. :- mechanism(y, [x]). :- assume(prob(y | x) = 0.8). :- assume(prob(y | \\+x) = 0.5).
        utility(y, 2). option(wait, \\+x). option(treat, x). default_option(wait)."""
    sharp = plpcf.parse(text).harm(measure=measure).options["treat"]
    weigh = engines.weigh

    def without_formulas(problem, *others):
        if any(isinstance(weights[0], Unknown) for weights in problem.circuit.choices):
            raise plpcf.LimitError("too large")
        return weigh(problem, *others)

    monkeypatch.setattr(engines, "weigh", without_formulas)
    outer = plpcf.parse(text).harm(measure=measure).options["treat"]
    assert outer.expected_utility == sharp.expected_utility == plpcf.Interval(1.6, 1.6)
    assert outer.harm.kind == "outer" and outer.harm.lower <= sharp.harm.lower and sharp.harm.upper <= outer.harm.upper
    both = plpcf.parse(text).blame("y").to_dict()["causes"]["x"]["necessity_and_sufficiency"]
    assert both == {"lower": pytest.approx(0.3), "upper": pytest.approx(0.5), "kind": "outer"}
