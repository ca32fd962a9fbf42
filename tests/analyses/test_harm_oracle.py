"""`harm` agrees with its definition, worked out by enumeration on random decisions."""

import math
from fractions import Fraction
from unittest import mock

import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st

import plpcf
from tests.oracle.compare import approximately, restricted
from tests.oracle.harm import harm
from tests.oracle.program import Atom
from tests.oracle.semantics import possibilities
from tests.oracle.strategies import decisions, examples, gambles
from tests.oracle.text import decision_text, key

SHAPES = ["propositional", "propositional_cycles", "first_order", "network"]
MEASURES = st.sampled_from(["expected", "summed"])
AVERSIONS = st.sampled_from([1, 0, 0.5, 3])


def check(decision, *, aversion, outcome=None, **settings):
    text = decision_text(decision)
    note(text)
    expected = harm(decision, aversion=Fraction(aversion), outcome=outcome, **settings)
    settings |= {"aversion": aversion, "outcome": outcome and key(outcome)}
    if expected is None:
        with pytest.raises(plpcf.Error, match="evidence"):
            plpcf.parse(text).harm(**settings)
        return
    for few_gates in (-1, math.inf):  # As long sums are compared, and as short ones.
        with mock.patch("plpcf.analyses.harm.comparison._FEW_GATES", few_gates):
            document = plpcf.parse(text).harm(**settings).to_dict()
        assert restricted(document["options"], expected["options"]) == approximately(expected["options"])
        assert document["best"] == expected["best"]
        assert document["switches"] == approximately(expected["switches"])


@pytest.mark.parametrize("shape", SHAPES)
@examples(6)
@given(data=st.data(), measure=MEASURES, aversion=AVERSIONS, default=st.sampled_from([None, None, "treat"]))
def test_harm(shape, data, measure, aversion, default):
    check(data.draw(decisions(shape)), measure=measure, aversion=aversion, default=default)


@examples(25)
@given(decision=gambles(), measure=MEASURES, aversion=AVERSIONS)
def test_switches(decision, measure, aversion):
    check(decision, measure=measure, aversion=aversion)


@examples(6)
@given(decision=decisions("first_order"), measure=MEASURES, aversion=AVERSIONS)
def test_harm_by_outcome(decision, measure, aversion):
    check(decision, measure=measure, aversion=aversion, outcome=Atom("s", ("_",)))


@examples(10)
@given(decision=decisions("propositional"))
def test_gain_in_expected_utility_is_benefit_minus_harm(decision):
    text = decision_text(decision)
    note(text)
    assume(possibilities(decision.program))
    options = plpcf.parse(text).harm(default="wait").to_dict()["options"]
    for figures in options.values():
        gain = figures["expected_utility"] - options["wait"]["expected_utility"]
        assert gain == pytest.approx(figures["benefit"] - figures["harm"], abs=1e-9)
