"""What `data` and `assume` say about the unknown parts, as formulas that must be 0, or at least 0."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from plpcf.analysis import quantities
from plpcf.analysis.bounds.data import Frequencies, Setting, read_data
from plpcf.analysis.bounds.formulas import Value, ratio
from plpcf.analysis.question import Resolver
from plpcf.analysis.reasoner import Reasoner
from plpcf.errors import Error, LimitError, Span
from plpcf.inference.circuit import Circuit, Gate
from plpcf.inference.weights import exact
from plpcf.syntax.goals import map_atoms
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import FALSE, TRUE, Goal, Struct
from plpcf.transform import Intervention
from plpcf.transform.mechanisms import atoms_of, settings

Weigh = Callable[[Circuit, list[Gate]], list[Any]]

_SIGNS = {"=": 1, "=:=": 1, ">=": 1, "=<": -1}
_MAX_CELLS = 4096


class Constraint(NamedTuple):
    """`sign * (value - target)` is 0, or at least 0."""

    value: Value
    target: Fraction
    sign: int
    is_equality: bool
    subject: str  # What the value is, in the user's terms.
    origin: str  # Who says so.
    span: Span

    @property
    def excess(self) -> Any:
        return (self.value - self.target) * self.sign


def constraints_of(reasoner: Reasoner, resolver: Resolver, weigh: Weigh) -> list[Constraint]:
    found = list(_assumptions(reasoner, resolver, weigh))
    for table in read_data(reasoner.program, reasoner.options):
        for arm, counts in table.arms.items():
            found += _frequencies(reasoner, table, arm, counts, weigh)
    return found


def _assumptions(reasoner: Reasoner, resolver: Resolver, weigh: Weigh) -> Iterator[Constraint]:
    relations = []
    for term, span in reasoner.program.declarations["assume"]:
        assert type(term) is Struct
        (relation,) = term.args
        if (
            type(relation) is not Struct
            or len(relation.args) != 2
            or relation.name not in _SIGNS
            or not quantities.probabilities_in(relation)
        ):
            raise Error(
                "an assumption compares probabilities with =, =< or >=", span, "write :- assume(prob(y | x) = 0.9)."
            )
        relations.append(Goal(relation, span))
    asked = quantities.goals_in(relations, resolver)
    if not asked:
        return
    goals = [goal for pair in asked.values() for goal in pair]
    needs_worlds = any(not resolver.is_actual(goal.term) for goal in goals)
    worlds = reasoner.worlds(resolver.checked_interventions(()) if needs_worlds else (), goals)
    pairs = [(worlds.gate(goal), worlds.gate(given)) for goal, given in asked.values()]
    known = dict(zip(asked, _conditionals(worlds.circuit, pairs, weigh), strict=True))
    for relation, span in relations:
        assert type(relation) is Struct
        left, right = (quantities.evaluate(side, known, Fraction, span) for side in relation.args)
        is_simple = isinstance(right, Fraction)
        subject = show(relation.args[0] if is_simple else Struct("-", relation.args))
        value, target = (left, right) if is_simple else (left - right, Fraction(0))
        yield Constraint(
            value, target, _SIGNS[relation.name], relation.name in ("=", "=:="), subject, "this assumption", span
        )


def _frequencies(
    reasoner: Reasoner, table: Frequencies, arm: Setting, counts: dict[Setting, Fraction], weigh: Weigh
) -> Iterator[Constraint]:
    """A table as a chain of conditional frequencies, causes first. Each of those usually concerns just one block."""
    program, span = reasoner.program, table.span
    values = {variable: settings(variable, program) for variable in (*table.imposed, *table.observed)}
    interventions = [
        Intervention(1, atom, TRUE if atom == values[variable][value] else FALSE, span)
        for variable, value in zip(table.imposed, arm, strict=True)
        for atom in atoms_of(variable, program)
    ]
    literals = {
        (variable, value): literal for variable in table.observed for value, literal in values[variable].items()
    }
    goals = {
        name: Goal(map_atoms(literal, lambda atom: atom.within(int(bool(arm))), ()), span)
        for name, literal in literals.items()
    }
    worlds = reasoner.worlds(interventions, list(goals.values()))
    circuit, gates = worlds.circuit, {name: worlds.gate(goal) for name, goal in goals.items()}
    # A gate has a higher number than its inputs.
    order = sorted(
        range(len(values) - len(arm)),
        key=lambda at: max(abs(gates[table.observed[at], value]) for value in values[table.observed[at]]),
    )
    columns = [table.observed[at] for at in order]
    totals: dict[Setting, Fraction] = defaultdict(Fraction)
    for cell, count in counts.items():
        for length in range(len(order) + 1) if count else ():
            totals[tuple(cell[at] for at in order[:length])] += count

    tolerance = exact(reasoner.options.tolerance)
    if not tolerance:
        events = [
            ((*start, value), len(start))
            for start in list(totals)
            if len(start) < len(columns)
            for value in values[columns[len(start)]]
        ]
    elif math.prod(len(values[column]) for column in columns) <= _MAX_CELLS:
        events = [(cell, 0) for cell in itertools.product(*(values[column] for column in columns))]
    else:
        raise LimitError(f"with a tolerance, a table may have at most {_MAX_CELLS} cells", span)

    def text(cell: Setting, start: int, stop: int) -> str:
        return ", ".join(key(literals[name]) for name in list(zip(columns, cell, strict=False))[start:stop])

    def gate(cell: Setting) -> Gate:
        return circuit.all(gates[name] for name in zip(columns, cell, strict=False))

    chances = _conditionals(circuit, [(gate(cell), gate(cell[:given])) for cell, given in events], weigh)
    imposed = ", ".join(key(values[variable][value]) for variable, value in zip(table.imposed, arm, strict=True))
    origin = f"the data in {table.name}"
    for (cell, given), chance in zip(events, chances, strict=True):
        subject = (
            f"P({text(cell, given, len(cell))}{' | ' * bool(given)}{text(cell, 0, given)})"
            + f" under do({imposed})" * bool(arm)
        )
        frequency = totals.get(cell, 0) / totals[cell[:given]]
        if chance is not None and not tolerance:
            yield Constraint(chance, frequency, 1, True, subject, origin, span)
        for sign in (1, -1) if tolerance else ():
            yield Constraint(
                chance, frequency - sign * tolerance, sign, False, subject, f"{origin}, with the tolerance,", span
            )


def _conditionals(circuit: Circuit, pairs: list[tuple[Gate, Gate]], weigh: Weigh) -> list[Any]:
    """The probability of each gate given its condition; None if no model can give the condition."""
    joints = [circuit.all(pair) for pair in pairs]
    gates = list(dict.fromkeys([*joints, *(given for _, given in pairs)]))
    weights = dict(zip(gates, weigh(circuit, gates), strict=True))
    return [
        ratio(weights[joint], weights[given], (0, 1)) if weights[given] else None
        for joint, (_, given) in zip(joints, pairs, strict=True)
    ]
