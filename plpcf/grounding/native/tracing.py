"""Which atoms each atom's proofs use. The circuit forgets that, so here each gate carries the answers behind it.

A gate only says here whether an atom is certain, possible or impossible. Uncertain atoms never rule one another out.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from plpcf.base.options import Options
from plpcf.circuit.gates import ALWAYS, NEVER, Gate, Kind
from plpcf.grounding.dependencies import dependencies
from plpcf.grounding.native.procedures import Procedure, Request, Row
from plpcf.grounding.native.tabling import Table, Tabler
from plpcf.grounding.native.values import Values
from plpcf.syntax.terms import Struct

_FAIR = (Fraction(1, 2), Fraction(1, 2))


class TracedAnswer(NamedTuple):
    procedure: Procedure
    inputs: Values
    outputs: Values


class Traced(int):
    """A gate, with the answers that it was made from."""

    answers: Sequence[TracedAnswer]

    def __neg__(self) -> Traced:
        return _traced(-int(self), self.answers) if abs(self) == ALWAYS else self


def _traced(gate: Gate, answers: Sequence[TracedAnswer]) -> Traced:
    traced = Traced(gate)
    traced.answers = answers
    return traced


def _answers_of(gates: Iterable[Gate]) -> list[TracedAnswer]:
    return [answer for gate in gates if type(gate) is Traced for answer in gate.answers]


class Tracer(Tabler):
    sees_every_call = True

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.combine = self._combine
        self._uses: dict[TracedAnswer, list[TracedAnswer]] = {}

    def network(self, rows: list[Row], hidden: Container[str]) -> dict[Struct, list[Struct]]:
        """The atoms behind the rows, each with its parents. It looks through the predicates with hidden names."""

        def atom_of(answer: TracedAnswer) -> Struct | None:
            is_shown = answer in self._uses and answer.procedure.pattern.atom.name not in hidden
            return self.atom(*answer) if is_shown else None

        return dependencies(_answers_of(gate for _, gate in rows), lambda answer: self._uses.get(answer, ()), atom_of)

    def _combine(self, kind: Kind, gates: Sequence[Gate]) -> Gate:
        return _traced(self.circuit.combine(kind, map(abs, gates)), _answers_of(gates))

    def deny(self, request: Request) -> Gate:
        return _traced(self._blurred(-int(self.assume(request))), [TracedAnswer(*request, ())])

    def collect(self, gather: Callable[..., list[Row]], request: Request, *arguments: object) -> list[Row]:
        def blurred(rows: list[Row]) -> list[Row]:
            found = gather([(outputs, self._blurred(gate)) for outputs, gate in rows], *arguments)
            used = _answers_of(gate for _, gate in rows)
            return [(outputs, _traced(self._blurred(gate), used)) for outputs, gate in found]

        return super().collect(blurred, request)

    def _blurred(self, gate: Gate) -> Gate:
        """The gate if it is constant, and otherwise a coin that has nothing to do with any other."""
        return int(gate) if abs(gate) == ALWAYS else self.circuit.leaf(self.circuit.choice(_FAIR), 0)

    def _stand_in(self, table: Table, outputs: Values, is_certain: bool) -> Gate:
        answer = TracedAnswer(table.procedure, table.inputs, outputs)
        return _traced(super()._stand_in(table, outputs, is_certain), [answer])

    def _definitions(self, table: Table) -> dict[Values, Gate]:
        return self.circuit.merged([(outputs, abs(gate)) for outputs, gate in table.proofs])

    def _finish(self, table: Table) -> None:
        super()._finish(table)
        self._label(table)

    def _finish_cycle(self, tables: list[Table]) -> None:
        super()._finish_cycle(tables)
        for table in tables:
            self._label(table)

    def _label(self, table: Table) -> None:
        """Note what each answer of a finished call uses, and let its gate stand for the answer itself."""
        procedure, inputs = table.procedure, table.inputs
        for outputs, gate in table.proofs:
            self._uses.setdefault(TracedAnswer(procedure, inputs, outputs), []).extend(_answers_of([gate]))

        def labelled(outputs: Values, gate: Gate) -> Gate:
            return gate if gate == NEVER else _traced(abs(gate), [TracedAnswer(procedure, inputs, outputs)])

        if procedure.is_closed:
            procedure.gates[inputs] = labelled((), procedure.gates[inputs])
        else:
            procedure.rows[inputs] = [(outputs, labelled(outputs, gate)) for outputs, gate in procedure.rows[inputs]]
