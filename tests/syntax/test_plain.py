"""Whatever the short cut reads, the grammar reads alike."""

import random

import pytest

from plpcf.base.errors import Source
from plpcf.syntax import grammar
from plpcf.syntax.plain import PlainReader, plain_goal

PLAIN = [
    r"0.25 :: a ( 1 , b ) ; 1e-3 :: c :- \+ d ( 2 , -3.5 ) , e .",
    r"1/3 :: \+ ill ( X , _ ) :- meets ( X , _Y , _ ) , X \= _Y , sky ' = sun .",
    r"query ( P ( ill ' ( 1 , 2 ) | ill ( f ( a ) ) , \+ s '' ) ) .",
    r"t ( _ ) :: island :- \+ \+ nothing , f ( a ) = g ( 007 ) .",
    r"do ( colour ( _ ) = red , false ) .",
    r":- values ( sky , [ sun , [ ] , a = 1 ] ) .",
    r"[ 0.2 , 0.8 ] :: rain :- [ a ] .",
]
VOCABULARY = r"""( ) , . ; :- :: : \+ = \= == | ' / - _ # % /* */ " X P a is not 1 0.5 0' e é [ ] table"""
PIECES = [*VOCABULARY.split(), " ", "\n", ""]


def mutated(rng):
    pieces = rng.choice(PLAIN).split()
    for _ in range(rng.choice([1, 1, 2])):
        at = rng.randrange(len(pieces))
        pieces[at : at + rng.choice([0, 1, 1, 2])] = [rng.choice(PIECES)]
    return "".join(pieces)


def plain_clauses(source):
    clauses = []
    PlainReader(source).read(0, clauses)
    return clauses


@pytest.mark.parametrize("text", PLAIN)
def test_these_clauses_are_plain(text):
    source = Source("", f"% A note.\n/* Another. */ {text.replace(' ', '')}% A third.")
    assert plain_clauses(source) == [grammar.clause_at(source, 0, 100)]


def test_a_plain_clause_is_what_the_grammar_reads():
    sources = [Source("", mutated(random.Random(seed))) for seed in range(3000)]
    read = {source: clauses[0] for source in sources if (clauses := plain_clauses(source))}
    assert len(read) > 200
    for source, clause in read.items():
        assert clause == grammar.clause_at(source, 0, 100), source.text


def test_a_plain_goal_is_what_the_grammar_reads():
    texts = [mutated(random.Random(seed)).rpartition(":-")[2].removesuffix(".") for seed in range(3000)]
    read = {text: goal for text in texts if (goal := plain_goal(text)) is not None}
    assert len(read) > 100
    for text, goal in read.items():
        assert goal == grammar.goal_of(Source("", text), 100), text
