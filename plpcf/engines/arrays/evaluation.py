"""Evaluating a form on a batch of weights, and differentiating what comes out."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from plpcf.base.machine import SMALLEST_FLOAT
from plpcf.base.progress import check_time
from plpcf.circuit.weights import Weight
from plpcf.engines.arrays.numeric import (
    UNDECIDED,
    Array,
    ArrayForm,
    Lottery,
    Pass,
    Precision,
    Result,
    Weights,
    carefully,
    gathered,
    logarithm,
    narrowed,
    ratio,
    widened,
)
from plpcf.engines.rings import decimals

_NUMBERS_AT_ONCE = 2 * 10**7
_WIDEST = 2048  # A wider array saves no calls worth saving, and falls out of the processor's cache.
_NUMBERS_KEPT = 4 * 10**7  # Past this, a pass back computes its pass forward again.
_ROUNDING = 1e-13


class Evaluator:
    """A form with the model's own weights, for those of its choices that a caller leaves out."""

    def __init__(self, form: ArrayForm, priors: Mapping[int, tuple[Weight, ...]]) -> None:
        self.form = form
        self._priors = priors
        self._converted: dict[Precision, dict[int, Array]] = {}

    def weights(self, given: Weights, precision: Precision) -> dict[int, Array]:
        """The weights of all the choices."""
        own = {choice: self._prior(choice, precision) for choice in self._priors if choice not in given}
        return own | {choice: widened(weights, precision) for choice, weights in given.items()}

    def _prior(self, choice: int, precision: Precision) -> Array:
        # Many choices share one tuple, and its identity is much quicker to look up than its fractions.
        converted, weights = self._converted.setdefault(precision, {}), self._priors[choice]
        if id(weights) not in converted:
            exact = decimals(weights)
            if precision is not object and any(0 < weight < SMALLEST_FLOAT for weight in exact):
                raise FloatingPointError
            converted[id(weights)] = np.array(exact, precision)[:, np.newaxis]
        return converted[id(weights)]

    def sample(self, count: int, rng: np.random.Generator) -> dict[int, Array]:
        """Values for all the choices."""

        def job(precision: Precision) -> dict[int, Array]:
            weights = self.weights({}, precision)
            return _completed(self.form.sample(weights, precision, count, rng), weights, count, rng)

        return carefully(job)


def _completed(decided: dict[int, Array], weights: Weights, count: int, rng: np.random.Generator) -> dict[int, Array]:
    """Where the evidence does not depend on a choice, its own weights decide."""
    if not weights:
        return {}
    values = np.full((len(weights), count), UNDECIDED, np.int32)
    for row, choice in enumerate(weights):
        if choice in decided:
            values[row] = decided[choice]
    sizes = np.array([len(own) for own in weights.values()])
    lottery = Lottery(np.concatenate(list(weights.values()))[:, 0], sizes, rng)
    rows, columns = np.nonzero(values == UNDECIDED)
    values[rows, columns] = lottery.pick(rows) - lottery.starts[rows]
    return dict(zip(weights, values, strict=True))


