"""What an engine makes of a problem, and how it gives up."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from plpcf.circuit.gates import Circuit, Gate
from plpcf.engines.branching import Branching, Viterbi, require_possible
from plpcf.engines.rings import Element, Ring

if TYPE_CHECKING:
    from plpcf.engines.arrays.numeric import ArrayForm

Report: TypeAlias = Callable[[str], None]  # Takes a remark on the size of the work.


class TooLarge(Exception):
    """An engine's budget has run out. The message says what was too large."""


class Form(ABC):
    """The weights of a problem as sums and products of the weights of its choices."""

    @abstractmethod
    def weigh(self, ring: Ring) -> list[Element]:
        """The weight of the evidence, then that of each query together with the evidence."""

    def likeliest(self, ring: Ring, query: int | None) -> dict[int, int]:
        """The values in a likeliest context in which the evidence holds, and the query with this number if any.

        A choice that is left out has its own likeliest value.
        """
        raise NotImplementedError

    def on_arrays(self) -> ArrayForm:
        """The same sums and products, laid out for NumPy."""
        raise NotImplementedError


class Trial(NamedTuple):
    """One try of an engine, which may raise `TooLarge`."""

    engine: str
    run: Callable[[Report], Form]


class Weighed(Form):
    """All that is kept where only the weights in one ring are wanted."""

    def __init__(self, weights: list[Element]) -> None:
        self._weights = weights

    def weigh(self, ring: Ring) -> list[Element]:
        return self._weights


class BranchingForm(Form):
    """A branching program over a circuit's choices, with a root for the evidence and then one for each query."""

    def __init__(self, circuit: Circuit, program: Branching, roots: Sequence[int]) -> None:
        self._choices, self._program, self._roots = circuit.choices, program, roots
        self.nodes = program.size

    def weigh(self, ring: Ring) -> list[Element]:
        weights = self._program.weigh(lambda choice: ring(self._choices[choice]))
        return [weights[root] for root in self._roots]

    def likeliest(self, ring: Ring, query: int | None) -> dict[int, int]:
        root = self._roots[0 if query is None else 1 + query]
        best = Viterbi(self._program, lambda choice: ring(self._choices[choice]))
        require_possible(best.weights[root] > 0)
        return best.values(root)

    def on_arrays(self) -> ArrayForm:
        from plpcf.engines.arrays.sums import BranchingArrays

        return BranchingArrays(self._program, self._roots, self._choices)


class FormPerQuery(Form):
    """Forms with the same evidence and one query each. A query alone needs only its ancestors and the evidence's."""

    def __init__(self, forms: Mapping[Gate, Form], queries: Sequence[Gate]) -> None:
        self._forms, self._queries = forms, queries

    def weigh(self, ring: Ring) -> list[Element]:
        found = {query: form.weigh(ring) for query, form in self._forms.items()}
        return [found[self._queries[0]][0], *(found[query][1] for query in self._queries)]

    def likeliest(self, ring: Ring, query: int | None) -> dict[int, int]:
        if query is None:
            return self._forms[self._queries[0]].likeliest(ring, None)
        return self._forms[self._queries[query]].likeliest(ring, 0)

    def on_arrays(self) -> ArrayForm:
        from plpcf.engines.arrays.stacked import Stacked

        forms = {query: form.on_arrays() for query, form in self._forms.items()}
        return Stacked([forms[query] for query in self._queries])
