"""A problem that is compiled once, and weighed for whole arrays of its parameters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from plpcf import engines
from plpcf.base.arrays import Floats
from plpcf.base.errors import Error, Span
from plpcf.base.options import ARRAY_ENGINES, Options
from plpcf.circuit.gates import Circuit, Gate
from plpcf.circuit.simplify import Problem
from plpcf.measures.derivatives import Calculator
from plpcf.measures.races import annotations_of
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct, Term
from plpcf.transform.annotations import parameters_in

_ROUNDING = 1e-6  # Enough for a classifier's outputs in single precision.


class Site(NamedTuple):
    """Ground annotations that hold parameters, with the choices that have them."""

    annotations: tuple[Term, ...]
    span: Span
    choices: list[int]


def sites_under(circuit: Circuit, gates: Iterable[Gate]) -> list[Site]:
    found: dict[tuple[Term, ...], Site] = {}
    for choice in circuit.choices_under(gates):
        if origin := circuit.origins[choice]:
            annotations = annotations_of(origin)
            found.setdefault(annotations, Site(annotations, origin.clause.span, [])).choices.append(choice)
    return [site for site in found.values() if parameters_in(*site.annotations)]


def checked_weights(calculator: Calculator, annotations: Sequence[Term], span: Span, size: int) -> Floats:
    """With the shape (values, size)."""
    weights = np.array([np.broadcast_to(weight.value, size) for weight in calculator.weights(annotations)])
    is_valid = (weights >= -_ROUNDING).all(axis=0)
    if not is_valid.all():
        heads = weights[:-1, np.argmin(is_valid)]
        names = ", ".join(key(name) for name in parameters_in(*annotations) if not name.name.startswith("$"))
        shown = ", ".join(f"{weight:.8g}" for weight in heads)
        fault = "is not between 0 and 1" if len(heads) == 1 else "are not each at least 0, with a sum of at most 1"
        subject = "the probability" if len(heads) == 1 else "the probabilities"
        raise Error(f"{subject} {shown} {fault}", span, f"that comes from the values of {names}" if names else "")
    return np.maximum(weights, 0)


def for_arrays(options: Options) -> Options:
    return options if options.engine in ARRAY_ENGINES else options._replace(engine="auto")


class Reweighable:
    def __init__(self, problem: Problem, options: Options) -> None:
        self.sites = sites_under(problem.circuit, [*problem.evidence, *problem.queries])
        free = {choice for site in self.sites for choice in site.choices}
        self.compiled = engines.compile(problem, for_arrays(options), free)


class Reweighing:
    """The results for `size` settings of the parameters. Where the evidence is impossible they are -inf and nan."""

    def __init__(self, problem: Reweighable, calculator: Calculator, size: int) -> None:
        self._calculator = calculator
        self._sites = [site for site in problem.sites if calculator.varies(*site.annotations)]
        weights: dict[int, Floats] = {}
        for site in self._sites:
            own = checked_weights(calculator, site.annotations, site.span, size)
            weights |= dict.fromkeys(site.choices, own / own.sum(axis=0))
        self._evaluation = problem.compiled.evaluate(weights)
        self.log_evidence: Floats = np.broadcast_to(self._evaluation.log_evidence, size)
        self.probabilities: Floats = np.broadcast_to(
            self._evaluation.probabilities, (len(problem.compiled.problem.queries), size)
        )

    def gradient(self, of_probabilities: Floats) -> dict[Struct, Floats]:
        """The derivative by each parameter of the probabilities' sum, each times its factor."""
        found: dict[Struct, Floats] = defaultdict(lambda: np.zeros(self.log_evidence.shape))
        by_choice = self._evaluation.gradient(of_probabilities=of_probabilities) if self._sites else {}
        for site in self._sites:
            by_weight = np.sum([by_choice[choice] for choice in site.choices], axis=0)
            for value, weight in enumerate(self._calculator.weights(site.annotations)):
                for name, slope in weight.slopes.items():
                    found[name] += by_weight[value] * slope
        return found
