"""A mechanism whose table is known is as good as precise, as long as it is applied to one setting of its parents."""

from __future__ import annotations

import functools

from plpcf.analysis.bounds.space import Space
from plpcf.inference.simplify import Problem, simplify
from plpcf.inference.weights import Row, Unknown, Weight
from plpcf.syntax.terms import Struct
from plpcf.transform import Twin
from plpcf.transform.mechanisms import atoms_of


def with_known_tables(problem: Problem, twin: Twin, space: Space) -> Problem:
    """The problem in a circuit of its own, with numbers for the rows whose dependence on others it cannot see."""

    @functools.cache
    def is_applied_once(variable: Struct) -> bool:
        mechanism = space.mechanisms[variable]
        parents = [atom for parent in mechanism.parents for atom in atoms_of(parent, twin.model)]
        is_moved = any(world.changes(atom) for world in twin.worlds.values() for atom in parents)
        return len(mechanism.group) == 1 and not is_moved

    def known(weights: tuple[Weight, ...]) -> tuple[Weight, ...]:
        if type(weights[0]) is Unknown and type(row := weights[0].of) is Row and is_applied_once(row.variable):
            return space.known_weights(row) or weights
        return weights

    problem = simplify(problem, propagate=False)
    problem.circuit.choices[:] = map(known, problem.circuit.choices)
    return problem
