"""Our grounder: what it takes, what its work grows with, and what it shares between worlds and questions."""

from fractions import Fraction

import pytest

import plpcf
from plpcf import transform
from plpcf.analyses.semantics import open_session
from plpcf.base.errors import Source
from plpcf.base.options import Options
from plpcf.grounding.native.compiler import code
from plpcf.syntax.parser import parse_goal

LISTS = ":- use_module(library(lists)). "
COINS = "0.5::c(1). 0.5::c(2). "


def chance(source, goal="a", **options):
    return plpcf.parse(source, fractions=True, **options).query(goal)[goal]


def gates(source, *texts, **options):
    session = open_session([Source("model.pl", source)], Options(**options))
    goals = [parse_goal(Source("goal", text)) for text in texts]
    worlds = session.reasoner.worlds(session.resolver.interventions, goals)
    return [worlds.gate(goal) for goal in goals], worlds.circuit


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (COINS + r"a :- findall(X, (between(1,2,X), \+ \+c(X)), [2]).", "1/4"),
        (COINS + "a :- findall(X, (c(X) ; c(X)), [1,2,1,2]).", "1/4"),
        (COINS + "a :- findall(_, c(_), L), length(L, 1).", "1/2"),
        (COINS + "a :- once(c(X)), X = 2.", "1/4"),
        (COINS + "a :- forall(between(1,2,X), c(X)).", "1/4"),
        (COINS + "a :- X = f(Y, Z), Y = Z, c(Y), X == f(2,2).", "1/2"),
        (COINS + "p(f(X,Y), X) :- c(X), Y is X + 1. a :- p(f(1,Y), Z), Y + Z =:= 3.", "1/2"),
        (COINS + "p(X, X). a :- c(Y), p(Y, Z), Z > 1.", "1/2"),
        (COINS + "p(X) :- var(X), c(X). a :- p(1) ; p(X), X = 2.", "1/2"),
        ("0.5::p(1). 0.5::p(1.0). a :- X is 2 / 2, p(X), \\+p(1).", "1/4"),
        ("P::p(X) :- between(1,3,X), P is X / 3. a :- p(1), p(2).", "2/9"),
        ("0.5::p(_). a :- X is 2^70, Y is X * X - 1, p(Y), Y mod 2 =:= 1.", "1/2"),
        ("0.5::p(_). a :- E = 1 + 2, X is E * 2, p(X), X = 6.", "1/2"),
        (COINS + "a :- " + ", ".join(f"between(1,1,X{n})" for n in range(17)) + ", c(X16).", "1/2"),
        ("0.5::e(1,2). 0.5::e(2,3). e(3,1). p(1). p(Y) :- p(X), e(X,Y). a :- p(X), X > 2.", "1/4"),
        ("0.5::n(0). n(Y) :- m(X), Y is X + 1, Y < 6. m(Y) :- n(X), Y is X + 1. a :- m(5), \\+n(5).", "1/2"),
        (
            COINS + "p(3). p(X) :- c(X). q(0, X) :- p(X). q(N, X) :- N > 0, M is N - 1, q(M, X). "
            "a :- findall(X, q(2, X), [3,2]).",
            "1/4",
        ),
        (
            COINS + "p(0, X) :- c(X). p(N, X) :- N > 0, M is N - 1, (p(M, X) ; p(M, X)). a :- once(p(8, X)), X = 2.",
            "1/4",
        ),
        (COINS + "collect_list(1, x, y). a :- (collect_list(X, _, _) ; fail), c(X).", "1/2"),
        # A call that has no proof ends the body, although it is on a cycle.
        ("p(N) :- q(N), M is N + 1, p(M). q(N) :- p(N). 0.5::a :- \\+p(0).", "1/2"),
        # The table must not go first, since the negation would then see X bound.
        ("e(1,2). 0.5::q(3). p(X) :- \\+q(X), between(1,3,X). r(Y) :- p(X), e(X,Y). a :- r(2).", "1/2"),
    ],
)
def test_it_takes_what_has_ground_answers(source, expected, verdicts):
    assert chance(source) == chance(source, shortcuts=False) == Fraction(expected)
    assert verdicts == [True]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (COINS + "any(_). a :- any(X), c(X).", "3/4"),
        (COINS + "a :- length(L, 1), L = [X], c(X).", "3/4"),
        (COINS + "p(1). p(Y) :- p(X), c(X), Y is X + 1. a :- findall(X, p(X), [1,2]).", "1/4"),
        (COINS + "n([_,_|_]). n(L) :- L \\= [_,_|_], n([_|L]). a :- n([]), c(1).", "1/2"),
        (COINS + "a :- " + ", ".join(f"between(1,1,X{n})" for n in range(25)) + ", c(X24).", "1/2"),
    ],
)
def test_it_leaves_the_rest_to_problog(source, expected, verdicts):
    assert chance(source) == Fraction(expected)
    assert verdicts == [False]


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("member(X, [b,a,b])", "[b,a,b]"),
        ("(member(b, [b,a,b]), X = x)", "[x,x]"),
        ("member(f(X), [f(1),g(2),f(3)])", "[1,3]"),
        ("memberchk(f(X), [g(1),f(2),f(3)])", "[2]"),
        ("append([1], [2,3], X)", "[[1,2,3]]"),
        ("append(X, _, [1,2])", "[[],[1],[1,2]]"),
        ("append(_, [X], [1,2])", "[2]"),
        ("append([1,2,3], X, [1,2])", "[]"),
        ("append([[1],[],[2,3]], X)", "[[1,2,3]]"),
        ("nth0(X, [a,b,a], a)", "[0,2]"),
        ("(between(0,3,I), nth1(I, [a,b], X))", "[a,b]"),
        ("select(b, [b,a,b], X)", "[[a,b],[b,a]]"),
        ("selectchk(b, [b,a,b], X)", "[[a,b]]"),
        ("(numlist(2,4,X) ; numlist(4,2,X))", "[[2,3,4]]"),
        ("delete([a,b,a], a, X)", "[[b]]"),
        ("nextto(a, X, [a,b,a,c,a])", "[b,c]"),
        ("(last([1,2], X) ; last([], X))", "[2]"),
        ("reverse([1,2,3], X)", "[[3,2,1]]"),
        ("permutation([1,2,3], [2|X])", "[[1,3],[3,1]]"),
        ("(sum_list([1,2], X) ; sum_list([1,0.5], X) ; sum_list([], X))", "[3,1.5,0]"),
        ("(max_list([1,3,2], X) ; min_list([2,1,3], X) ; max_list([], X))", "[3,1]"),
        ("(max_list([1,1.0], X) ; min_list([1.0,1], X))", "[1.0,1]"),
        ("list_to_set([b,a,b], X)", "[[b,a]]"),
        ("(member(X, [[a,b],[a,a]]), is_set(X))", "[[a,b]]"),
        ("(member(X, [[a],[a,c]]), subset(X, [b,a]))", "[[a]]"),
        ("(subtract([a,b,c], [b], X) ; intersection([a,b,c], [c,a], X))", "[[a,c],[a,c]]"),
        ("union([a,b], [c,a], X)", "[[b,c,a]]"),
    ],
)
def test_list_predicates(goal, expected, verdicts):
    assert chance(f"{LISTS} a :- findall(X, {goal}, L), L == {expected}.") == 1
    assert verdicts == [True]


