"""Counts that are too large for a diagram, against binomial sums."""

from decimal import Decimal
from fractions import Fraction
from math import comb

import pytest

import plpcf
from plpcf.engines import counting

SWING = """
0.5::campaign.
voter(V) :- between(1, {size}, V).
0.45::yes(V) :- voter(V).
0.2::yes(V) :- voter(V), campaign.
passes :- count(yes(_)) > {size} / 2.
evidence(passes).
do(\\+campaign).
"""


def binomial(size, chance, successes):
    return sum(comb(size, k) * chance**k * (1 - chance) ** (size - k) for k in successes)


def test_both_worlds_count_the_same_coins():
    without, despite = (binomial(201, chance, range(101, 202)) for chance in (Fraction("0.45"), Fraction("0.56")))
    answers = plpcf.parse(SWING.format(size=201)).query("passes'", "passes', \\+passes")
    assert list(answers.values()) == [pytest.approx(2 * without / (without + despite), rel=1e-12), 0]


def test_a_total_too_rare_for_doubles():
    found = plpcf.parse("0.001::a(I) :- between(1, 300, I). q :- count(a(_)) >= 150.").query("q")["q"]
    exact = binomial(300, Fraction(1, 1000), range(150, 301))
    assert abs(found / (Decimal(exact.numerator) / exact.denominator) - 1) < 1e-12


@pytest.mark.parametrize("fractions", [False, True])
def test_histograms_agree_with_diagrams(monkeypatch, fractions):
    text = SWING.format(size=6) + (
        "0.3::veto. total(N) :- N is count(yes(_)). law :- passes, \\+veto. law :- sum(V, yes(V)) > 17, campaign."
    )
    goals = ["total'(_)", "law", "law'; yes(1)", "yes(2)", "count(yes(_)) - count(yes'(_)) =:= 2"]
    expected = plpcf.parse(text, engine="bdd", fractions=True).query(*goals)
    monkeypatch.setattr(counting, "_FEW_STEPS", 0)
    monkeypatch.setattr(counting, "MAX_CELLS", 150)
    found = plpcf.parse(text, fractions=fractions).query(*goals)
    assert dict(found) == (dict(expected) if fractions else pytest.approx(dict(expected), rel=1e-12, abs=0))
