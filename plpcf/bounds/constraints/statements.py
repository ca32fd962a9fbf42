"""What `data` and `assume` say about the unknown parts, as formulas that must equal a number, or pass it."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from plpcf.base.errors import Error, LimitError, Span
from plpcf.base.options import Options
from plpcf.bounds.data import Frequencies, Setting, read_data
from plpcf.bounds.unknowns.formulas import Value, draw, form_of, ratio, weigh
from plpcf.circuit.gates import Circuit, Gate
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Row, exact
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions import quantities
from plpcf.questions.resolver import Resolver
from plpcf.syntax.goals import map_atoms
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import AND, FALSE, TRUE, Goal, Struct, Term, links
from plpcf.transform import Intervention, Program
from plpcf.transform.mechanisms import Mechanism, atoms_of, settings

_SIGNS = {"=": 1, "=:=": 1, ">=": 1, "=<": -1}
_MAX_CELLS = 4096


class Constraint(NamedTuple):
    """`sign * (value - target)` is 0, or at least 0."""

    value: Value
    target: Fraction
    sign: int
    is_equality: bool
    subject: str  # What the value is, in the user's terms.
    span: Span
    table: str = ""  # The name of the data file that says so, if one does.

    @property
    def excess(self) -> Any:
        return (self.value - self.target) * self.sign

    @property
    def origin(self) -> str:
        if not self.table:
            return "this assumption"
        return f"the data in {self.table}" + ", even with the tolerance" * (not self.is_equality)

    @property
    def source(self) -> tuple[Any, ...]:
        """What stays the same when the value is simplified."""
        return self.subject, self.span, self.sign

    def miss(self, value: Any) -> float:
        excess = float(self.sign * (value - self.target))
        return abs(excess) if self.is_equality else max(0.0, -excess)


def constraints_of(reasoner: Reasoner, resolver: Resolver, mechanisms: Mapping[Struct, Mechanism]) -> list[Constraint]:
    found = list(_assumptions(reasoner, resolver, mechanisms))
    for table in read_data(reasoner.program, mechanisms, reasoner.options):
        for arm in table.arms:
            found += _Arm(reasoner, table, arm).constraints()
    return found


def _assumptions(
    reasoner: Reasoner, resolver: Resolver, mechanisms: Mapping[Struct, Mechanism]
) -> Iterator[Constraint]:
    relations = list(map(_relation, reasoner.program.declarations["assume"]))
    entries, known, asked = _table_entries(reasoner.program, mechanisms), {}, {}
    for term, (goal, given) in quantities.goals_in(relations, resolver).items():
        if entry := entries.get((goal.term, frozenset(links(AND, given.term)) - {TRUE})):
            known[term] = draw(entry[0].group, form_of(*entry), 1)
        else:
            asked[term] = goal, given
    if asked:
        goals = [goal for pair in asked.values() for goal in pair]
        needs_worlds = any(not resolver.is_actual(goal.term) for goal in goals)
        worlds = reasoner.worlds(resolver.checked_interventions(()) if needs_worlds else (), goals)
        pairs = [(worlds.gate(goal), worlds.gate(given)) for goal, given in asked.values()]
        known.update(zip(asked, _conditionals(worlds.circuit, pairs, reasoner.options), strict=True))
    for relation, span in relations:
        assert type(relation) is Struct
        left, right = (quantities.evaluate(side, known, Fraction, span) for side in relation.args)
        is_simple = not quantities.probabilities_in(relation.args[1])
        subject = show(relation.args[0] if is_simple else Struct("-", relation.args))
        value, target = (left, right) if is_simple else (left - right, Fraction(0))
        yield Constraint(value, target, _SIGNS[relation.name], relation.name in ("=", "=:="), subject, span)


def _relation(declaration: Goal) -> Goal:
    assert type(declaration.term) is Struct
    (relation,), span = declaration.term.args, declaration.span
    is_comparison = type(relation) is Struct and len(relation.args) == 2 and relation.name in _SIGNS
    if not is_comparison or not quantities.probabilities_in(relation):
        raise Error(
            "an assumption compares probabilities with =, =< or >=", span, "write :- assume(prob(y | x) = 0.9)."
        )
    return Goal(relation, span)


def _table_entries(
    program: Program, mechanisms: Mapping[Struct, Mechanism]
) -> dict[tuple[Term, frozenset[Term]], tuple[Row, int]]:
    """With noise of its own, P(value | all parents) is one entry of a mechanism's table, and needs no inference."""
    entries = {}
    for variable, mechanism in mechanisms.items():
        literals = list(settings(variable, program).values())
        for number, given in enumerate(mechanism.rows(program) if len(mechanism.group) == 1 else ()):
            row = Row(variable, variable, number, len(literals))
            entries.update({(literal, frozenset(given)): (row, value) for value, literal in enumerate(literals)})
    return entries