SIZE = 2000
LINEAR = {
    "steps": f"p(0). p(T) :- T > 0, S is T - 1, p(S). a :- p({SIZE}).",
    "left recursion": f"p(0). p(Y) :- p(X), X < {SIZE}, Y is X + 1. a :- p({SIZE}).",
    "one cycle": f"p(0). p(X) :- Y is (X + 1) mod {SIZE}, p(Y). p(X) :- Y is (X - 1) mod {SIZE}, p(Y). a :- p(7).",
    "first of many proofs": "p(0,x). p(0,y). p(N,X) :- N > 0, M is N - 1, (p(M,X) ; p(M,X)). "
    f"a :- once(p({SIZE},X)), X = x.",
    "member": f"{LISTS} a :- numlist(1, {SIZE}, L), member(X, L), X >= {SIZE}.",
    "own list recursion": f"{LISTS} s([], 0). s([X|R], S) :- s(R, T), S is T + X. a :- numlist(1, {SIZE}, L), s(L, _).",
    "join": " ".join(f"e({n},{n + 1})." for n in range(SIZE))
    + f" r(X) :- between(0, {SIZE}, X). p(Y) :- r(X), e(X,Y). a :- forall(between(1, {SIZE}, Y), p(Y)).",
}


@pytest.mark.parametrize("name", LINEAR)
def test_steps_grow_with_the_size(name, verdicts):
    assert chance(LINEAR[name], max_ground=25 * SIZE) == 1
    assert verdicts == [True]


