"""Which rows of the declared tables a question meets in each world, and whether two of them can hold at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from plpcf import engines
from plpcf.base.errors import Error, LimitError
from plpcf.circuit.gates import NEVER, Gate
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Weight
from plpcf.grounding.reasoner import Reasoner
from plpcf.measures.races import races
from plpcf.questions.noise.exclusion import Exclusions, Facts, clash
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import TRUE, Goal, Struct, Term, Var, variables
from plpcf.syntax.unify import instance, subsumes
from plpcf.transform.noise import NO_VALUE, GroundRow, NoiseTables
from plpcf.transform.noise.moves import Start
from plpcf.transform.worlds.interventions import by_world

_LABEL, _OTHERS, _VALUE = Var("_#label"), Var("_#others"), Var("_#value")


class Body(NamedTuple):
    """One ground instance of a row's body."""

    row: GroundRow
    gate: Gate


class Doubt(NamedTuple):
    """Bodies that may overlap, for all that shows without inference."""

    variable: Struct  # With the primes of its world.
    bodies: list[Body]


class ReachedRows:
    """`probe` is a reasoner for `tables.probe()`. With independent picks, it meets every row that shared noise can."""

    def __init__(self, tables: NoiseTables, probe: Reasoner, setting: Setting, goals: Sequence[Goal]) -> None:
        self._tables = tables
        self._options = probe.options
        self._targets = by_world(setting.interventions)
        self._numbers = [0, *self._targets]
        asked = [*setting.evidence, *goals]
        self._worlds = probe.worlds(setting.interventions, [*asked, *self._patterns()])
        self._circuit = self._worlds.circuit
        self._evidence = self._worlds.gates(setting.evidence)
        self.bodies: dict[Struct, dict[int, list[Body]]] = {}  # For each ground variable and each world.
        gates = self._worlds.gates(asked)
        while found := self._new_variables(gates):
            self.bodies |= {each: {world: self._bodies(each, world) for world in self._numbers} for each in found}
            gates = [body.gate for each in found for bodies in self.bodies[each].values() for body in bodies]
        self._exclusions = Exclusions(self._circuit)
        self._refuse_overlaps(self._doubts())
        self._known: Facts = {}
        for gate in self._evidence:
            self._known |= self._exclusions.facts(gate)

    def chancy_rows(self, variable: Struct, worlds: Sequence[int] | None = None) -> list[GroundRow]:
        """The rows that may hold in some of the worlds, and are not certain."""
        bodies = (body for world in worlds or self._numbers for body in self.bodies[variable][world])
        return list({row.label: row for row, _ in bodies if row.chances}.values())

    def departures(self, variable: Struct) -> list[list[int]]:
        """The worlds in which the variable may take another row than the actual one, with alike ones together."""
        cases = {
            world: frozenset((row.label, gate) for row, gate in bodies if row.chances)
            for world, bodies in self.bodies[variable].items()
        }
        groups = defaultdict(list)
        for world, case in cases.items():
            if not case <= cases[0]:
                groups[case].append(world)
        return list(groups.values())

    def starts(self, variable: Struct) -> tuple[list[Start], bool]:
        """The actual rows and values that the evidence leaves, and whether it shows that one of them took place."""
        facts = self._exclusions.facts
        gates = self._values(variable, 0)
        observed = [value for value, gate in gates.items() if self._known.get(abs(gate)) == gate]
        values = observed or [value for value, gate in gates.items() if not clash(facts(gate), self._known)]
        allowed = {*values} if observed else {*values, NO_VALUE}
        rows = {row.label: row for row, gate in self.bodies[variable][0] if not clash(facts(gate), self._known)}
        starts = [Start(row, value) for row in rows.values() if row.chances for value in row.outcomes()]
        is_sure = bool(observed) and all(row.chances for row in rows.values())
        return [start for start in starts if start.value in allowed], is_sure

    def _patterns(self) -> list[Goal]:
        """All that this class asks of the worlds."""
        goals = []
        for noise in dict.fromkeys(row.noise for row in self._tables.rows):
            variable = instance(noise.pattern, dict.fromkeys(variables(noise.pattern), 0))  # Any instance will do.
            for atom in (self._tables.helper("row", variable, _LABEL, _OTHERS), noise.atom(variable, _VALUE)):
                goals += [Goal(atom.within(world), noise.span) for world in self._numbers]
        return goals

    def _new_variables(self, gates: list[Gate]) -> list[Struct]:
        marked = races(self._circuit, self._circuit.choices_under(gates))
        return [name for name in dict.fromkeys(race.name for race in marked.values()) if name not in self.bodies]

    def _bodies(self, variable: Struct, world: int) -> list[Body]:
        noise = self._tables.noise_of(variable)
        atom = noise.atom(variable, _VALUE)
        imposed = self._targets[world].overlapping(atom) if world else []
        if any(each.switch == TRUE and subsumes(each.target, atom) for each in imposed):
            return []
        goal = Goal(self._tables.helper("row", variable, _LABEL, _OTHERS).within(world), noise.span)
        return [
            Body(self._tables.ground_row(variable, answer.args[0]), gate)
            for answer, gate in self._worlds.solve(goal, Struct("answer", (_LABEL, _OTHERS)))
            if type(answer) is Struct and gate != NEVER
        ]

    def _values(self, variable: Struct, world: int) -> dict[Term, Gate]:
        noise = self._tables.noise_of(variable)
        goal = Goal(noise.atom(variable, _VALUE).within(world), noise.span)
        return dict(self._worlds.solve(goal, TRUE if noise.is_boolean else _VALUE))

    def _doubts(self) -> list[Doubt]:
        """Causes come first. A variable whose rows do not overlap has one value at most, which its effects rely on."""
        # Where coins switch the interventions, the circuit also holds worlds that nobody will ask about.
        worlds = [0, *(world for world, own in self._targets.items() if all(each.switch == TRUE for each in own))]
        cases = [(variable, world, found[world]) for variable, found in self.bodies.items() for world in worlds]
        cases.sort(key=lambda case: max((abs(gate) for _, gate in case[2]), default=0))
        doubts = []
        for variable, world, bodies in cases:
            for group in self._exclusions.doubtful([gate for _, gate in bodies]):
                doubts.append(Doubt(variable.within(world), [bodies[at] for at in group]))
            noise = self._tables.noise_of(variable)
            if not noise.is_boolean and not (world and self._targets[world].overlapping(noise.atom(variable, _VALUE))):
                self._exclusions.add(self._values(variable, world).values())
        return sorted(doubts, key=lambda doubt: doubt.variable.world)

    def _refuse_overlaps(self, doubts: list[Doubt]) -> None:
        circuit, cases, gates = self._circuit, [], []
        for variable, bodies in doubts:
            earlier = NEVER
            for at, (_, gate) in enumerate(bodies):
                cases.append(Doubt(variable, bodies[: at + 1]))
                gates.append(circuit.all([earlier, gate]))
                earlier = circuit.any([earlier, gate])
        if not gates or (found := self._first_possible(gates, doubts[0].variable)) is None:
            return
        variable, (*others, last) = cases[found]
        other = others[self._first_possible([circuit.all([gate, last.gate]) for _, gate in others], variable) or 0]
        rival = "another instance of this row" if other.row.span == last.row.span else f"the row at {other.row.span}"
        message = f"the clauses of {key(variable)} are no table: this row can hold together with {rival}"
        raise Error(message, last.row.span, "declared noise needs rows whose bodies exclude one another")

    def _first_possible(self, gates: list[Gate], variable: Struct) -> int | None:
        def ring(weights: tuple[Weight, ...]) -> list[Decimal]:
            return engines.decimals(
                tuple(each if type(each) is Fraction else Fraction(1, len(weights)) for each in weights)
            )

        options = self._options._replace(engine="auto", fractions=False)
        try:
            _, *weights = engines.weigh(Problem(self._circuit, [], gates), options, ring)
        except LimitError as error:
            hint = "give its rows bodies that plainly differ, as in a and \\+a, or declare the noise of its parents too"
            span = self._tables.noise_of(variable.within(0)).span
            raise type(error)(f"cannot check that {key(variable)} is a table: {error.message}", span, hint) from None
        return next((at for at, weight in enumerate(weights) if weight), None)
