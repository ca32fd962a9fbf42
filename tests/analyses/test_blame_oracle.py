"""`blame` agrees with its definitions, worked out by trying every flip in every context of random models."""

import math
from unittest import mock

import pytest
from hypothesis import given, note

import plpcf
from tests.oracle.blame import blame
from tests.oracle.compare import approximately, restricted
from tests.oracle.strategies import examples, inquiries
from tests.oracle.text import key, program_text


def check(inquiry):
    text, outcome, variables = program_text(inquiry.program), key(inquiry.outcome), list(map(key, inquiry.variables))
    note(f"{text}\n% outcome {outcome}, variables {variables}")
    expected, named = blame(inquiry), {"variables": variables} if variables else {}
    if expected is None:
        with pytest.raises(plpcf.Error, match="evidence"):
            plpcf.parse(text).blame(outcome, **named)
        return
    for few_gates in (-1, math.inf):  # All the variables together, and one by one.
        with mock.patch("plpcf.analyses.blame._FEW_GATES", few_gates):
            document = plpcf.parse(text).blame(outcome, **named).to_dict()
        assert restricted(document["causes"], expected) == approximately(expected)
    if not any("instead" in row for row in expected.values()):
        assert sorted(document["variables"]) == sorted(expected)


@examples(15)
@given(inquiry=inquiries())
def test_default_variables(inquiry):
    check(inquiry)


@examples(15)
@given(inquiry=inquiries(named=True))
def test_named_variables(inquiry):
    check(inquiry)


@examples(15)
@given(inquiry=inquiries(many_valued=True))
def test_many_valued_variable(inquiry):
    check(inquiry)


def test_to_impose_a_value_that_holds_can_change_a_first_answer():
    text = """0.5::s(a). 0.5::s(b). 0.5::t(a). 0.5::t(b). 0.6::good(a). 0.3::good(b).
        p(X) :- s(X). p(X) :- t(X). y :- once(p(X)), good(X)."""
    figures = []
    for few_gates in (-1, math.inf):
        with mock.patch("plpcf.analyses.blame._FEW_GATES", few_gates):
            figures.append(plpcf.parse(text).blame("y").to_dict()["causes"]["p(a)"])
    assert figures[0] == pytest.approx(figures[1])
