"""Each pass, as pairs of source and result."""

import pytest

from plpcf.base.errors import Error, Source
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import show_clause
from plpcf.transform import desugar
from plpcf.transform.worlds.choices import name_choices
from plpcf.transform.worlds.negated_heads import split_negated_heads


def program(text):
    source = Source("model.pl", text)
    return desugar(parse_clauses(source), [source])


def text_of(program):
    return " ".join(map(show_clause, program.clauses))


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("a. query(a). evidence(a). do(a). :- quantity(q, prob(a)).", "a."),
        (":- use_module(library(pita)). :- pita. :- begin_lpad. a:0.5. :- end_lpad.", "0.5::a."),
        ("a(P):P :- b(P).", "P::a(P) :- b(P)."),
        ("s:X :- t:X.", "s:X :- t:X."),
        (":- dynamic p/2.", "p(_,_) :- false."),
        (r"h :- (a, \+b)'.", r"h :- (a', \+b')."),
        ("h :- call(a), findall(X, p(X), _)'.", "h :- a, findall(X,p'(X),_)."),
        ("t(G, sum<X>) :- v(G,X).", "t(G,_) :- aggregate(sum,X,[G],v(G,X),([G], _))."),
        ("b :- query(_). query(a).", "b :- query(_). query(a)."),
    ],
)
def test_desugar(source, result):
    assert text_of(program(source)) == result


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("0.5::do(a).", "do/1 is reserved"),
        ("a :- do(b).", "cannot be called in a body"),
        (":- query(a).", "query is a fact, not a directive"),
        ("a' :- b.", "use do/2"),
        ("a :- p(b').", "has a prime on data"),
        ("h :- a'. h :- b.", "1:10: h/0 mixes clauses"),
        (":- values(w, [a, a]).", "listed twice"),
    ],
)
def test_desugar_refuses(source, message):
    with pytest.raises(Error, match=message):
        program(source)


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("0.5::a. 0.2::b; 0.8::c. 0.5::p(X).", "0.5::a. 0.2::b; 0.8::c. 0.5::p(X)."),
        ("0.5::a. 0.5::a.", "0.5::choice1. a :- choice1. 0.5::choice2. a :- choice2."),
        ("0.5::a :- b ; c.", "0.5::choice1. a :- (b ; c), choice1."),
        (
            "0.2::a; 0.5::b :- c(X).",
            "0.2::choice1(1,X); 0.5::choice1(2,X). a :- c(X), choice1(1,X). b :- c(X), choice1(2,X).",
        ),
        (r"0.5::a :- \+c(X).", r"0.5::choice1. a :- \+c(X), choice1."),
        ("0.5::a :- findall(X,c(X),L).", "0.5::choice1(L). a :- findall(X,c(X),L), choice1(L)."),
        ("P::a :- w(P).", "P::choice1(P). a :- w(P), choice1(P)."),
        ("0.5::a :- choice1.", "0.5::choicex1. a :- choice1, choicex1."),
    ],
)
def test_name_choices(source, result):
    assert text_of(name_choices(program(source))) == result


@pytest.mark.parametrize(
    ("source", "result"),
    [
        (r"a. \+a :- b.", r"a_caused. a_inhibited :- b. a :- a_caused, \+a_inhibited."),
        (r"\+p(1).", "p_inhibited(1). p(X1) :- false."),
        (r"a. \+a. a_caused.", r"a_causedx. a_inhibited. a_caused. a :- a_causedx, \+a_inhibited."),
    ],
)
def test_split_negated_heads(source, result):
    assert text_of(split_negated_heads(program(source))) == result
