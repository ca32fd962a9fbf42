"""Source transformations: pure functions from program to program, with no inference.

desugar/      reads clauses as a `Program`, and spells out cplint's, Prolog's and our own notations
slips/        refuses what would silently mean something other than was meant
parameters/   writes named, learnt and unknown probabilities into the annotations
noise/        writes the noise that a table's rows share as plain clauses
worlds/       makes the twin: shared choices, and primed copies of what each intervention can change
export/       prints a twin as plain ProbLog
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from plpcf.syntax.terms import Goal, Signature, Term
from plpcf.transform.desugar import desugar
from plpcf.transform.program import Program
from plpcf.transform.worlds.choices import name_choices
from plpcf.transform.worlds.descendants import find_worlds
from plpcf.transform.worlds.interventions import Intervention, by_world
from plpcf.transform.worlds.negated_heads import split_negated_heads
from plpcf.transform.worlds.opaque import refuse_opaque_calls
from plpcf.transform.worlds.prime import Twin, with_clauses

__all__ = ["Intervention", "Program", "Twin", "asked_of", "desugar", "structural", "twin"]


def structural(program: Program, only: Container[Signature] | None = None) -> Program:
    """The program as a structural causal model: certain rules over independent choices."""
    return split_negated_heads(name_choices(program, only))


def twin(model: Program, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> Twin:
    """Extend a structural model with one world for each group of interventions, in which to ask `goals`."""
    asked = asked_of(interventions, goals)
    worlds = find_worlds(model, by_world(interventions), asked)
    refuse_opaque_calls(model, worlds.values(), asked)
    return with_clauses(Twin(model, worlds, asked))


def asked_of(interventions: Sequence[Intervention], goals: Sequence[Goal]) -> tuple[Term, ...]:
    """Every goal that a twin must be able to solve."""
    return (*(goal.term for goal in goals), *(intervention.goal for intervention in interventions))
