"""What an intervention can change. Only that gets a primed copy; the rest is shared with the actual world."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from plpcf.base.errors import Error
from plpcf.syntax.goals import atoms
from plpcf.syntax.printer import show_signature
from plpcf.syntax.terms import Clause, Signature, Struct, Term, is_ground
from plpcf.syntax.unify import subsumes
from plpcf.transform.interventions import Targets
from plpcf.transform.program import Program, Unit


class World(NamedTuple):
    number: int
    targets: Targets
    program: Program
    changed: set[Unit]  # The descendants of the targets, and predicates that are copied whole.

    def changes(self, atom: Struct) -> bool:
        return self.program.unit(atom) in self.changed or atom.signature in self.changed

    def predicates(self) -> set[Signature]:
        return {unit.signature if isinstance(unit, Struct) else unit for unit in self.changed}

    def clauses(self) -> list[Clause]:
        """The clauses that define what changes, in their order."""
        program, units = self.program, set(self.changed)
        for signature in self.changed.intersection(self.predicates() - program.first_order):
            assert not isinstance(signature, Struct)
            units.update(
                head
                for clause in program.definitions.get(signature, ())
                for head in clause.heads
                if head.signature == signature
            )
        positions = {position for unit in units for position in program.definers.get(unit, ())}
        return [program.clauses[position] for position in sorted(positions)]


def find_world(program: Program, number: int, targets: Targets, asked: Iterable[Term]) -> World:
    for intervention in targets:
        if intervention.target.signature in program.comparisons:
            name = show_signature(intervention.target.signature)
            raise Error(f"{name} compares worlds, so it has one value and cannot be a target", intervention.span)
    seeds = [unit for intervention in targets for unit in _units_matching(program, intervention.target)]
    world = World(number, targets, program, descendants(program, seeds))
    # A goal with a variable ranges over changed and unchanged atoms alike, so it needs a copy of them all.
    open_goals = {
        atom.signature for atom in atoms(asked, program.definitions) if atom.world == number and not is_ground(atom)
    }
    world.changed.update(open_goals & world.predicates() if open_goals else ())
    return world


def descendants(program: Program, seeds: list[Unit]) -> set[Unit]:
    found, pending = set(seeds), list(seeds)
    while pending:
        for position in program.callers.get(pending.pop(), ()):
            for head in program.clauses[position].heads:
                unit = program.unit(head)
                if unit not in found and head.signature not in program.comparisons:
                    found.add(unit)
                    pending.append(unit)
    return found


def _units_matching(program: Program, target: Struct) -> list[Unit]:
    if is_ground(target) or target.signature in program.first_order:
        return [program.unit(target)]
    return [
        target.signature,
        *(atom for atom in program.called_atoms.get(target.signature, ()) if subsumes(target, atom)),
    ]
