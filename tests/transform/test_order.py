"""An intervention leaves its target in its place among the answers that once and findall see."""

import pytest

import plpcf

DOCTORS = "doctor(1). doctor(2). doctor(3)."
WRITTEN_OUT = "0.5::free(1). 0.5::free(2). 0.5::free(3)."
QUESTIONS = """
called(W) :- once(free(D)), W = D.
listed(L) :- findall(D, free(D), L).
query(called'(_)). query(listed'(_)).
"""


def answers(text):
    return {label: share for label, share in plpcf.parse(text, fractions=True).query().items() if share}


@pytest.mark.parametrize(
    "rules",
    [
        f"{DOCTORS} 0.5::free(D) :- doctor(D).",
        "0.5::free(D) :- between(1, 3, D).",
        rf"{DOCTORS} 0.5::busy(D) :- doctor(D). open. free(D) :- open, doctor(D), \+busy(D).",
        f"{DOCTORS} 0.5::awake(D) :- doctor(D). free(D) :- awake(D).",
        "0.5::awake(1). 0.5::awake(2). 0.5::awake(3). free(D) :- awake(D).",
    ],
)
@pytest.mark.parametrize("do", ["do(free(2)).", "do(free(3)). do(free(2)).", "do(free(4)).", "do(free'(3), free(1))."])
def test_a_rule_is_like_its_instances(rules, do):
    assert answers(f"{rules} {do} {QUESTIONS}") == answers(f"{WRITTEN_OUT} {do} {QUESTIONS}")


def test_imposing_what_holds_changes_nothing():
    model = f"{DOCTORS} 0.5::free(D) :- doctor(D). evidence(free(1)). evidence(free(2)). do(free(2))."
    assert answers(f"{model} query((once(free'(D)), D = 1)).").popitem()[1] == 1


def test_the_goal_that_binds_may_gain_answers():
    model = f"{DOCTORS} free(D) :- doctor(D). do(free(2)). do(doctor(0)). do(doctor(1), false)."
    assert answers(f"{model} {QUESTIONS}") == {"called'(2)": 1, "listed'([2,3,0])": 1}


def test_two_variables():
    model = f"{DOCTORS} pair(X, Y) :- doctor(X), doctor(Y), X < Y. do(pair(2, 1))."
    found = answers(f"{model} listed(L) :- findall(X-Y, pair(X, Y), L). query(listed'(_)).")
    assert found == {"listed'([1-2,1-3,2-1,2-3])": 1}