def test_what_is_certain_makes_no_gate():
    ring = "e(X,Y) :- between(0,9,X), Y is (X + 1) mod 10. p(X,Y) :- e(X,Y). p(X,Z) :- p(X,Y), p(Y,Z)."
    found, circuit = gates(ring, "p(3,2)", "p(3,11)")
    assert found == [1, -1] and len(circuit.nodes) == 2


def test_what_an_intervention_does_not_reach_is_the_same_gate():
    source = """
        0.5::e(1,2). 0.5::e(2,3). 0.5::e(3,1). 0.5::e(2,1). 0.5::e(3,4). 0.5::e(4,5). 0.5::s(X) :- between(1,3,X).
        p(X) :- s(X). p(Y) :- e(X,Y), p(X). do(\\+p(4)).
    """
    (before, same, after, changed), _ = gates(source, "p(3)", "p'(3)", "p(5)", "p'(5)")
    assert before == same and after != changed


def test_no_text_of_the_model_is_in_the_code(monkeypatch):
    sources, make = [], code.Functions.make
    monkeypatch.setattr(code.Functions, "make", lambda self, source: sources.append(source) or make(self, source))
    text = "0.5::zebra('ze\\'bra', 4711). a :- zebra(Zebra, N), M is N + 4711, \\+zebra(zebra(Zebra), M), M > 4711."
    assert chance(text) == Fraction(1, 2)
    assert sources and not any(word in source.lower() for source in sources for word in ("zebra", "bra", "4711"))


def test_questions_that_take_turns_with_their_interventions_share_twins(monkeypatch):
    made, twin = [], transform.twin
    monkeypatch.setattr(transform, "twin", lambda *args: made.append(args) or twin(*args))
    model = plpcf.parse("0.5::c(1). 0.25::c(2). 0.5::c(3). a :- c(X), X < 3.", fractions=True)
    expected = {(1, 2): 1, (2, 1): 1, (1, 3): Fraction(1, 4), (2, 3): Fraction(1, 2)}
    counts = []
    for (removed, seen), chance_of_a in expected.items():
        assert model.query("a'", evidence=[f"c({seen})"], do=[f"\\+c({removed})"])["a'"] == chance_of_a
        counts.append(len(made))
    assert counts[0] < counts[1] == counts[3]


def test_a_later_question_may_need_the_other_grounder():
    model = plpcf.parse(COINS + "any(_). b :- c(1). a :- b, any(X), c(X).", fractions=True)
    assert [model.query(goal)[goal] for goal in "abab"] == [Fraction(1, 2)] * 4


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("p(0).\na :- p(X), Y is 1 // X, p(Y).", ":2:1: cannot compute 1//0"),
        ("p(x).\na :- p(X), X > 0.", ":2:1: x is not a number"),
        ("p(2).\nP::a :- p(P).", ":2:1: the probability 2 is not between"),
        ("p(1). p(x) :- p(1).\np(Y) :- p(X), Y is X + 0. a :- p(_).", ":2:1: x is not a number"),
        ("d(1).\np(X) :- d(X), \\+q(X). q(X) :- p(X). a :- p(_).", "depends on itself through a negation"),
        ("p(1).\np(2) :- count(p(_)) > 0. a :- p(_).", ":2:1: this goal depends on its own solutions"),
    ],
)
def test_an_error_names_its_clause(source, message, verdicts):
    with pytest.raises(plpcf.Error, match=message):
        chance(source)
    assert verdicts == [True]
