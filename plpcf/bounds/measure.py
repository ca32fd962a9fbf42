"""The bounded measure, whose values are formulas in the unknown weights and whose figures are intervals."""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction

from plpcf import engines
from plpcf.base.errors import Error, LimitError
from plpcf.base.figures import Figure, Interval, Provenance, Witness
from plpcf.base.progress import time_left, time_limit
from plpcf.bounds.confidence import confidences
from plpcf.bounds.intervals import Clock, Searches
from plpcf.bounds.knowledge import Knowledge
from plpcf.bounds.opaque import Opaque, OpaqueJoint
from plpcf.bounds.solvers.bracket import PRECISION
from plpcf.bounds.solvers.extremes import FLOORS
from plpcf.bounds.solvers.objectives import largest
from plpcf.bounds.unknowns.formulas import Formula, Operation, Value
from plpcf.bounds.unknowns.known import KnownTables
from plpcf.bounds.unknowns.ranges import range_of
from plpcf.bounds.unknowns.space import Candidate
from plpcf.bounds.unknowns.weighing import SymbolicMeasure
from plpcf.bounds.witness import witness
from plpcf.circuit.gates import Gate
from plpcf.circuit.lowering import lower
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import Unknown
from plpcf.grounding.reasoner import Worlds
from plpcf.measures.measure import Evidence, Expectation, Joint, Measure, Name, Semantics
from plpcf.questions.pipeline import Session
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import atoms_of

_FEW_CHOICES = 40  # A precise problem with more of them is worth the best engine, and its rounding.
_MEGABYTES_FOR_FORMULAS = 60  # Of a diagram. No solver could take the formula of a larger one.
_SHARE_FOR_WEIGHING = 0.3  # Of the time that is left.
_SHARE_FOR_SEARCHES = 0.85  # An analysis may ask for more figures afterwards.


class BoundedSemantics(Semantics):
    figure_type = Interval

    def __init__(self, session: Session) -> None:
        if session.options.engine not in ("auto", "bdd"):
            message = f"the engine {session.options.engine} cannot give bounds"
            raise Error(message, None, "leave the choice of engine to plpcf")
        self.session = session
        self.knowledge = Knowledge(session)
        self.begin()

    def measure(self, worlds: Worlds, evidence: Evidence) -> Measure:
        return BoundedMeasure(worlds, evidence, self)

    def begin(self) -> None:
        self.clock = Clock()

    def provenance(self) -> Provenance:
        return self.knowledge.provenance()


