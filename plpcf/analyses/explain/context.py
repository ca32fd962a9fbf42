"""What is true in one context, in which every choice has a value."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from plpcf.base.errors import Span
from plpcf.circuit.gates import ALWAYS, LEAF, NEVER, Circuit, Gate
from plpcf.grounding.worlds import Worlds
from plpcf.syntax.goals import free_variables
from plpcf.syntax.terms import Goal, Struct, Term, is_ground
from plpcf.syntax.unify import Bindings


class Context:
    """A choice that `values` leaves out has its likeliest value."""

    def __init__(self, worlds: Worlds, values: Mapping[int, int], span: Span) -> None:
        self.twin = worlds.twin
        self._worlds, self._values, self._span = worlds, values, span
        self._constants = {ALWAYS: ALWAYS, NEVER: NEVER}  # What each gate comes to.
        self._scratch = Circuit()

    def solutions(self, goal: Term) -> Iterator[Bindings]:
        """The values of a goal's variables for which it holds."""
        free = free_variables(goal)
        for answer, gate in self._worlds.solve(Goal(goal, self._span), Struct("answer", tuple(free))):
            assert type(answer) is Struct
            if self._is_true(gate):
                yield {variable: value for variable, value in zip(free, answer.args, strict=True) if is_ground(value)}

    def holds(self, goal: Term) -> bool:
        return any(self._is_true(gate) for _, gate in self._worlds.solve(Goal(goal, self._span), Struct("answer")))

    def _is_true(self, gate: Gate) -> bool:
        """With constants for inputs, a circuit folds every gate, count and cycle to a constant."""
        circuit, constants = self._worlds.circuit, self._constants
        pending = [abs(gate)]
        while pending:
            node = pending.pop()
            if node in constants:
                continue
            kind, inputs = circuit.nodes[node]
            if kind == LEAF:
                choice, value = inputs
                folded = {node: ALWAYS if self._value(choice) == value else NEVER}
            else:
                component = circuit.cycles.get(node, (node,))
                read = (abs(each) for member in component for each in circuit.nodes[member].inputs)
                if missing := [each for each in read if each not in constants and each not in component]:
                    pending += [node, *missing]
                    continue
                folded = self._scratch.copy(circuit, component, constants)
            for member, constant in folded.items():
                constants[member], constants[-member] = constant, -constant
        return constants[gate] == ALWAYS

    def _value(self, choice: int) -> int:
        weights = self._worlds.circuit.choices[choice]
        return self._values[choice] if choice in self._values else weights.index(max(weights))
