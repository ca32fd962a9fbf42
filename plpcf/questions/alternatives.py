"""An atom's alternatives: the other heads of its disjunctions, and the other values of its variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from plpcf.base.errors import Error, LimitError
from plpcf.grounding.reasoner import Reasoner
from plpcf.syntax.printer import key
from plpcf.syntax.terms import FALSE, NOT, TRUE, Goal, Struct, conjunction, is_ground
from plpcf.syntax.unify import Bindings, instance, match, overlap, substitute, subsumes
from plpcf.transform import Intervention, Program
from plpcf.transform.values import name_of, valued
from plpcf.transform.worlds.interventions import by_world


def alternatives(reasoner: Reasoner, atom: Struct) -> list[Struct]:
    """Those of the actual world. A head keeps its variables only if its instances cannot be listed."""
    return [each for other, body in _other_heads(reasoner.program, atom) for each in _listed(reasoner, other, body, ())]


def check_disjunctions(reasoner: Reasoner, interventions: Sequence[Intervention]) -> None:
    """Refuse to set one value of a variable while nothing says what becomes of another."""
    program, worlds = reasoner.program, by_world(interventions)

    def is_open(atom: Struct, world: int) -> bool:
        return not any(subsumes(rival.target, atom) for rival in worlds[world].overlapping(atom))

    for intervention in (each for targets in worlds.values() for each in targets if each.switch == TRUE):
        world = intervention.world
        for other in _other_values(program, intervention.target):
            if is_open(other, world):
                raise _partly_set(intervention, other)
        if intervention.goal == FALSE:
            continue
        for other, (body, span) in _other_heads(program, intervention.target):
            if is_open(other, world):
                for each in _listed(reasoner, other, Goal(program.within(body, world), span), interventions):
                    if is_open(each, world):
                        raise _ambiguity(intervention, each)


def _other_values(program: Program, target: Struct) -> Iterator[Struct]:
    """The other values of each declared variable, one of whose values the target names."""
    if not target.args or not is_ground(target.args[-1]):
        return
    name = name_of(target)
    for variable in [name] if is_ground(name) else [each for each in program.values if subsumes(name, each)]:
        values = program.values.get(variable, ())
        if target.args[-1] in values:
            yield from (valued(variable, value) for value in values if value != target.args[-1])


def _partly_set(intervention: Intervention, other: Struct) -> Error:
    """A declared variable has exactly one value. With none, every rule that reads it would silently fail."""
    name = name_of(other).within(intervention.world if intervention.world > 1 else 0)
    message = f"{key(intervention.target)} is set, but nothing says what becomes of its alternative {key(other)}"
    hint = f"set a value, as in do({key(name)} = {key(other.args[-1])}), or give each value an intervention"
    return Error(message, intervention.span, hint)


def _other_heads(program: Program, atom: Struct) -> Iterator[tuple[Struct, Goal]]:
    """Each other head of a disjunction that has `atom` as a head, with the body that binds its variables."""
    clauses = program.disjunctions.get(atom, []) if is_ground(atom) else program.definitions.get(atom.signature, [])
    for clause in [*clauses, *program.disjunctions.get(atom.signature, [])]:
        for head in clause.heads if len(clause.heads) > 1 else ():
            bindings: Bindings = {}
            if (shared := overlap(head, atom)) and match(head, shared, bindings):
                body = Goal(substitute(conjunction(clause.body), bindings), clause.span)
                yield from (
                    (instance(other, bindings), body)
                    for other in clause.heads
                    if other is not head and other.name != NOT
                )


def _listed(reasoner: Reasoner, head: Struct, body: Goal, interventions: Sequence[Intervention]) -> list[Struct]:
    if is_ground(head):
        return [head]
    try:
        return [term for term, _ in reasoner.worlds(interventions, [body]).solve(body, head) if type(term) is Struct]
    except LimitError:
        raise
    except Error:  # The body needs a variable that only its caller binds.
        return [head]


def _ambiguity(intervention: Intervention, other: Struct) -> Error:
    shown = intervention.world if intervention.world > 1 else 0
    target, other = intervention.target.within(shown), other.within(shown)
    spellings = [f"add do(\\+{key(other)}) or do({key(other)})"]
    if target.args and target.name == other.name and target.args[:-1] == other.args[:-1]:
        spellings.insert(0, f"write do({key(target._replace(args=target.args[:-1]))} = {key(target.args[-1])})")
    message = f"{key(target)} is made true, but nothing says what becomes of its alternative {key(other)}"
    return Error(message, intervention.span, ", or ".join(spellings))
