"""Reading a decision diagram into a branching program, one choice at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from plpcf.circuit.gates import Circuit
from plpcf.circuit.simplify import Outcomes
from plpcf.engines.bdd.diagram import Diagram, Function
from plpcf.engines.branching import ONE, ZERO, Branching, Layer
from plpcf.engines.forms import BranchingForm, TooLarge

_CHUNK = 2000  # Nodes between two beats.
_NODES_PER_READ_NODE = 5  # A node takes this many times the memory once Python has read it.
_ALWAYS_READ = 10**6


def form_of(
    diagram: Diagram, functions: Sequence[Function], original: Circuit | None = None, sources: Sequence[Outcomes] = ()
) -> BranchingForm:
    """The form whose weights are the probabilities of some functions.

    If the diagram is of a simplified circuit, `sources` say what its choices are in the `original`.
    """
    reader = _Reader(diagram, Branching(sources or _own_values(diagram)))
    roots = reader.number(functions)
    return BranchingForm(original or diagram.circuit, reader.finish(), roots)


def _own_values(diagram: Diagram) -> dict[int, Outcomes]:
    choices = diagram.circuit.choices
    return {choice: Outcomes(choice, tuple(range(len(choices[choice])))) for choice in diagram.bits}


class _Reader:
    def __init__(self, diagram: Diagram, program: Branching) -> None:
        self._diagram, self._program = diagram, program
        self._never = diagram.manager.false()
        self._numbers = {self._never: ZERO, ~self._never: ONE}
        self._waiting: dict[int, list[tuple[Function, int]]] = defaultdict(list)

    def number(self, functions: Iterable[Function]) -> list[int]:
        """A node for each function. One that is new waits for its choice's turn."""
        numbers, waiting, choice_at = self._numbers, self._waiting, self._diagram.choice_at
        found, unused = [], len(numbers)
        for function in functions:
            node = numbers.setdefault(function, unused)
            if node == unused:
                waiting[choice_at[function.node_var()]].append((function, node))  # type: ignore[index]
                unused += 1
            found.append(node)
        return found

    def finish(self) -> Branching:
        """Read all that lies below the numbered functions, from the top down."""
        diagram, program = self._diagram, self._program
        limit = max(diagram.max_nodes // _NODES_PER_READ_NODE, min(diagram.max_nodes, _ALWAYS_READ))
        for choice in diagram.bits:
            waiting = self._waiting.pop(choice, [])
            for start in range(0, len(waiting), _CHUNK):
                diagram.beat()
                program.layers.append(self._layer(choice, waiting[start : start + _CHUNK]))
                if len(self._numbers) > limit:
                    raise TooLarge(f"the answer's decision diagram has more than {limit:,} nodes")
        program.layers.reverse()
        program.size = len(self._numbers)
        return program

    def _layer(self, choice: int, waiting: list[tuple[Function, int]]) -> Layer:
        children: list[Function] = []
        if len(self._diagram.circuit.choices[choice]) == 2:
            counts = [2] * len(waiting)
            labels = [*reversed(self._program.label_values(choice))] * len(waiting)
            for function, _ in waiting:
                children += function.cofactors()  # type: ignore[arg-type]
        else:
            runs: list[range] = []
            counts = [self._branch(function, choice, runs, children) for function, _ in waiting]
            distinct = dict.fromkeys(runs)
            label_of = dict(zip(distinct, self._program.label_runs(choice, distinct), strict=True))
            labels = [label_of[run] for run in runs]
        known = len(self._numbers)
        numbers = self.number(children)
        return Layer([node for _, node in waiting], counts, labels, numbers, spent=range(known, len(self._numbers)))

    def _branch(self, root: Function, choice: int, runs: list[range], children: list[Function]) -> int:
        """Add each run of a choice's values, and where it leads once all the choice's bits are read. Counts them."""
        bits, size = self._diagram.bits[choice], len(self._diagram.circuit.choices[choice])
        known, stop = len(runs), bits.stop
        pending = [(root, bits.start, 0)]
        while pending:
            function, bit, low = pending.pop()
            if bit < stop and (level := function.node_var()) is not None and level < stop:
                one, zero = function.cofactors() if level == bit else (function, function)  # type: ignore[misc]
                pending.append((zero, bit + 1, low))
                if (middle := low + (1 << (stop - bit - 1))) < size:
                    pending.append((one, bit + 1, middle))
            elif function != self._never:
                runs.append(range(low, low + (1 << (stop - bit))))
                children.append(function)
        return len(runs) - known
