"""Forms that have the same evidence and one query each, as one form."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plpcf.engines.arrays.numeric import Array, ArrayForm, Pass, Precision, Weights, gathered


class Stacked(ArrayForm):
    def __init__(self, forms: Sequence[ArrayForm]) -> None:
        self._forms = forms
        self.size = sum(form.size for form in forms)

    def forward(self, weights: Weights, precision: Precision) -> Pass:
        passes = [form.forward(weights, precision) for form in self._forms]
        evidence, joints, wholes = np.stack(np.broadcast_arrays(*(each.outputs for each in passes)), axis=1)

        def backward(by_outputs: Array) -> dict[int, Array]:
            by_evidence = np.zeros_like(evidence)
            by_evidence[0] = by_outputs[0]
            by_parts = np.stack([by_evidence, *np.split(by_outputs[1:], 2)], axis=1)
            found: dict[int, Array] = {}
            for each, by_part in zip(passes, by_parts, strict=True):
                for choice, slope in each.backward(gathered(by_part, each.outputs.shape[1])).items():
                    found[choice] = found.get(choice, 0) + slope
            return found

        return Pass(np.concatenate((evidence[:1], joints, wholes)), passes[0].exponent, backward)

    def sample(self, weights: Weights, precision: Precision, count: int, rng: np.random.Generator) -> dict[int, Array]:
        return self._forms[0].sample(weights, precision, count, rng)
