"""Arithmetic on counts and sums agrees with the same arithmetic on each value that they may take."""

import itertools
import math
from fractions import Fraction

import pytest

import plpcf

CHANCES = (0.5, 0.4, 0.3)
COINS = " ".join(f"{chance}::c({number})." for number, chance in enumerate(CHANCES, 1))


def mean(value_of):
    """Of a function of the numbers of the coins that fall heads."""
    total = 0.0
    for heads in itertools.product((True, False), repeat=len(CHANCES)):
        weight = math.prod(chance if is_heads else 1 - chance for chance, is_heads in zip(CHANCES, heads, strict=True))
        total += weight * value_of(list(itertools.compress(itertools.count(1), heads)))
    return total


@pytest.mark.parametrize(
    ("body", "holds"),
    [
        ("N is count(c(_)) * sqrt(2), number(N), N > 2", lambda heads: len(heads) >= 2),
        ("N is count(c(_)) + sqrt(4), N == 3.0", lambda heads: len(heads) == 1),
        ("N is sum(sqrt(2), c(_)) ** 2, N == 8.0", lambda heads: len(heads) == 2),
        ("floor(count(c(_)) / sqrt(2)) > 0", lambda heads: len(heads) >= 2),
        ("count(c(_)) >= sqrt(2) * sqrt(2)", lambda heads: len(heads) >= 2),
        ("count(c(_)) =< log(1000) / log(10)", lambda heads: True),
        ("count(c(_)) * sqrt(2) * sqrt(2) =:= 4", lambda heads: len(heads) == 2),
        ("sum(sqrt(2), c(_)) >= sqrt(8)", lambda heads: len(heads) >= 2),
        ("sum(sqrt(2 * X * X), c(X)) =:= sqrt(18)", lambda heads: sum(heads) == 3),
        ("sum(exp(-30 * X), c(X)) > 0", bool),
        ("count(c(_)) * sqrt(2) * sqrt(2) =:= 2 * count(c(_))", lambda heads: True),
        ("count(c(_)) + sqrt(2) * sqrt(2) > 2", bool),
    ],
)
def test_irrational_amounts(body, holds):
    assert plpcf.parse(f"{COINS} a :- {body}.").query("a")["a"] == pytest.approx(mean(holds))


def test_the_expectation_of_a_function_of_an_irrational_multiple():
    (found,) = plpcf.parse(COINS).query("expect(exp(count(c(_)) * log(2)))").values()
    assert found == pytest.approx(mean(lambda heads: 2 ** len(heads)))


def test_a_count_is_divided_as_in_prolog_in_a_cplint_file():
    model = plpcf.parse(":- pita. :- begin_lpad. c(1):0.5. c(2):0.4. a(N) :- N is count(c(_)) / 2. :- end_lpad.")
    assert dict(model.query("a(_)")) == pytest.approx({"a(0)": 0.3, "a(0.5)": 0.5, "a(1)": 0.2})


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_computed_probability_is_not_taken_for_another_models_written_one(shortcuts):
    models = ["P::a :- P is 1/7.", "0.142857142857143::a.", "P::a :- P is 1/7."]
    found = [plpcf.parse(text, fractions=True, shortcuts=shortcuts).query("a")["a"] for text in models]
    assert found == [Fraction(1, 7), Fraction("0.142857142857143"), Fraction(1, 7)]
