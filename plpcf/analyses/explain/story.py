"""The likeliest context in which the evidence and the goal hold: the goal's proof, and how the worlds differ in it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from plpcf import engines
from plpcf.analyses.explain.context import Context
from plpcf.analyses.explain.influence import Differentiable
from plpcf.analyses.explain.parts import Difference, ProofStep, Story
from plpcf.analyses.explain.proofs import Prover, Reason
from plpcf.base.errors import Error, OutOfTime
from plpcf.base.figures import plain
from plpcf.base.graphs import reachable
from plpcf.base.progress import stage
from plpcf.measures.measure import Measure
from plpcf.syntax.goals import atoms
from plpcf.syntax.terms import Goal, Struct, Term, is_ground
from plpcf.transform import Intervention

_MAX_COMPARED = 2000


def likeliest_story(
    measure: Measure, goal: Goal, interventions: Sequence[Intervention], question: Differentiable
) -> Story:
    """The goal is the question's one query, and must be possible."""
    values = question.compiled.likeliest(query=0)
    with stage("prove"):
        narrator = _Narrator(Context(measure.worlds, values, goal.span), goal, interventions)
        steps, differences = narrator.steps(), narrator.differences()

    ring = engines.numbers(measure.options)
    taken = []
    is_chosen: dict[str, bool] = {}
    odds = {}  # Of each surprising value, against its choice's likeliest.
    for choice, heads in question.heads.items():
        weights, value = ring(measure.circuit.choices[choice]), values[choice]
        taken.append(weights[value])
        is_chosen |= {head.name: number == value for number, head in enumerate(heads)}
        if weights[value] < (best := max(weights)):
            # Where no head is taken, the surprise is that the likeliest one is not.
            surprise = heads[value if value < len(heads) else weights.index(best)]
            odds[surprise.name] = weights[value] / best
    whole = question.evidence * question.chances[0]
    probability = plain(min(math.prod(taken), whole) / whole)
    return Story(probability, is_chosen, sorted(odds, key=odds.__getitem__), narrator.literals, steps, differences)


class _Narrator:
    def __init__(self, context: Context, goal: Goal, interventions: Sequence[Intervention]) -> None:
        self._context, self._prover = context, Prover(context)
        self._model = context.twin.model
        self._interventions = interventions
        self.literals = self._prover.literals(*goal)
        self._proof = self._prover.proof(self.literals)

    def steps(self) -> list[ProofStep]:
        return [_step(atom, reason) for atom, reason in self._proof.items()]

    def differences(self) -> list[Difference]:
        """The targets that the story changes, and the atoms by which these changes reach the proof, causes first."""
        read = [*self.literals, *(literal for reason in self._proof.values() for literal in reason.literals)]
        targets = [each.target.within(each.world) for each in self._interventions]
        found: list[Difference] = []

        def visit(atom: Struct) -> list[Struct]:
            """An atom that differs has a proof in one world, and what that reads is where to look next."""
            if len(found) >= _MAX_COMPARED or (difference := self._compared(atom)) is None:
                return []
            found.append(difference)
            if difference.is_target:
                return []
            reason = self._prover.reason(atom if difference.what_if else atom.within(0))
            return self._supposed(self._model.within(literal, atom.world) for literal in reason.literals)

        reachable(self._supposed([*read, *targets]), visit)
        found.reverse()
        return sorted(found, key=lambda difference: not difference.is_target)

    def _supposed(self, literals: Iterable[Term]) -> list[Struct]:
        """The user's own ground atoms in what-if worlds."""
        found = atoms(literals, self._model.definitions)
        return [atom for atom in found if atom.world and is_ground(atom) and atom.name not in self._model.generated]

    def _compared(self, atom: Struct) -> Difference | None:
        try:
            actual = atom.signature in self._model.definitions and self._context.holds(atom.within(0))
            if actual == self._context.holds(atom):
                return None
        except OutOfTime:
            raise
        except Error:  # The question may not need this atom, and then need not define it.
            return None
        return Difference(atom, what_if=not actual, is_target=self._prover.intervention_on(atom) is not None)


def _step(atom: Struct, reason: Reason) -> ProofStep:
    probability = None if reason.probability is None else float(reason.probability)
    return ProofStep(atom, reason.kind, reason.literals, probability, reason.span)
