"""cplint's notation is read with cplint's meaning, or refused by its name."""

from fractions import Fraction

import pytest

import plpcf

PITA, MCINTYRE = ":- use_module(library(pita)). ", ":- use_module(library(mcintyre)). "


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a. \\+a:0.3.", "0.7"),
        ("p(0.2). a:P :- p(P). k(1,2). c(L) :- findall(X:Y, k(X,Y), L).", "0.2"),
        ("a:min(0.2, 0.5).", "0.2"),
        (":- set_pita(single_var, false). a:0.3.", "0.3"),
        (PITA + "g(X):discrete(X, [x:1/4, y:1/2]). a :- g(_).", "3/4"),
        (PITA + "g(L, X):uniform(X, L). a :- g([1,2,3], 3).", "1/3"),
        (PITA + "g(L, X):uniform(X, L). a :- g([1,2,3], 1), g([1,2,3], 2).", "0"),
        (PITA + "g(X):finite(X, D) :- P = 0.25, D = [x:0, y:P, z:1-2*P]. a :- g(z).", "1/2"),
        (PITA + "b(1). b(2). g(X):uniform(X, [x,y]) :- b(_). a :- g(x).", "3/4"),
        (MCINTYRE + "b(1). b(2). g(X):uniform(X, [x,y]) :- b(_). a :- g(x).", "1/2"),
        (PITA + "c(_):0.5. a :- numlist(1, 3, L), maplist(c, L), sumlist(L, 6), max_member(3, L).", "1/8"),
        (PITA + "member(x, mine). a:0.5 :- member(x, mine).", "1/2"),
        (PITA + "map_query a:0.2; b:0.3 :- map_query. map_query.", "0.2"),
        (PITA + ":- use_module(library(clpr)). :- table a/0, b/1. a:0.5. chart(c3{data:_{x:1}}) :- {1 = 1}.", "1/2"),
    ],
)
def test_meaning(text, expected):
    assert plpcf.parse(text, fractions=True).query("a")["a"] == Fraction(expected)


def test_a_draw_from_a_computed_list_is_shared_between_worlds():
    text = MCINTYRE + "on:0.5. g(X):uniform(X, L) :- on, numlist(1, 4, L). evidence(g(3)). do(on)."
    assert plpcf.parse(text).query("g'(3)")["g'(3)"] == 1


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("g(a). g(X):gaussian(X,0,1).", "cplint's gaussian"),
        (PITA + "g(X):lognormal(X,0,1).", "cplint's lognormal"),
        (":- set_pita(single_var, true). a:0.3.", "cplint's single_var"),
        ("abducible a.", "cplint's abducible"),
        (MCINTYRE + "x ~ gaussian(0,1).", "distributional clauses"),
        (MCINTYRE + "x ~ finite([0.5:a]) := true.", "distributional clauses"),
        (PITA + ":- set_sw(coin, [0.5,0.5]).", "PRISM's set_sw"),
        (PITA + "a :- msw(coin, heads).", "PRISM's msw"),
        (PITA + "b. a :- prob(b, P), P > 0.", "cplint's prob"),
        (PITA + "a :- {X = 1}, X > 0.", "clpr"),
        (":- use_module(library(slipcover)).", "cplint's slipcover"),
        (PITA + ":- table path(_, min).", "tabling with modes"),
        (PITA + ":- if(fail). a. :- endif.", "conditional compilation"),
        (":- use_module(library(cplint_r)).\nplot :- <- df$x.", "library.cplint_r."),
        (":- op(700, xfx, likes).\nann likes bob.", "op/3"),
        (PITA + "a --> [x].", "grammar rules"),
        (PITA + "g(X):discrete(X, D) :- D = [x:0.8, y:0.8]. a :- g(y).", "sum to more than 1"),
    ],
)
def test_what_is_not_read_is_named(text, name):
    with pytest.raises(plpcf.Error, match=name):
        plpcf.parse(text).query("a")
