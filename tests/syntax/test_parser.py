from decimal import Decimal

import pytest

from plpcf.base.errors import Error, Source
from plpcf.syntax.parser import parse_clauses, parse_goal
from plpcf.syntax.printer import show_clause
from plpcf.syntax.terms import Real, String, Struct, Var, variables


def goal(text):
    return parse_goal(Source("goal", text)).term


def clauses(text):
    return parse_clauses(Source("model.pl", text))


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("'a'", Struct("a")),
        ("'it''s'", Struct("it's")),
        (r"'a\n\'b'", Struct("a\n'b")),
        ('"say ""hi"""', String('say "hi"')),
        ("Été", Var("Été")),
        ("0'a", 97),
        ("0'''", 39),
        ("0x1F", 31),
        ("-3", -3),
        (".5", Real(Decimal("0.5"))),
        ("1e-400", Real(Decimal("1e-400"))),
        ("a''", Struct("a", (), 2)),
        ("a′’", Struct("a", (), 2)),
        ("r'(5)", Struct("r", (5,), 1)),
        ("r(5)'", Struct("r", (5,), 1)),
        ("('New York')'", Struct("New York", (), 1)),
        ("not'a b'", Struct("\\+", (Struct("a b"),))),
    ],
)
def test_tokens(text, term):
    assert goal(text) == term


@pytest.mark.parametrize(
    ("text", "spelt_out"),
    [
        ("1-2-3", "'-'('-'(1,2),3)"),
        ("2^3^4", "'^'(2,'^'(3,4))"),
        ("1+2*3**4", "'+'(1,'*'(2,'**'(3,4)))"),
        ("X is 7 mod 2", "'is'(X,'mod'(7,2))"),
        ("mod(7,2)", "7 mod 2"),
        ("1 -1", "'-'(1,1)"),
        ("-X^2", "'-'('^'(X,2))"),
        ("a,b;c", "';'(','(a,b),c)"),
        ("a,(b,c)", "a,b,c"),
        (r"\+a=b,c", r"','('\\+'('='(a,b)),c)"),
        (r"\+(a,b)", r"'\\+'(','(a,b))"),
        ("¬a ∧ b ∨ c", r"(\+a,b);c"),
        ("[1,2|[3]]", "'.'(1,'.'(2,'.'(3,[])))"),
        ("f(+,-)", "f('+','-')"),
    ],
)
def test_operators(text, spelt_out):
    assert goal(text) == goal(spelt_out)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("0.3::a;0.7::b<-c,not d.", r"0.3::a; 0.7::b :- c, \+d."),
        ("1/3 :: a.", "1/3::a."),
        ("P::a(P).", "P::a(P)."),
        (r"0.2::\+a :- b.", r"0.2::\+a :- b."),
        ("[0.2, 0.8]::a.", "[0.2,0.8]::a."),
        ("h1:0.3 ; h2:0.7 :- b.", "0.3::h1; 0.7::h2 :- b."),
        ("a:1/4.", "1/4::a."),
        ("scope:a.", "scope:a."),
        ("?- a.", ":- a."),
        (":- dynamic a/1, b/2.", ":- dynamic((a/1, b/2))."),
        ("#!/usr/bin/env plpcf\n/* b. */ a. % c.", "a."),
        ("query(P(d' | s, ¬s')).", r"query(P(d' | s, \+s'))."),
    ],
)
def test_clauses(text, printed):
    assert [show_clause(clause) for clause in clauses(text)] == [printed]


@pytest.mark.parametrize(
    "text",
    ["a.", "0.25::a(1, b); 1e-3::c :- \\+ d(2,3), e.", "1::island :- nothing, model.", "evidence(\\+a(007))."],
)
def test_the_fast_path_reads_what_the_grammar_reads(text):
    (fast,), (slow,) = clauses(text), clauses(text[:-1] + "/**/.")
    assert fast[:3] == slow[:3]


def test_each_underscore_is_a_variable_of_its_own():
    assert len(variables(goal("p(_,_,_A,_A)"))) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.\nb :- c\nd.", "3:1: syntax error: an operator is missing"),
        ("a :- b", "1:7: syntax error: the text ends too early"),
        ("p(a.", "is a `)` missing?"),
        ("a :- , b.", "1:6: syntax error: a term is missing"),
        ("a :- b = c = d.", "1:12: syntax error: `=` cannot follow `=`"),
        ("a :- 1 <= 2.", "for <= write =<"),
        ("a.b.", "1:2: syntax error: a full stop must be followed"),
        ("a. /* b", "1:4: syntax error: this comment is never closed"),
        ("p('a).", "1:3: syntax error: this quote is never closed"),
        ("Rain(1).", "1:1: syntax error: the variable Rain cannot take arguments"),
        ("0,5::a.", "write decimals as 0.5"),
        ("0.5::a; b.", "each head of a disjunction needs a probability"),
        ("X :- a.", "the head of a clause must be an atom"),
        ("a :- '$choose'(1,2,3).", "1:6: '$choose' is reserved"),
    ],
)
def test_errors(text, message):
    with pytest.raises(Error) as caught:
        clauses(text)
    assert message in str(caught.value)
