"""Which ground atoms depend on which, whatever happens to be certain."""

from __future__ import annotations

from collections.abc import Container, Sequence
from typing import NamedTuple

from plpcf import transform
from plpcf.base.errors import Span
from plpcf.grounding.reasoner import Reasoner
from plpcf.syntax.terms import FALSE, Clause, Goal, Signature, Struct, conjunction, is_ground
from plpcf.transform import Intervention, Twin
from plpcf.transform.program import atom_of


class Structure(NamedTuple):
    parents: dict[Struct, list[Struct]]  # Generated atoms, such as choices, are among them.
    twin: Twin


def structure(
    reasoner: Reasoner,
    interventions: Sequence[Intervention],
    goals: Sequence[Goal],
    doubted: Container[Signature] | None = None,
) -> Structure:
    """The ground atoms that the goals depend on.

    Grounding drops whatever a certain atom rules out. So here each intervention, and each certain clause of
    the `doubted` predicates (by default all), also depends on a coin.
    """
    program = reasoner.program
    coin = Struct(program.fresh("maybe", transform.asked_of(interventions, goals)))

    def doubt(clause: Clause) -> Clause:
        is_doubted = doubted is None or atom_of(clause.heads[0]).signature in doubted
        return clause._replace(body=(*clause.body, coin)) if is_doubted and not clause.weights else clause

    def doubt_target(each: Intervention) -> Intervention:
        if each.goal != FALSE:
            return each._replace(goal=conjunction([each.goal, coin]))
        # A pattern has no instances of its own, so it takes the actual ones, which then count as their parents.
        return each._replace(goal=coin if is_ground(each.target) else conjunction([each.target, coin]))

    clauses = [*map(doubt, program.clauses), coin_clause([coin], program.sources[0].whole())]
    worlds = Reasoner(program.rewritten(clauses, [coin.name]), reasoner.options).worlds(
        list(map(doubt_target, interventions)), goals
    )
    found = {atom: parents for goal in goals for atom, parents in worlds.network(goal).items() if atom != coin}
    return Structure(
        {atom: [parent for parent in parents if parent != coin] for atom, parents in found.items()}, worlds.twin
    )


def coin_clause(heads: Sequence[Struct], span: Span) -> Clause:
    """A fair coin, or a fair die if it has several heads."""
    return Clause(tuple(heads), (Struct("/", (1, max(2, len(heads)))),) * len(heads), (), span)