class _Arm:
    """A survey, or one arm of a trial. A cell gives values to the first few of the columns, which are causes first."""

    def __init__(self, reasoner: Reasoner, table: Frequencies, arm: Setting) -> None:
        program, span = reasoner.program, table.span
        self._table, self._options = table, reasoner.options
        imposed = {variable: settings(variable, program)[at] for variable, at in zip(table.imposed, arm, strict=True)}
        self._suffix = f" under do({', '.join(map(key, imposed.values()))})" * bool(arm)
        interventions = [
            Intervention(1, atom, TRUE if atom == literal else FALSE, span)
            for variable, literal in imposed.items()
            for atom in atoms_of(variable, program)
        ]
        columns = [settings(variable, program) for variable in table.observed]
        goals = {
            literal: Goal(map_atoms(literal, lambda atom: atom.within(int(bool(arm))), ()), span)
            for column in columns
            for literal in column.values()
        }
        worlds = reasoner.worlds(interventions, list(goals.values()))
        self._circuit, self._gates = worlds.circuit, {literal: worlds.gate(goal) for literal, goal in goals.items()}
        # A gate has a higher number than its inputs.
        order = sorted(range(len(columns)), key=lambda at: max(abs(self._gates[each]) for each in columns[at].values()))
        self._columns = [list(columns[at].values()) for at in order]
        self._totals: dict[tuple[Term, ...], Fraction] = defaultdict(Fraction)
        for values, count in table.arms[arm].items():
            for length in range(len(order) + 1) if count else ():
                self._totals[tuple(columns[at][values[at]] for at in order[:length])] += count

    def constraints(self) -> Iterator[Constraint]:
        tolerance, place = exact(self._options.tolerance), (self._table.span, self._table.name)
        events = self._cells() if tolerance else self._chain()
        pairs = [(self._gate(cell), self._gate(given)) for cell, given in events]
        for (cell, given), chance in zip(events, _conditionals(self._circuit, pairs, self._options), strict=True):
            parts = (", ".join(map(key, part)) for part in (cell[len(given) :], given) if part)
            subject, frequency = (
                f"P({' | '.join(parts)}){self._suffix}",
                self._totals.get(cell, 0) / self._totals[given],
            )
            if chance is not None and not tolerance:  # An impossible condition fails an earlier link of the chain.
                yield Constraint(chance, frequency, 1, True, subject, *place)
            for sign in (1, -1) if tolerance else ():
                if 0 < (target := frequency - sign * tolerance) < 1:
                    yield Constraint(chance, target, sign, False, subject, *place)

    def _chain(self) -> list[tuple[Setting, Setting]]:
        """The table as conditional frequencies, each of which usually concerns just one block."""
        starts = [start for start in self._totals if len(start) < len(self._columns)]
        return [((*start, literal), start) for start in starts for literal in self._columns[len(start)]]

    def _cells(self) -> list[tuple[Setting, Setting]]:
        if math.prod(map(len, self._columns)) > _MAX_CELLS:
            raise LimitError(f"with a tolerance, a table may have at most {_MAX_CELLS} cells", self._table.span)
        return [(cell, ()) for cell in itertools.product(*self._columns)]

    def _gate(self, cell: Setting) -> Gate:
        return self._circuit.all(self._gates[literal] for literal in cell)


def _conditionals(circuit: Circuit, pairs: list[tuple[Gate, Gate]], options: Options) -> list[Any]:
    """The probability of each gate given its condition; None if no model can give the condition."""
    joints = [circuit.all(pair) for pair in pairs]
    gates = list(dict.fromkeys([*joints, *(given for _, given in pairs)]))
    weights = dict(zip(gates, weigh(Problem(circuit, [], gates), options)[1:], strict=True))
    return [
        ratio(weights[joint], weights[given], (0, 1)) if weights[given] else None
        for joint, (_, given) in zip(joints, pairs, strict=True)
    ]
