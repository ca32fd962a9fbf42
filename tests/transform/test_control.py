"""If-then-else, once and the cut mean in each world what they mean to Prolog."""

import os
import random
from fractions import Fraction

import pytest

import plpcf
from plpcf.base.errors import Source
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import show_clause
from plpcf.transform import desugar
from tests.transform import prolog

COINS = "0.5::c(1). 0.5::c(2). 0.5::c(3). 0.5::k. "


@pytest.mark.parametrize("shortcuts", [True, False])
def test_random_programs_against_an_interpreter(shortcuts):
    for seed in range(12 * int(os.environ.get("PLPCF_EXAMPLES", 1))):
        rng = random.Random(seed)
        rules, imposed = prolog.random_rules(rng), rng.choice(prolog.COINS[:3])
        text = f"{COINS} {rules} {prolog.QUESTIONS} evidence(k). do({imposed}). query(first(_)). query(proofs(_,_))."
        found = plpcf.parse(text, fractions=True, shortcuts=shortcuts).query()
        assert {label: share for label, share in found.items() if share} == prolog.expected(rules, imposed), text


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("f(X,Y) :- (X > 2 -> Y = a ; Y = b).", r"f(X,Y) :- (X > 2, Y = a ; \+X > 2, Y = b)."),
        ("f(Y) :- (g(_) -> Y = a ; Y = b).", r"f(Y) :- (\+\+g(_), Y = a ; \+g(_), Y = b)."),
        ("f(X) :- (g(X) -> h(X)).", "f(X) :- once(g(X)), h(X)."),
        ("f(X) :- (g(X) *-> h(X) ; X = 0).", r"f(X) :- (g(X), h(X) ; \+g(X), X = 0)."),
        ("f(X,Y) :- g(X), !, h(Y). f(X,Y) :- h(X).", r"f(X,Y) :- once(g(X)), h(Y). f(X,Y) :- \+g(X), h(X)."),
    ],
)
def test_rewriting(source, result):
    text = Source("", source)
    assert " ".join(map(show_clause, desugar(parse_clauses(text), [text]).clauses)) == result


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a :- (c(X) -> X = 2 ; fail).", "1/4"),
        ("a :- !. a :- k.", "1"),
        ("a :- ignore(c(X)), var(X).", "1/8"),
        ("f(1) :- k, !. 0.5::f(2). a :- f(X), X = 2.", "1/4"),
        ("f(0, 1) :- !. f(N, F) :- M is N - 1, f(M, G), F is N * G. a :- f(5, 120), k.", "1/2"),
        ("m(X, [X|_]) :- !. m(X, [_|T]) :- m(X, T). a :- findall(x, m(1, [1,1]), [x]).", "1"),
        ("f(X) :- c(X), (k, ! ; true). a :- k.", "1/2"),
        ("0.9::a :- k, !. 0.3::a.", "3/5"),
        ("P::a :- (k -> N is 2 * 2, P is 1 / N ; P = 0.5).", "3/8"),
        ("a :- findall(X, (c(X), !), [2]).", "1/4"),
        ("a :- (count(c(_)) > 1 -> k ; true).", "3/4"),
    ],
)
def test_answers(source, expected):
    assert plpcf.parse(COINS + source, fractions=True).query("a")["a"] == Fraction(expected)


@pytest.mark.parametrize("body", ["e(X)", "e(X), !", "once(e(_))", "(e(X) -> X > 0 ; fail)"])
def test_control_leaves_one_choice_for_each_binding(body):
    model = plpcf.parse(f"e(1) :- k. e(2) :- \\+k. 0.5::k. 0.4::a :- {body}.", fractions=True)
    assert model.query("a'", evidence=["a", "k"], do=["\\+k"])["a'"] == Fraction(2, 5)


def test_a_question_and_a_policy_may_branch():
    model = plpcf.parse(COINS + "t :- fail. do(t', (k -> c(1) ; true)).")
    assert list(model.query("t'", "(t' -> k ; fail)").values()) == [0.75, 0.25]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a :- c(X), (X > 1, ! ; true).", "2:1: a cut inside a branch is not read after a goal that may have"),
        ("0.5::a; 0.5::b :- k, !.", "2:1: a cut is not read in a clause with several heads"),
        ("a :- k, !.\n0.5::a; 0.5::b.", "3:1: a disjunction or a negated head is not read after"),
        ("a :- G = (k -> true ; fail), call(G).", "built at run time"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(f"{COINS}\n{source}").query("a")
