"""Quantities, expectations and forgotten primes, against closed forms."""

import json
import math
from fractions import Fraction

import pytest

import plpcf

COACHING = r"0.5::coached. 0.8::pass :- coached. 0.6::pass :- \+coached."
COINS = "0.25::up(X) :- between(1, 4, X). 0.5::up(1). worth(X, W) :- up(X), W is X / 2."


@pytest.mark.parametrize(
    ("more", "goals", "do"),
    [
        ("", ["P(pass | coached')"], None),
        ("", ["prob(pass)"], "coached"),
        ("", ["expect(count(pass))"], "coached"),
        ("", ["prob(pass | coached) - prob(pass)"], "coached"),
        ("query(P(pass | coached')).", [], None),
        ("do(coached). :- quantity(rate, prob(pass)).", [], None),
        (":- quantity(rate, prob(pass)).", ["rate"], "coached"),
    ],
)
def test_a_forgotten_prime_is_refused(more, goals, do):
    with pytest.raises(plpcf.Error, match="no goal has a prime") as refusal:
        plpcf.parse(COACHING + " " + more).query(*goals, do=do, every_world=True)
    assert "pass'" in refusal.value.hint


def test_an_intervention_may_serve_the_evidence_or_another_quantity():
    model = plpcf.parse(COACHING + r" do(\+coached). :- quantity(now, prob(pass)). :- quantity(then, prob(pass')).")
    assert model.quantity("now") == 0.7
    assert model.quantity("prob(pass)", evidence="pass'") == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("expect(count(up(_)))", Fraction(5, 8) + Fraction(3, 4)),
        ("expect(count(up(_)) | up(2))", Fraction(5, 8) + Fraction(3, 2)),
        ("expect(2 * count(up(2)) + 1)", Fraction(3, 2)),
        ("expect(sum(W, worth(_, W)))", Fraction(5, 16) + Fraction(9, 8)),
        ("expect(count((up(X), X > 2)) ** 2)", Fraction(3, 8) + Fraction(1, 4)),
        ("expect(min(1, count(up(_))))", 1 - Fraction(3, 8) * Fraction(27, 64)),
        ("expect(count(up(2))) / prob(up(1))", Fraction(2, 5)),
    ],
)
def test_expectations(expression, value):
    assert plpcf.parse(COINS, fractions=True).quantity(expression) == value


def test_an_expectation_across_worlds():
    model = plpcf.parse(COINS, fractions=True)
    assert model.quantity("expect(count(up(_)) - count(up'(_)))", do=r"\+up(1)") == Fraction(5, 8)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("expect(up(1))", "prob"),
        ("expect(count(up(_)) > 1)", "prob"),
        (r"expect(count(\+up(_)))", "which instances"),
        ("prob(up(1)) * count(up(_))", "expect"),
        ("expect(count(upp(_)))", "did you mean up/1"),
        (r"expect(count(up(_)) | up(1), \+up(1))", "impossible"),
    ],
)
def test_wrong_expectations(expression, words):
    with pytest.raises(plpcf.Error, match=words):
        plpcf.parse(COINS).quantity(expression)


def test_a_document_always_suits_json_dumps():
    answers = plpcf.parse("0.5::a(X) :- between(1, 2000, X). evidence(a(_)). 1e-400::b. query(b).").query()
    document = json.loads(json.dumps(answers.to_dict(), allow_nan=False))
    assert document["answers"] == {"b": "1e-400"}
    assert document["log_evidence_probability"] == pytest.approx(2000 * math.log(0.5))
    unbounded = plpcf.parse("[0,1]::a. 0.5::b.").query("prob(b) / prob(a)")
    assert json.loads(json.dumps(unbounded.to_dict(), allow_nan=False))["answers"]["prob(b)/prob(a)"]["upper"] == "inf"


def test_the_same_question_is_answered_once():
    model = plpcf.parse(COACHING)
    first = model.query("pass'", do={"coached": True})
    assert model.query("pass'", do={"coached": True}) is first
    assert (first["pass'"], model.query("pass'", do={"coached": False})["pass'"]) == (0.8, 0.6)