class Evaluation:
    """A form's results for each member of a batch of weights.

    `log_evidence` has the shape (batch,), and `probabilities`, which are given the evidence, (queries, batch). Where
    the evidence is impossible they are -inf and nan, and add nothing to a gradient.
    """

    def __init__(self, evaluator: Evaluator, given: Weights) -> None:
        self._evaluator, self._given = evaluator, given
        self._batch = max((weights.shape[1] for weights in given.values()), default=1)
        width = max(1, min(_WIDEST, _NUMBERS_AT_ONCE // evaluator.form.size))
        self._spans = [slice(start, min(start + width, self._batch)) for start in range(0, self._batch, width)]
        self._kept: dict[int, _Slice] = {}
        results = [self._on(span, lambda part, _: part.results()) for span in self._spans]
        self.log_evidence: Array = np.concatenate([each.log_evidence for each in results])
        self.probabilities: Array = np.concatenate([each.probabilities for each in results], axis=1)

    def gradient(self, of_log_evidence: ArrayLike = 0, of_probabilities: ArrayLike = 0) -> dict[int, Array]:
        """The derivative, by each weight alone, of the sum of the results times these factors.

        Each array has the shape of its choice's weights. For a weight of 0 it holds only if the choice is free.
        """
        factors = _Results(
            np.broadcast_to(np.asarray(of_log_evidence, float), self.log_evidence.shape),
            np.broadcast_to(np.asarray(of_probabilities, float), self.probabilities.shape),
        )
        return self._joined(lambda part, span: part.gradient(factors.within(span)))

    def posteriors(self) -> dict[int, Array]:
        """The probability of each value of each choice given the evidence, with the shape (values, batch)."""
        return self._joined(lambda part, span: part.posteriors(), is_each_apart=True)

    def _joined(
        self, job: Callable[[_Slice, slice], dict[int, Array]], is_each_apart: bool = False
    ) -> dict[int, Array]:
        parts = [self._on(span, job) for span in self._spans]
        if len(parts) == 1:
            return parts[0]

        def join(choice: int) -> Array:
            pieces = [part[choice] for part in parts]
            varies = is_each_apart or (choice in self._given and self._given[choice].shape[1] > 1)
            return np.concatenate(pieces, axis=1) if varies else np.sum(pieces, axis=0)

        return {choice: join(choice) for choice in parts[0]}

    def _on(self, span: slice, job: Callable[[_Slice, slice], Result]) -> Result:
        def attempt(precision: Precision) -> Result:
            check_time()
            part = self._kept.get(span.start)
            if part is None or part.precision is not precision:
                given = {choice: own[:, span] if own.shape[1] > 1 else own for choice, own in self._given.items()}
                part = _Slice(self._evaluator.form, self._evaluator.weights(given, precision), set(given), precision)
            result = job(part, span)
            if span.stop * self._evaluator.form.size <= _NUMBERS_KEPT:
                self._kept[span.start] = part
            return result

        return carefully(attempt)


class _Results(NamedTuple):
    log_evidence: Array
    probabilities: Array

    def within(self, span: slice) -> _Results:
        return _Results(self.log_evidence[span], self.probabilities[:, span])


class _Stack(NamedTuple):
    """Choices whose weights have one shape. A call to NumPy for each choice would cost more than the arithmetic."""

    choices: list[int]
    shares: Array  # (choices, values, batch)
    sums: Array | None  # What the given weights were divided by. The model's own need no division.


def _stacks(weights: Weights, given: set[int]) -> list[_Stack]:
    alike = defaultdict(list)
    for choice, own in weights.items():
        alike[choice in given, own.shape].append(choice)
    stacks = []
    for (is_given, _), choices in alike.items():
        stacked = np.array([weights[choice] for choice in choices])
        sums = stacked.sum(axis=1, keepdims=True) if is_given else None
        stacks.append(_Stack(choices, stacked if sums is None else stacked / sums, sums))
    return stacks


class _Slice:
    """Some members of a batch, in one precision. The form sees each choice's weights divided by their sum."""

    def __init__(self, form: ArrayForm, weights: Weights, given: set[int], precision: Precision) -> None:
        self.precision = precision
        self._form = form
        self._width = max((weights[choice].shape[1] for choice in given), default=1)
        self._stacks = _stacks(weights, given)
        self._shares = self._by_choice([stack.shares for stack in self._stacks])
        self._pass: Pass = form.forward(self._shares, precision)
        outputs = np.broadcast_to(self._pass.outputs, (len(self._pass.outputs), self._width))
        self._evidence = outputs[0]
        self._joints, self._wholes = np.split(outputs[1:], 2)

    def results(self) -> _Results:
        log_evidence = logarithm(self._evidence) + self._pass.exponent * math.log(2)
        for _, _, sums in self._stacks:
            if sums is not None:
                log_evidence += logarithm(sums.ravel()).reshape(len(sums), -1).sum(axis=0)
        probabilities = narrowed(ratio(self._joints, self._wholes))
        return _Results(log_evidence, np.where(self._evidence > 0, probabilities, np.nan))

    def gradient(self, factors: _Results) -> dict[int, Array]:
        pairs = zip(self._by_shares(factors), self._stacks, strict=True)
        return self._by_choice([narrowed(slopes if sums is None else slopes / sums) for slopes, (*_, sums) in pairs])

    def posteriors(self) -> dict[int, Array]:
        if any(shares.shape[1] < self._width for shares in self._shares.values()):
            apart = {choice: np.broadcast_to(own, (len(own), self._width)) for choice, own in self._shares.items()}
            return _Slice(self._form, apart, set(apart), self.precision).posteriors()
        slopes = self._by_shares(_Results(np.ones(self._width), np.zeros(self._joints.shape)))
        pairs = zip(slopes, self._stacks, strict=True)
        return self._by_choice([narrowed(slope * stack.shares) for slope, stack in pairs])

    def _by_choice(self, arrays: list[Array]) -> dict[int, Array]:
        """From one array for each stack."""
        found: dict[int, Array] = {}
        for stack, array in zip(self._stacks, arrays, strict=True):
            found.update(zip(stack.choices, array, strict=True))
        return found

    def _by_shares(self, factors: _Results) -> list[Array]:
        of_log = np.where(self._evidence > 0, widened(factors.log_evidence, self.precision), 0)
        by_joints = ratio(widened(factors.probabilities, self.precision), self._wholes)
        by_wholes = -by_joints * ratio(self._joints, self._wholes)
        by_outputs = np.concatenate(([ratio(of_log, self._evidence)], by_joints, by_wholes))
        found = self._pass.backward(gathered(by_outputs, self._pass.outputs.shape[1]))

        # The form skips a choice in some contexts, where each of its values has the same derivative. Scaling a choice's
        # weights scales the evidence and leaves the probabilities, so Euler's theorem gives what is missing.
        expected = {1: gathered(of_log, 1), self._width: of_log}
        noise = {width: abs(narrowed(each)) * _ROUNDING for width, each in expected.items()}
        slopes = []
        for choices, shares, _ in self._stacks:
            nothing, width = np.zeros_like(shares[0]), shares.shape[2]
            slope = np.array([found.get(choice, nothing) for choice in choices])
            skipped = expected[width] - (slope * shares).sum(axis=1, keepdims=True)
            skipped[abs(skipped) < noise[width]] = 0
            slopes.append(slope + skipped)
        return slopes
