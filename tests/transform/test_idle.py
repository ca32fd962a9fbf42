"""Lines that would do nothing are refused, and their useful look-alikes are not."""

import pytest

import plpcf

MODEL = "0.5::a. 0.5::b. n(0).\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (":- a, b.", r"write evidence\(\\\+\(a, b\)\)"),
        (":- not a.", "directive does nothing"),
        ("false :- a, b.", "clause does nothing"),
        (":- lever(a, 1).", "lever is a fact"),
        ("?- a.", "directive does nothing"),
        (":- n(X), X > 3.", "directive does nothing"),
        (":- use_module(library(lists)). :- member(X, [1]), n(X).", "directive does nothing"),
        (":- quantitiy(x, prob(a)).", "did you mean the declaration quantity"),
        ("0.2:u.", "write 0.2::u"),
        ("0.2:u :- a.", "two colons"),
        ("1/6:u(1).", "two colons"),
        ("0.2:u; 0.8:v.", "two colons"),
        ("0.2::u; 0.8:v.", "two colons"),
        ("1:u.", "two colons"),
        ("P:u :- n(P).", "two colons"),
        ("[0.1,0.2]:u.", "two colons"),
        ("t(_):u.", "two colons"),
        (":- parameter(rate, 0.2). rate:u.", "write rate::u"),
        ("a -> b.", "head :- body"),
        ("a => b.", "does nothing"),
        ("u | v :- a.", "write a choice"),
        ("{u}.", "write a choice"),
        ("-a :- b.", "negated head"),
        ("u = 0.2.", "does nothing"),
        ("n(Y) :- n(X), X < 3, Y = X + 1.", r"write Y is X\+1"),
        ("u(X) :- n(X), Y = 2 * X, n(Y).", r"write Y is 2\*X"),
        ("u :- n(X), X + 1 == 1.", r"write 1 =:= X\+1"),
        (r"u :- n(X), between(1, 2, Y), Y \= X + 1.", r"=\\="),
        ("m(X) :- n(X). u :- n(X), Y = X + 1, m(Y).", r"write Y is X\+1"),
        ("m(K) :- n(X), K is X + 1. u :- n(X), Y = X + 1, m(Y).", r"write Y is X\+1"),
        ("next(X, Y) :- Y = X + 1. u :- between(1, 3, T), next(0, T).", r"write Y is X\+1"),
        ("gap(D) :- n(A), n(B), D = A - B. query(gap(0)).", "write D is A-B"),
        ("n(T) :- between(1, 3, T), n(T - 1).", "T-1 is not computed here"),
        ("u :- n(X), Y = X + 1, Y == 1.", r"write Y is X\+1"),
        ("u :- n(X), Y = X + 1, member(Y, [1, 2]).", r"write Y is X\+1"),
        ("u :- n(X), n(Y), Y = abs(X).", r"write Y is abs\(X\)"),
        ("u :- n(X), n(Y), Y = X ** 2.", r"write Y is X\*\*2"),
        ("n(T + 1) :- n(T), T < 3.", r"N is T\+1 in the body"),
        ("twice(X, 2 * X). u :- twice(1, 2).", r"2\*X is not computed here"),
    ],
)
def test_refused(line, message):
    with pytest.raises(plpcf.Error, match=f"(?s):2:.*{message}"):
        plpcf.parse(MODEL + line).query("a")


@pytest.mark.parametrize(
    "line",
    [
        "show :- write(hello). :- show.",
        "s:u. 1:v. w :- 1:v.",
        "s:u.",
        ":- parameter(p, 0.1), parameter(q, 0.2). p::u. q::v.",
        "x & y. u :- x & y.",
        "e(0). e(E) :- n(X), E = X + 1. v(V) :- e(E), V is E.",
        "p(0). p(P) :- n(K), n(V), P = K-V.",
        "d(X + 1, 1). d(0, 0). u(D) :- n(X), E = X + 1, d(E, D).",
        "t(T) :- n(X), T = X + 1.",
        "t(T) :- n(X), T = X + 1. big(T) :- T > 0. u :- t(T), big(T).",
        "big(T) :- T > 0. u :- n(X), big(X + 1), big(2).",
        "risk(x, 0.5). risk(y, 1 / (N + 2)) :- n(N). P::u(X) :- risk(X, P).",
        "v(0, 0). v(E, 1) :- E = _ + _. u :- n(X), v(X + 1, _).",
        "v(0, 0). v(_ + _, 1). u :- n(X), v(X + 1, _).",
        "v(0). v(E) :- E =.. [_, _, _]. u :- n(X), v(X + 1).",
        "at(0). at(T) :- side(S), T = round(S). side(left). u :- at(0).",
        "at(0). at(X - Y) :- side(X), side(Y). side(left).",
    ],
)
def test_accepted(line):
    assert plpcf.parse(MODEL + line).query("a")["a"] == 0.5


SUM_RULE = "d(x, 1). d(y, 0). d(U + V, DU + DV) :- d(U, DU), d(V, DV). "
EVALUATOR = "ev(N, N) :- number(N). ev(A + B, V) :- ev(A, X), ev(B, Y), V is X + Y. "


@pytest.mark.parametrize(
    ("text", "goal", "chance"),
    [
        (SUM_RULE + "0.3::f(x + y). r(D) :- f(F), d(F, D).", "r(1+0)", 0.3),
        (SUM_RULE + "d(U * V, DU * V + U * DV) :- d(U, DU), d(V, DV).", "d(x*y, 1*y + x*0)", 1),
        (
            EVALUATOR + "ev(A * B, V) :- ev(A, X), ev(B, Y), V is X * Y. 0.3::e(1 + 2). e(4). v(V) :- e(E), ev(E, V).",
            "v(3)",
            0.3,
        ),
        ("s([], 0). s([H|T], H + S) :- s(T, S). 0.3::l([1, 2]). three :- l(L), s(L, E), E =:= 3.", "three", 0.3),
        ("w(a, 0.5). w(b, P * P) :- w(a, P). P::f(X) :- w(X, P).", "f(b)", 0.25),
    ],
)
def test_formulas_as_data(text, goal, chance):
    assert list(plpcf.parse(text).query(goal).values()) == [pytest.approx(chance)]
