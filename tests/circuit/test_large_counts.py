"""Counts that are too large for a diagram, against binomial sums."""

from decimal import Decimal
from fractions import Fraction
from math import comb

import pytest

import plpcf
from plpcf.engines import counting
from plpcf.engines.counting import parting, weighing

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


@pytest.mark.parametrize("needed", [151, 250])
def test_rough_arithmetic_is_used_only_where_it_is_accurate(needed, monkeypatch):
    monkeypatch.setattr(weighing, "_QUICK_STEPS", 0)
    text = SWING.format(size=301).replace("0.5::campaign", "campaign") + f"wide :- count(yes(_)) >= {needed}."
    without = binomial(301, Fraction("0.45"), range(needed, 302))
    despite = binomial(301, Fraction("0.56"), range(151, 302))
    assert plpcf.parse(text).query("wide'")["wide'"] == pytest.approx(without / despite, rel=1e-11, abs=0)


@pytest.mark.parametrize("votes", ["0.2::yes(V) :- voter(V), campaign.", "0.6::yes(V) :- voter(V), \\+campaign."])
def test_three_worlds_taken_apart(votes, monkeypatch):
    text = (
        votes
        + """
    0.3::funds. 0.4::zeal. campaign :- funds ; zeal. voter(V) :- between(1, 7, V). 0.45::yes(V) :- voter(V), open.
    open :- campaign. passes :- sum(V, yes(V)) > 12. evidence(passes). do(\\+campaign'). do(campaign'').
    """
    )
    asked = [["passes'", "passes''", "funds"], ["passes', \\+passes''", "count(yes'(_)) > 3"]]
    expected = [dict(plpcf.parse(text, engine="bdd", fractions=True).query(*goals)) for goals in asked]
    monkeypatch.setattr(parting, "_MANY_TERMS", 4)
    assert [dict(plpcf.parse(text, fractions=True).query(*goals)) for goals in asked] == expected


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
