"""The form that a decision diagram leaves behind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from plpcf.circuit.gates import Circuit
from plpcf.engines.branching import Branching
from plpcf.engines.forms import Form
from plpcf.engines.rings import Element, Ring

if TYPE_CHECKING:
    from plpcf.engines.arrays.numeric import ArrayForm


class Rooted(Form):
    """A branching program over a circuit's choices, with a root for the evidence and then one for each query."""

    def __init__(self, circuit: Circuit, program: Branching, roots: Sequence[int]) -> None:
        self._choices, self._program, self._roots = circuit.choices, program, roots

    def weigh(self, ring: Ring) -> list[Element]:
        weights = self._program.weigh(lambda choice: ring(self._choices[choice]))
        return [weights[root] for root in self._roots]

    def on_arrays(self) -> ArrayForm:
        from plpcf.engines.arrays.sums import RootedSums

        return RootedSums(self._program, self._roots, self._choices)
