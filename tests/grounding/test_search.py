"""ProbLog's builtins and libraries, and the right values of programs that ProbLog 2.3 gets wrong."""

from fractions import Fraction

import pytest

import plpcf

LISTS, APPLY = ":- use_module(library(lists)). ", ":- use_module(library(apply)). "
COINS = "0.5::c(1). 0.5::c(2). "


def chance(source, **options):
    return plpcf.parse(source, fractions=True, **options).query("a")["a"]


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("1e-30::a.", "1e-30"),
        ("1e-20::b. 0.5::a :- b. evidence(b).", "1/2"),
        ("0.1234567890123456789::a.", "0.1234567890123456789"),
        ("P::a :- P is 1e-10 * 1e-10.", "1e-20"),
        ("P::a :- P is 1/3.", "1/3"),
        ("0.5000000001::a; 0.5000000001::b.", "1/2"),
        (r"0.5::p(1,2). a :- \+p(_,_).", "1/2"),
        (COINS + "a :- findall(_, c(_), [_,_]).", "1/4"),
        (r"0.5::a. 0.5::\+a. a_p. a_n.", "1/4"),
        ("0.5::p('b'). a :- p(b).", "1/2"),
        (r"0.5::b. 'b\''. a :- b.", "1/2"),
        ("a:0.3.", "3/10"),
        (COINS + "a :- call((c(1), c(2))).", "1/4"),
        (COINS + "a :- G = (c(1) ; c(2)), G.", "3/4"),
        (COINS + r"p :- q. q :- p. q :- c(1). r :- \+p. r :- a, c(2). a :- r.", "1/2"),
        ("0.5::b. p. p :- a. a :- p, b.", "1/2"),
        ("a :- 9 @< 10, sort([10,9,b,9], [9,10,b]), compare(<, 9, 10).", "1"),
        ("a :- length([1,2|_], 1) ; subsumes_term(f(x), g).", "0"),
    ],
)
def test_traps(source, expected, shortcuts):
    assert chance(source, shortcuts=shortcuts) == Fraction(expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (COINS + "a :- findall(X, c(X), [2]).", "1/4"),
        (COINS + "a :- findall(X, (c(X) ; c(X)), [1,2,1,2]).", "1/4"),
        (COINS + "a :- all(X, c(X), _).", "3/4"),
        (COINS + "a :- forall(between(1,2,X), c(X)).", "1/4"),
        (COINS + "a :- subquery(c(1), P, [c(2)]), P =:= 0.5.", "1"),
        (COINS + "b :- c(1). a :- clause(b, Body), Body.", "1/2"),
        (COINS + APPLY + "a :- maplist(c, [1,2]).", "1/4"),
        (COINS + LISTS + "a :- append(_, [X], [1,2]), c(X).", "1/2"),
        (LISTS + "a :- select_uniform(draw, [x,y,z], x, _).", "1/3"),
        (LISTS + "a :- select_weighted(draw, [1,3], [x,y], y, _).", "3/4"),
        (COINS + ":- use_module(library(aggregate)). t(sum<X>) :- c(X). a :- t(3).", "1/4"),
        (":- use_module(library(string)). 0.5::p(xy). a :- concat([x,y], Z), p(Z).", "1/2"),
        (":- use_module(library(assert)). :- dynamic p/1. a :- assertz(0.2::p(1)), p(1).", "1/5"),
        (":- use_module(library(cut)). 0.5::r(1,x). r(2,y). a :- cut(r(V)), V = y.", "1/2"),
        (":- use_module(library(scope)). 0.5::s:b. a :- s:b.", "1/2"),
        ("a :- functor(T, f, 2), T = f(1,2), T =.. [_|L], length(L, 2), arg(2, T, 2).", "1"),
        ("0.5::p(f(1)). a :- functor(T, f, 1), arg(1, T, 1), p(T), functor(T, f, 1), functor(3, 3, 0).", "1/2"),
        (r"a :- length([X|T], 3), T = [Y,Z], X \== Y, Y \== Z, X \== Z.", "1"),
        ("0.5::b. a :- try_call(missing) ; try_call(b).", "1/2"),
    ],
)
def test_builtins_and_libraries(source, expected):
    assert chance(source) == Fraction(expected)


def test_names_from_a_table_match_the_clauses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "people.csv").write_text("name,age\nann,30\n")
    source = ":- use_module(library(db)). :- csv_load('people.csv', age). 0.5::p('ann'). a :- age(X, 30), p(X)."
    assert chance(source) == Fraction(1, 2)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("0.6::a; 0.6::b.", "sum to 1.2"),
        ("0.5::a. evidence(a, ture).", "1:21: evidence is true or false"),
        (r"a :- \+b. b :- \+a.", "negati"),
        ("a :- findall(x, a, []).", "depends on its own solutions"),
        ("a :- X > 0.", "still unbound in arithmetic"),
        ("a :- _ is 1/0.", "cannot compute 1/0"),
        ("0.5::p(X). a :- p(_).", "X is still unbound"),
        (r"a :- '\\+'.", "unknown predicate"),
        ("a :- ','.", "unknown predicate"),
        ("b. a :- create_scope([], S), call_in_scope(S, b).", "not supported"),
        (":- use_module(library(aproblog)). a.", "not supported"),
        (":- use_module(library(assert)). a :- fail. :- assertz((0.3::a; 0.4::b)).", "one positive head"),
    ],
)
def test_errors(source, message):
    with pytest.raises(plpcf.Error, match=message):
        chance(source)


@pytest.mark.parametrize(
    ("rule", "expected"), [("a :- p(1)", "3/10"), ("a :- p(X), \\+p(2)", "9/50"), ("0.5::a <- p(1)", "3/20")]
)
def test_an_asserted_rule_takes_effect(rule, expected):
    source = f":- use_module(library(assert)). 0.3::p(1). 0.4::p(2). a :- fail. :- assertz(({rule}))."
    assert chance(source) == Fraction(expected)


@pytest.mark.parametrize(
    "source",
    [
        "a :- findall(X, between(1, 500, X), L), between(1, 50, K), length(L, N), K < N.",
        "a :- length(L, 500), between(1, 50, K), K > 49, L = L.",
    ],
    ids=["converted", "copied"],
)
def test_work_on_large_terms_counts_towards_the_limit(source):
    assert chance(source.replace("500", "10"), max_ground=20_000, shortcuts=False) == 1
    with pytest.raises(plpcf.LimitError, match="20000 steps"):
        chance(source, max_ground=20_000, shortcuts=False)
