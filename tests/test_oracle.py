"""Every engine, on both roads to a ground formula, agrees with enumeration on random programs."""

import itertools
import random
import re
from dataclasses import replace

import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from problog import get_evaluatable
from problog.program import PrologString

import plpcf
from tests.oracle.compare import approximately
from tests.oracle.equations import instances
from tests.oracle.program import Atom, variables
from tests.oracle.queries import answer, rows
from tests.oracle.questions import what_if
from tests.oracle.strategies import ACYCLIC, SHAPES, examples, programs
from tests.oracle.text import key, program_text

ENGINES = ["auto", "bdd", "elimination", "sdd", "ddnnf"]
SETTINGS = [{"engine": engine, "shortcuts": shortcuts} for engine in ENGINES for shortcuts in (True, False)]


def completed(answers, program):
    """The answers with the instances of probability 0 that an open query may leave out."""
    optional = {key(row) for query in program.queries if variables(query) for row in rows(query, program)}
    required = {key(row) for query in program.queries if not variables(query) for row in rows(query, program)}
    # As in ProbLog, an open query with no instances is a row of its own, with probability 0.
    found = {name: chance for name, chance in answers.items() if chance or not re.search(r"\b[A-Z]", name)}
    return dict.fromkeys(optional - required, 0) | found


@pytest.mark.parametrize("shape", SHAPES)
@examples(10)
@given(data=st.data())
def test_answers(shape, data):
    program = data.draw(programs(shape))
    text = program_text(program)
    note(text)
    evidence, expected = answer(program)
    for setting in [*SETTINGS, {"fractions": True}]:
        note(f"% with {setting}")
        if not evidence:
            with pytest.raises(plpcf.Error, match="evidence"):
                plpcf.parse(text, **setting).query()
            continue
        answers = plpcf.parse(text, **setting).query()
        found = [answers.evidence_probability, completed(answers, program)]
        assert found == ([evidence, expected] if "fractions" in setting else approximately([evidence, expected]))


def twin_key(atom):
    suffix = {0: "", 1: "_prime"}.get(atom.world, f"_prime{atom.world}")
    return key(Atom(atom.name + suffix, atom.args))


def twins(shape):
    """Printed twins of random programs, each with what it should answer to the program's atomic queries."""
    for rng in map(random.Random, itertools.count()):
        program = what_if(rng, SHAPES[shape](rng))
        queries = [query for query in program.queries if isinstance(query, Atom)]
        atoms = tuple(atom for query in queries for atom in instances(query, program.domain))
        program = replace(program, queries=atoms)
        evidence, expected = answer(program)
        if evidence and atoms:
            twin = plpcf.parse(program_text(program)).twin()
            yield twin, {row: expected[key(row)] for query in atoms for row in rows(query, program)}


def assert_answers(results, expected, twin):
    named = {str(term).replace(" ", ""): chance for term, chance in results.items()}
    # An atom that no intervention reaches needs no primed copy.
    found = [named.get(twin_key(row), named.get(key(row._replace(world=0)))) for row in expected]
    assert found == approximately(list(expected.values())), twin


@pytest.mark.parametrize("shape", SHAPES)
def test_the_printed_twin_reads_back(shape):
    for twin, expected in itertools.islice(twins(shape), 6):
        assert_answers(plpcf.parse(twin).query(), expected, twin)


@pytest.mark.parametrize("shape", ACYCLIC)
def test_stock_problog_runs_the_twin(shape):
    """Without cycles, and without calls such as `q(X,X)`: stock ProbLog gets both wrong in programs of any kind."""
    sound = (pair for pair in twins(shape) if not re.search(r":-.*\((\w*[A-Z]\w*),\1\)", pair[0]))
    for twin, expected in itertools.islice(sound, 6):
        assert_answers(get_evaluatable("ddnnf").create_from(PrologString(twin)).evaluate(), expected, twin)