class BoundedMeasure(SymbolicMeasure):
    def __init__(self, worlds: Worlds, evidence: Evidence, semantics: BoundedSemantics) -> None:
        super().__init__(worlds, evidence, semantics.session.options)
        self._session = semantics.session
        self._knowledge = semantics.knowledge
        self._space = semantics.knowledge.space
        self._clock = semantics.clock
        self._conditions: list[Value] = []  # The probabilities that the figures need to be positive.
        self._shown: dict[Value, Interval] = {}
        self._opaque = Opaque(self.circuit, self._precise_weight)
        self._moved = self._moved_mechanisms()

    # From gates to formulas

    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: engines.Ring | None = None) -> list[Value]:
        problem = lower(Problem(self.circuit, evidence, gates), self.options.max_ground)
        total, *identified = [None] * (1 + len(gates)) if ring else self._knowledge.identified(problem)
        weights: dict[int, Value] = {at: weight for at, weight in enumerate(identified) if weight is not None}
        left = [at for at in range(len(gates)) if at not in weights]
        whole: Value = total or 0
        if left or total is None:
            rest = problem._replace(queries=[problem.queries[at] for at in left])
            weighed, *found = self._weigh_in_parts(rest, evidence, [gates[at] for at in left], ring)
            whole = total or weighed
            weights.update(zip(left, found, strict=True))
        return [whole, *(weights[at] for at in range(len(gates)))]

    def _weigh_in_parts(
        self, problem: Problem, evidence: list[Gate], gates: list[Gate], ring: engines.Ring | None
    ) -> list[Value]:
        """The problem is that of the evidence and the gates, lowered. Known tables make some of its parts precise."""
        # For a confidence interval, what the data settle must stay open to resampling.
        known = self._space.copy(freed=self._space.linear) if self.options.confidence else self._space
        totals: list[Value] = []
        weights: dict[int, Value] = {}
        for positions, part in KnownTables(problem, self._moved, known).problems():
            try:
                total, *found = self._weigh_part(part, ring)
            except LimitError:
                if ring:
                    raise
                total, *found = self._opaque.weights(evidence, [gates[at] for at in positions])
            totals.append(total)
            weights.update(zip(positions, found, strict=True))
        return [totals[-1], *(weights[at] for at in range(len(gates)))]

    def joint(self, sums: Sequence[Mapping[Gate, int]]) -> Joint:
        weighed = super().joint
        try:
            return weighed(sums)
        except LimitError:
            return OpaqueJoint(self._opaque, sums, lambda amounts: weighed([amounts]))

    def _weigh_part(self, problem: Problem, ring: engines.Ring | None) -> list[Value]:
        if _has_unknowns(problem):
            options = self.options._replace(max_memory=min(self.options.max_memory, _MEGABYTES_FOR_FORMULAS))
            with time_limit(self._clock.left() * _SHARE_FOR_WEIGHING):
                return engines.weigh(problem, options, ring or self.ring)
        if ring or len(problem.circuit.choices) < _FEW_CHOICES:
            return engines.weigh(problem, self.options, ring or self.ring)
        return list(map(Fraction, engines.weigh(problem, self._session.options._replace(fractions=False))))

    def _precise_weight(self, gate: Gate) -> Fraction | None:
        """A gate's probability, if known tables settle it and there is time."""
        try:
            with time_limit(self._clock.left() * _SHARE_FOR_WEIGHING):
                problem = lower(Problem(self.circuit, [], [gate]), self.options.max_ground)
                ((_, part),) = KnownTables(problem, self._moved, self._space).problems()
                if self.options.confidence or _has_unknowns(part):
                    return None
                weight = self._weigh_part(part, None)[1]
        except LimitError:
            return None
        return None if isinstance(weight, Formula) else Fraction(weight)

    def _moved_mechanisms(self) -> set[Struct]:
        """Those whose parents may differ between the worlds."""
        twin = self.worlds.twin

        def is_changed(variable: Struct) -> bool:
            return any(world.changes(atom) for world in twin.worlds.values() for atom in atoms_of(variable, twin.model))

        return {variable for variable, each in self._space.mechanisms.items() if any(map(is_changed, each.parents))}

    def is_possible(self, weight: Value) -> bool:
        if self._model_with(weight) is None:
            return False
        self._conditions.append(weight)
        return True

    def _model_with(self, weight: Value) -> Candidate | None:
        """A fitting model in which a probability is positive. Without couplings, the interior is one if any is."""
        space = self._space
        if not (inside := space.at({}, weight)):
            return None
        couplings = space.couplings_of(weight)
        noise = FLOORS[0] * min([inside, *map(space.size_of, couplings)])
        if not couplings or (space.at(space.base, weight) or 0) > noise:
            return space.base
        from plpcf.bounds.solvers.nonlinear import GlobalProgram

        seconds = max(self._clock.left() / 4, min(1, time_left() / 4))
        solved = GlobalProgram(space, [goal := -weight], couplings).minimise(goal, seconds)
        if solved.bound >= -PRECISION * range_of(space, weight).high:
            return None
        return {**space.base, **(solved.model or {})}

    def conditional(self, asked: Expectation, part: Value, whole: Value) -> Value:
        value = super().conditional(asked, part, whole)
        if isinstance(value, Operation) and value.divides and list(asked.amounts.values()) == [1]:
            (gate,) = asked.amounts
            failing = self.circuit.all([-gate, asked.given])
            value.complement = functools.cache(lambda: self.weigh(self.evidence, [failing])[1])
        return value

    def largest(self, values: Sequence[Value]) -> Value:
        return largest(values)

    # From formulas to intervals

    def exceeds(self, one: Value, other: Value) -> bool:
        above, below = self._shown.get(one), self._shown.get(other)
        if above and below and above.lower > below.upper + PRECISION:
            return True
        difference = one - other
        searches = self._searched({difference: "a difference of values"})
        least, most = searches.bounds(difference)
        return least > (PRECISION**2 if least == most else PRECISION / 100)

    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        names = {value: str(name) for name, value in values.items()}
        searches = self._searched(names)
        intervals = {value: self._with_witnesses(searches, value, name) for value, name in names.items()}
        self._shown |= intervals
        if self.options.confidence:
            sampled = {value: name for value, name in names.items() if self._knowledge.rests_on_data(value)}
            seconds = self._clock.left() * _SHARE_FOR_SEARCHES if self._clock.is_limited else math.inf
            found = confidences(self._knowledge, searches, sampled, self.options.confidence, seconds)
            intervals |= {value: intervals[value]._replace(confidence=each) for value, each in found.items()}
        return {name: intervals[value] for name, value in values.items()}

    def _searched(self, names: Mapping[Value, str]) -> Searches:
        searches = Searches(self._space, self.evidence_probability(), self._opaque.blocks | self._knowledge.loose)
        searches.run(names, self._clock.left() * _SHARE_FOR_SEARCHES)
        return searches

    def _with_witnesses(self, searches: Searches, value: Value, name: str) -> Interval:
        interval = searches.interval(value)
        if interval.kind != "sharp":
            return interval

        def writer(end: int, at: float) -> Witness | None:
            write = functools.partial(self._witness, searches, value, end, f"{name} is {at:.8g}", at)
            return write if searches.has_witness(value, end) else None

        return interval._replace(witnesses=(writer(0, interval.lower), writer(1, interval.upper)))

    def _witness(self, searches: Searches, value: Value, end: int, claim: str, at: float) -> str:
        """The call's other figures are in the same file, so their conditions should be possible too."""
        attained = searches.attained(value, end)
        space = attained.space
        model = attained.model or self._model_with(self.evidence_probability()) or {}

        def suits(each: Candidate) -> bool:
            reached = space.at(each, value)
            is_same = reached is not None and abs(reached - at) <= PRECISION
            return is_same and all(space.at(each, condition) for condition in self._conditions)

        chosen = next(filter(suits, (model, *space.nudged(model))), model)
        title = f"A precise model in which {claim}."
        if not attained.is_of_the_graph:
            title += " It merges hidden causes, which makes no difference to that figure."
        return witness(self._session.program, functools.partial(space.point, chosen), title)


def _has_unknowns(problem: Problem) -> bool:
    return any(type(weights[0]) is Unknown for weights in problem.circuit.choices)
