"""Each choice's posterior, and the derivative of the answer by its probabilities.

Both come from passes back through one compiled form (Darwiche 2003).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plpcf import engines
from plpcf.analyses.explain.names import Namer
from plpcf.analyses.explain.parts import Sensitivity
from plpcf.base.arrays import Floats
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import Origin
from plpcf.circuit.simplify import Problem
from plpcf.measures.derivatives import weight_slopes
from plpcf.measures.races import annotations_of
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Term
from plpcf.transform import Program
from plpcf.transform.annotations import parameters_in

_EXHAUSTIVE = 1e-6  # Heads that leave less than this were meant to sum to 1.
_ROUNDING = 1e-12
# A probability of 0 or 1 often makes a model tractable, and its derivative needs the model without that help.
_MOST_FREED = 12


class Influences(NamedTuple):
    choices: dict[str, Sensitivity]
    parameters: dict[str, float]
    clauses: dict[str, float]
    left_out: int  # Heads of probability 0 or 1, whose derivatives were not worked out.


class Differentiable:
    """One question, compiled so that it can be differentiated."""

    def __init__(self, problem: Problem, options: Options, written: Program, structural: Program) -> None:
        circuit = problem.circuit
        under = circuit.choices_under([*problem.evidence, *problem.queries])
        origins = {choice: origin for choice in sorted(under) if (origin := circuit.origins[choice])}
        self._priors = {choice: [*map(float, engines.fractions(circuit.choices[choice]))] for choice in origins}
        self._known_slopes: dict[tuple[Term, ...], Mapping[str, Floats]] = {}
        self._slopes = {choice: slopes for choice, origin in origins.items() if (slopes := self._slopes_of(origin))}

        namer = Namer(written, structural, list({name for slopes in self._slopes.values() for name in slopes}))
        self.heads = {choice: namer.heads(origins[choice], priors) for choice, priors in self._priors.items()}

        extreme = {choice for choice in origins if any(prior in (0, 1) for prior in self._priors[choice][:-1])}
        self._free = {choice for choice in self._slopes if self._leaves_zero(choice)}
        if len(extreme) <= _MOST_FREED:
            self._free |= extreme
        self.compiled = engines.compile(problem, options, self._free)
        self.evidence, *self._joints = self.compiled.weigh()

    @property
    def chances(self) -> list[engines.Element]:
        """The probability of each query given the evidence, which must be possible."""
        return [joint / self.evidence for joint in self._joints]

    def influences(self, factors: Sequence[float]) -> Influences:
        """`factors` are the derivatives of the answer by the `chances`."""
        with stage("differentiate"):
            evaluation = self.compiled.evaluate()
            posteriors = evaluation.posteriors()
            gradient = evaluation.gradient(of_probabilities=[[factor] for factor in factors])
        scale = sum(abs(factor) * float(chance) for factor, chance in zip(factors, self.chances, strict=True))
        choices, left_out = {}, 0
        parameters: dict[str, float] = defaultdict(float)
        clauses: dict[str, float] = defaultdict(float)
        incomplete = set()
        for choice, heads in self.heads.items():
            priors = self._priors[choice]
            after, slopes = posteriors[choice][:, 0].tolist(), gradient[choice][:, 0].tolist()
            noise = _ROUNDING * max(scale, *map(abs, slopes))
            for value, (atom, name, clause) in enumerate(heads):
                if priors[value] in (0, 1) and choice not in self._free:
                    left_out += 1
                    incomplete.add(clause)
                    continue
                influence = _cleaned(_influence(value, priors, slopes), noise)
                choices[name] = Sensitivity(atom, priors[value], min(after[value], 1.0), influence)
                if clause is not None:
                    clauses[clause] += influence
            for name, by_parameter in self._slopes.get(choice, {}).items():
                parameters[name] += _cleaned(float(by_parameter @ slopes), noise * abs(by_parameter).max())
        complete = {clause: influence for clause, influence in clauses.items() if clause not in incomplete}
        return Influences(choices, dict(parameters), complete, left_out)

    def _leaves_zero(self, choice: int) -> bool:
        """Whether a parameter can give weight to a value that has none."""
        impossible = [value for value, prior in enumerate(self._priors[choice]) if not prior]
        return any(abs(slopes[impossible]).sum() > _ROUNDING for slopes in self._slopes[choice].values())

    def _slopes_of(self, origin: Origin) -> Mapping[str, Floats]:
        """For each named parameter, the derivatives of a choice's weights."""
        if not parameters_in(*origin.clause.weights, *origin.binding):
            return {}
        annotations = annotations_of(origin)
        if annotations not in self._known_slopes:
            found = weight_slopes(annotations).items()
            self._known_slopes[annotations] = {key(name): own for name, own in found if not name.name.startswith("$")}
        return self._known_slopes[annotations]


def _influence(value: int, priors: Sequence[float], slopes: Sequence[float]) -> float:
    """What a head gains, the chance of no head loses. Where there is none, the other heads lose it in proportion."""
    others = [other for other in range(len(priors)) if other != value]
    rest = sum(priors[other] for other in others)
    if priors[-1] > _EXHAUSTIVE or not rest:
        return slopes[value] - slopes[-1]
    return slopes[value] - sum(priors[other] * slopes[other] for other in others) / rest


def _cleaned(derivative: float, noise: float) -> float:
    return derivative if abs(derivative) > noise else 0.0
