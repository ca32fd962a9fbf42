"""Explanations of random programs, against enumeration of their contexts."""

import re
from collections import defaultdict
from dataclasses import replace
from graphlib import TopologicalSorter
from random import Random

import pytest

import plpcf
from plpcf.syntax import printer
from tests.oracle.equations import ground, groundings
from tests.oracle.program import Not, atoms, substitute
from tests.oracle.queries import rows
from tests.oracle.questions import what_if
from tests.oracle.semantics import holds, possibilities
from tests.oracle.strategies import SHAPES
from tests.oracle.text import key, program_text

SEEDS = range(9)
SETTINGS = [{}, {"engine": "elimination"}, {"shortcuts": False}]


def heads(program):
    """For each ground choice, the name of each head, with its pick and its probability."""
    for clause, binding, picks in groundings(program):
        names = [
            key(Not(atom) if isinstance(head, Not) else atom)
            for head in clause.heads
            for atom in [substitute(*atoms(head), binding)]
        ]
        if picks:
            yield list(zip(names, picks, clause.probabilities, strict=True))


def expected_chances(program, possible, formula):
    """The head, prior, posterior and influence of each uncertain head that matters."""
    total = sum(p for p, _, _ in possible)
    answer = sum(p for p, _, model in possible if holds(formula, model)) / total
    mass, pull = defaultdict(int), defaultdict(int)
    for p, context, model in possible:
        for pick in context:
            mass[pick] += p / total
            pull[pick] += p * (holds(formula, model) - answer) / total
    for choice in heads(program):
        rest = 1 - sum(prior for _, _, prior in choice)
        pull_of_rest = -sum(pull[pick] for _, pick, _ in choice)  # All the pulls of a choice sum to 0.
        for name, pick, prior in choice:
            if 0 < prior < 1:
                influence = pull[pick] / prior - (pull_of_rest / rest if rest else -pull[pick] / (1 - prior))
                if influence or mass[pick] != prior:
                    yield name, *(round(float(each), 7) for each in (prior, mass[pick], influence))


def found_chances(explanation):
    for head, *numbers in explanation.choices.values():
        prior, posterior, influence = numbers
        if 0 < prior < 1 and (influence or abs(posterior - prior) > 1e-11):
            yield printer.key(head), *(round(each, 7) for each in numbers)


def fits(story, explanation, program, context, model):
    """Whether a context has the story's choices, and makes its proof and its differences true."""
    true = {key(atom) for atom in model if atom and not atom.name.startswith("$")}
    picked = {name for choice in heads(program) for name, pick, _ in choice if pick in context}
    chosen = {printer.key(each.head) for name, each in explanation.choices.items() if story["choices"][name]}
    used = [name for step in story["proof"] for name in (step["atom"], *step["because"])]
    denied = {name[2:] for name in used if re.fullmatch(r"\\\+\w+'*(\([a-z0-9,]+\))?", name)}
    return (
        chosen <= picked
        and {step["atom"] for step in story["proof"]} <= true
        and denied.isdisjoint(true)
        and all(
            (each["atom"] in true, each["atom"].replace("'", "") in true) == (each["what_if"], each["actual"])
            for each in story["differences"]
        )
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_explanations(shape):
    stories = 0
    for seed in SEEDS:
        rng = Random(seed)
        program = what_if(rng, SHAPES[shape](rng))
        goal = rows(rng.choice(program.queries), program)[-1]
        program = replace(program, queries=(goal,))
        formula, possible = ground(goal, {}, program.domain), possibilities(program)
        if not possible:
            continue
        text = program_text(program)
        explanation = plpcf.parse(text, **SETTINGS[seed % len(SETTINGS)]).explain()
        winning = [each for each in possible if holds(formula, each[2])]
        assert explanation.answer == pytest.approx(sum(p for p, _, _ in winning) / sum(p for p, _, _ in possible)), text
        expected = sorted(expected_chances(program, possible, formula))
        assert sorted(found_chances(explanation)) == [pytest.approx(each, abs=2e-7) for each in expected], text
        assert str(explanation)

        story = explanation.to_dict()["story"]
        assert (story is None) == (not winning), text
        if story:
            stories += 1
            best = max(p for p, _, _ in winning)
            assert any(fits(story, explanation, program, *each[1:]) for each in winning if each[0] == best), text
            assert all(step["kind"] != "unexplained" for step in story["proof"]), text
            TopologicalSorter({step["atom"]: step["because"] for step in story["proof"]}).prepare()  # No circle.
    assert stories
