"""What an intervention can change. Only that gets a primed copy; the rest is shared with the actual world."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from plpcf.base.errors import Error
from plpcf.base.graphs import reachable
from plpcf.syntax.goals import atoms
from plpcf.syntax.printer import show_signature
from plpcf.syntax.terms import Clause, Signature, Struct, Term, is_ground
from plpcf.syntax.unify import subsumes
from plpcf.transform.program import Program, Unit
from plpcf.transform.worlds.interventions import Targets


class World(NamedTuple):
    number: int
    targets: Targets
    program: Program
    changed: frozenset[Unit]  # The descendants of the targets, and predicates that are copied whole.

    def changes(self, atom: Struct) -> bool:
        """An atom of a first-order predicate is never listed itself, since its unit is the predicate."""
        name, args, world = atom
        return (atom.within(0) if world else atom) in self.changed or (name, len(args)) in self.changed

    def predicates(self) -> set[Signature]:
        return {unit.signature if isinstance(unit, Struct) else unit for unit in self.changed}

    def clauses(self) -> list[Clause]:
        """The clauses that define what changes, in their order."""
        program, units = self.program, set(self.changed)
        for unit in self.changed:
            if not isinstance(unit, Struct) and unit not in program.first_order:  # It stands for all its atoms.
                units.update(program.heads_of(unit))
        positions = {position for unit in units for position in program.definers.get(unit, ())}
        return [program.clauses[position] for position in sorted(positions)]


def find_worlds(program: Program, targets: Mapping[int, Targets], asked: Iterable[Term]) -> dict[int, World]:
    open_goals: dict[int, set[Signature]] = defaultdict(set)
    for atom in atoms(asked, program.definitions):
        if atom.world and not is_ground(atom):
            open_goals[atom.world].add(atom.signature)
    return {number: _find_world(program, number, own, open_goals[number]) for number, own in targets.items()}


def _find_world(program: Program, number: int, targets: Targets, open_goals: set[Signature]) -> World:
    for intervention in targets:
        if intervention.target.signature in program.comparisons:
            name = show_signature(intervention.target.signature)
            raise Error(f"{name} compares worlds, so it has one value and cannot be a target", intervention.span)
    seeds = [unit for intervention in targets for unit in _units_matching(program, intervention.target)]
    world = World(number, targets, program, frozenset(_descendants(program, seeds)))
    # A goal with a variable ranges over changed and unchanged atoms alike, so it needs a copy of them all.
    return world._replace(changed=world.changed | (open_goals & world.predicates())) if open_goals else world


def _descendants(program: Program, seeds: list[Unit]) -> list[Unit]:
    """What compares worlds is none of them, since it has no copy."""
    clauses, callers, comparisons = program.clauses, program.callers, program.comparisons

    def children(unit: Unit) -> Iterator[Unit]:
        for position in callers.get(unit, ()):
            for head in clauses[position].heads:
                if not comparisons or head.signature not in comparisons:
                    yield program.unit(head)

    return reachable(seeds, children)


def _units_matching(program: Program, target: Struct) -> list[Unit]:
    if is_ground(target) or target.signature in program.first_order:
        return [program.unit(target)]
    return [
        target.signature,
        *(atom for atom in program.called_atoms.get(target.signature, ()) if subsumes(target, atom)),
    ]
