"""Which atoms each atom's proofs use, from the proofs that either grounder has recorded."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import TypeVar

from plpcf.base.graphs import reachable
from plpcf.syntax.terms import Struct

Step = TypeVar("Step", bound=Hashable)


def dependencies(
    roots: Iterable[Step], uses: Callable[[Step], Iterable[Step]], atom_of: Callable[[Step], Struct | None]
) -> dict[Struct, list[Struct]]:
    """The atoms behind some steps of proofs, each with its parents. It looks through a step that has no atom."""
    atom_of = cache(atom_of)
    parents: dict[Struct, dict[Struct, None]] = {}

    def nearest(steps: Iterable[Step]) -> dict[Step, Struct]:
        found = reachable(steps, lambda step: () if atom_of(step) else uses(step))
        return {step: atom for step in found if (atom := atom_of(step))}

    def visit(step: Step) -> Iterable[Step]:
        atom, used = atom_of(step), nearest(uses(step))
        assert atom
        parents.setdefault(atom, {}).update(dict.fromkeys(used.values()))
        return used

    reachable(nearest(roots), visit)
    return {atom: list(found) for atom, found in parents.items()}
