"""Any text gets an answer or a located error. PLPCF_EXAMPLES=N tries N times as many."""

import json
import os
import random
import re

import pytest

import plpcf
from plpcf.base.errors import Source
from plpcf.base.figures import ends
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import show_clause
from plpcf.syntax.terms import is_primed

SEEDS = range(150 * int(os.environ.get("PLPCF_EXAMPLES", 1)))
PROGRAMS = [
    r"0.1::o. 0.9::u. s :- o, u. s :- \+o, not u. d :- s. evidence(s). do(\+s). query(d'). query((d, \+d')).",
    r"0.3::w(sun); 0.7::w(rain). :- values(w, [sun, rain]). wet :- w(rain). do(w = sun). query(wet). query(w'(_)).",
    r"0.5::e(1,2). 0.5::e(2,1). r(1). r(Y) :- r(X), e(X,Y). do(\+e(X,2)) :- between(1,2,X). query(r(_)).",
    r":- use_module(library(lists)). 0.5::c(X) :- member(X,[1,2]). n(N) :- findall(X,c(X),L), length(L,N). "
    r"do(c(1)). query(n(_)).",
    r":- use_module(library(aggregate)). 0.5::v(a,1). v(a,2). t(G, sum<X>) :- v(G,X). do(v(a,3)). query(t(_,_)).",
    r"a:0.3 ; b:1/2 :- c. c:0.5. 0.2::\+a :- b. P::f(P) :- P is 1/4. do(c', f(0.25)). query(a). evidence(b, false).",
    r"0.5::x. y <- x. h :- y', \+y''. do(x'). do(\+x''). query(h). :- quantity(e, prob(y') - prob(y'' | x)).",
    r"0.5::a. b :- call(a), forall(a, true). query(P(b' | a, ¬a')). query(P(b | a)).",
    r":- dynamic q/1. :- use_module(library(assert)). 0.5::a. b :- assertz(q(1)), q(_). c(P) :- subquery(a,P). "
    r"query(b). query(c(_)).",
    r":- module(m, [p/1]). p('A b'). p(" '"s"' r"). p(0'c). p([1,2.5|[]]). 0.5::q :- p(X), X \= 1. query(q).",
    r"0.5::a. f(1) :- a, !. f(2). g(X) :- (f(X) -> true ; X = 0), count(f(_)) > 0. do(a). query(g(_)).",
    r":- pita. h(X):uniform(X,[1,2]). k(Y):discrete(Y,L) :- L = [1:0.5], h(X), 0 is X // 2. query(k(_)).",
    r":- mechanism(y, [x]). [0.2,0.8]::x. :- assume(prob(y | x) = 0.9). do(x). query(y').",
]
VOCABULARY = r"""
    ( ) [ ] | , . ; :- :: : <- \+ not = \= == is < =.. + - * / ** ^ ' '' " % /* ¬ ∧ ′ ? ! ~ -> { } _ X Y P a b c
    a' X' 0 1 2 -1 0.5 1.5 1e400 1e-400 0x1F 0'a [] '' 'a' ',' ';' '[|]' '.' '\\+' "s" '\0' true false fail inf nan é
    do query evidence prob quantity values call findall all forall subquery clause between length functor sort
    use_module consult library lists dynamic module except as mechanism confounded data assume t sum<X> possible
    '$choose' '$spared' '$response' '$solution' aggregate maplist once compare arg atom_number succ error
    count sum msort uniform discrete ignore *-> map_query
"""
WORDS = VOCABULARY.split()
NAMES = [word for word in WORDS if re.fullmatch(r"\w.*|'.*'|\[\]", word)]
TOKEN = re.compile(r"\d+\.\d+|\w+|:-|::|<-|\\\+|\\=|\s+|.")


def random_term(rng, depth=2):
    word = rng.choice(WORDS if rng.random() < 0.1 else NAMES)
    if not depth or rng.random() < 0.4:
        return word
    parts = [random_term(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    if word[0].islower() or word[0] == "'":
        return f"{word}({','.join(parts)})"
    return rng.choice(["({})", "[{}]", r"\+({})", "({})'"]).format(rng.choice([",", ";", "=", "|", "/"]).join(parts))


def mutated(rng, text):
    tokens = TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.choice([at for at, token in enumerate(tokens) if token[:1].isalnum() or rng.random() < 0.2] or [0])
        other = rng.choice([token for token in tokens if token[:1].isalnum()] or ["a"])
        new = rng.choice(["", other, other, rng.choice(WORDS), random_term(rng), random_term(rng)])
        tokens[at] = rng.choice([new, new, new, tokens[at] + new, f"{tokens[at]},{new}"])
    return "".join(tokens)


def soup(rng):
    if rng.random() < 0.3:
        return rng.choice(["", " "]).join(rng.choices(WORDS, k=rng.randint(1, 12))) + "."
    shape = rng.choice(["{0}.", ":- {0}.", "a :- {0}.", "{0} :- {1}.", "{0}::{1}.", "do({0}).", "do({0},{1})."])
    return f"0.5::b. a :- b. c(1). query(a). {shape.format(random_term(rng), random_term(rng))}"


def check(result, text):
    """A twin reads back as a program with no primes. Answers are strict JSON, and the goals' are probabilities."""
    if isinstance(result, str):
        clauses = parse_clauses(Source("twin", result))
        assert not is_primed(*(term for clause in clauses for term in clause.heads + clause.body)), text
        return
    assert len(str(result).splitlines()) >= len(result)
    answers = json.loads(json.dumps(result.to_dict(), allow_nan=False))["answers"]
    assert list(answers) == list(result)
    if not re.search("prob|expect|quantity", text):
        assert all(-1e-9 <= end <= 1 + 1e-9 for figure in result.values() for end in ends(figure))


def survives(text, *goals, shortcuts=True, **setting):
    for ask in (plpcf.Model.query, plpcf.Model.twin):
        try:
            result = ask(plpcf.parse(text, max_ground=4000, max_depth=40, shortcuts=shortcuts), *goals, **setting)
        except plpcf.Error as error:
            assert re.match(r".+:\d+:\d+: \S", str(error)), (text, goals, setting)
        except Exception as fault:
            raise AssertionError((text, goals, setting)) from fault
        else:
            check(result, f"{text} {goals}")


def mutation_case(rng):
    survives(mutated(rng, rng.choice(PROGRAMS)), shortcuts=rng.random() < 0.7)


def soup_case(rng):
    survives(soup(rng))


def option_case(rng):
    text = rng.choice(PROGRAMS[:7])
    given = rng.choice([random_term(rng), mutated(rng, rng.choice(re.findall(r"(?:query|do)\((.*?)\)\.", text)))])
    given += rng.choice(["", "", "", "=false", ",True", "=", "\udcff"])
    role = rng.choice(["query", "evidence", "do"])
    survives(text, *[given] * (role == "query"), **{} if role == "query" else {role: [given]})


def printing_case(rng):
    try:
        clauses = parse_clauses(Source("", rng.choice([soup(rng), mutated(rng, rng.choice(PROGRAMS))])))
    except plpcf.Error:
        return
    printed = "\n".join(map(show_clause, clauses))
    assert [clause[:3] for clause in parse_clauses(Source("", printed))] == [clause[:3] for clause in clauses], printed


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_programs_to_mutate_are_sound(program):
    assert plpcf.parse(program).query()


@pytest.mark.parametrize("case", [mutation_case, soup_case, option_case, printing_case])
def test_random_input(case, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in SEEDS:
        case(random.Random(seed))
