"""A problem that has been compiled once, and can be asked many things."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from plpcf.base.errors import LimitError
from plpcf.base.options import Options
from plpcf.circuit.simplify import Problem
from plpcf.engines.forms import Form, TooLarge
from plpcf.engines.rings import Element, Ring, decimals, numbers

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from plpcf.engines.arrays.evaluation import Evaluation, Evaluator


class Compiled:
    """Choices and values have the numbers that they have in the problem's circuit, whatever was simplified away."""

    def __init__(self, problem: Problem, form: Form, options: Options) -> None:
        self.problem = problem
        self._form, self._options = form, options

    def __reduce__(self) -> tuple[type[Compiled], tuple[Problem, Form, Options]]:
        """A copy lays out its arrays again, since the evaluator knows weights by their addresses."""
        return Compiled, (self.problem, self._form, self._options)

    @cached_property
    def choices(self) -> list[int]:
        """Those under the evidence and the queries. Any other is independent of them."""
        circuit, evidence, queries = self.problem
        return sorted(circuit.choices_under([*evidence, *queries]))

    @property
    def size(self) -> int:
        """How many numbers `evaluate` works out for each member of a batch."""
        return self._evaluator.form.size

    def weigh(self, ring: Ring | None = None) -> list[Element]:
        """The weight of the evidence, then that of each query together with the evidence."""
        try:
            return as_numbers(self._form.weigh(ring or numbers(self._options)), self._options)
        except TooLarge as reason:
            raise LimitError.passed(str(reason), "max_memory") from None

    def evaluate(self, weights: Mapping[int, ArrayLike] | None = None) -> Evaluation:
        """The results for a batch of other weights, with the shape (values, batch) or (values, 1) for each choice.

        A choice's weights need not sum to 1, but must not all be 0. A choice that is left out keeps its own.
        """
        import numpy as np

        from plpcf.engines.arrays.evaluation import Evaluation

        sizes = self.problem.circuit.choices
        given = {
            choice: np.asarray(own, float).reshape(len(sizes[choice]), -1) for choice, own in (weights or {}).items()
        }
        return Evaluation(self._evaluator, given)

    def sample(self, count: int, rng: np.random.Generator) -> dict[int, np.ndarray]:
        """The value of each choice in `count` independent draws given the evidence, which must be possible."""
        return self._evaluator.sample(count, rng)

    def likeliest(self, query: int | None = None) -> dict[int, int]:
        """The value of each choice in a likeliest context in which the evidence holds, and this query if any."""
        priors = self.problem.circuit.choices
        modes = {choice: _mode(decimals(priors[choice])) for choice in self.choices}
        return modes | self._form.likeliest(decimals, query)

    @cached_property
    def _evaluator(self) -> Evaluator:
        from plpcf.engines.arrays.evaluation import Evaluator

        priors = self.problem.circuit.choices
        return Evaluator(self._form.on_arrays(), {choice: priors[choice] for choice in self.choices})


def _mode(weights: list[Element]) -> int:
    return weights.index(max(weights))


def as_numbers(weights: list[Element], options: Options) -> list[Element]:
    """A form gives a plain 0 or 1 where no choice matters. Here that becomes the kind of number that is in use."""
    (zero,) = numbers(options)((Fraction(0),))
    return [zero + weight for weight in weights]
