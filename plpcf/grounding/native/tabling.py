"""Running each call once, with no recursion in Python.

A rule is a generator that yields each call whose answers it lacks. Calls that need one another are finished together,
by SLG resolution (Chen and Warren 1996): a rule that meets an unfinished call goes on with the answers so far, and is
resumed for each later one. Until then a pending gate stands in for each uncertain answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Protocol

from plpcf.base.errors import Error, Span
from plpcf.base.options import Options
from plpcf.circuit.cycles import Cycles
from plpcf.circuit.gates import ALWAYS, ANY, NEVER, Circuit, Gate, Kind
from plpcf.grounding.budget import STEP, Budget
from plpcf.grounding.native.procedures import AUXILIARY, Procedure, Request, Row, Unsupported, Wanted
from plpcf.grounding.native.values import Store, Values
from plpcf.syntax.terms import Struct
from plpcf.syntax.unify import instance

_STEPS_PER_GROWTH = 10
_OWN_SOLUTIONS = "this goal depends on its own solutions: a cycle through findall or its kin"


class Table:
    """An unfinished call."""

    __slots__ = ("procedure", "inputs", "position", "proofs", "feed")

    def __init__(self, procedure: Procedure, inputs: Values, position: int) -> None:
        self.procedure = procedure
        self.inputs = inputs
        self.position = position  # Its place among the unfinished calls.
        self.proofs: list[Row] = []
        self.feed: Feed | None = None


class Feed:
    """The answers that an unfinished call has handed out, and the rules that wait for more."""

    __slots__ = ("gates", "rows", "proofs_seen", "consumers")

    def __init__(self) -> None:
        self.gates: dict[Values, Gate] = {}
        self.rows: list[Row] = []
        self.proofs_seen = 0
        self.consumers: list[Consumer] = []


class Continuation(Protocol):
    """The rest of a rule, after one of its calls."""

    span: Span

    def save(self, frame: Mapping[str, object]) -> Sequence[object]:
        """What it needs of the rule's local variables."""

    def resume(self, saved: Sequence[object], table: Table, rows: list[Row]) -> Iterable[Request]: ...


class Consumer:
    __slots__ = ("source", "owner", "rest", "saved", "rows_seen")

    def __init__(self, source: Table, owner: Table, rest: Continuation, saved: Sequence[object], seen: int) -> None:
        self.source = source
        self.owner = owner
        self.rest = rest
        self.saved = saved
        self.rows_seen = seen


class Tabler:
    sees_every_call = False  # Otherwise a rule makes its choice without a call.

    def __init__(self, options: Options) -> None:
        self.circuit = Circuit()
        self.cycles = Cycles(self.circuit)
        self.budget = Budget(options, _STEPS_PER_GROWTH)
        self.store = Store(self.budget)
        self.combine: Callable[[Kind, Sequence[Gate]], Gate] = self.circuit.combine  # How rules join their gates.
        self.is_generated: Callable[[str], bool] = lambda _: False  # An error must not name such a predicate.
        self.calls = 0
        self._unfinished: list[Table] = []
        self._by_request: dict[Request, Table] = {}
        self._leaders: list[int] = []  # Where each set of calls that are known to need one another begins.
        self._agenda: list[Consumer] = []  # Those that may have answers to catch up with.

    def rows(self, request: Request) -> list[Row]:
        if (found := _finished(request)) is not None:
            return found
        try:
            self._run(request)
        except BaseException:
            self._unfinished, self._by_request, self._leaders, self._agenda = [], {}, [], []
            raise
        return _finished(request) or []

    # What rules call.

    def wait(self, request: Request, owner: Table, rest: Continuation, frame: Mapping[str, object]) -> list[Row]:
        """The answers so far to an unfinished call. The rest of the rule is run again for any that follow."""
        source = self._by_request[request]
        if source.procedure.pattern.is_ordered:  # Prolog would loop here, so it gives the proofs no order.
            raise Unsupported(_OWN_SOLUTIONS)
        feed = self._publish(source)
        if not (source.procedure.is_closed and feed.rows):
            consumer = Consumer(source, owner, rest, rest.save(frame), len(feed.rows))
            feed.consumers.append(consumer)
            self._agenda.append(consumer)
            self.budget.spend(STEP)
        return feed.rows[:]

    def assume(self, request: Request) -> Gate:
        """The gate of an unfinished closed call, whether or not it will have a proof."""
        table = self._by_request[request]
        feed = self._publish(table)
        if not feed.rows:
            self._hand_out(table, feed, {(): False})
        return feed.gates[()]

    def deny(self, request: Request) -> Gate:
        return self.cycles.negate(self.assume(request))

    def collect(self, gather: Callable[..., list[Row]], request: Request, *arguments: object) -> list[Row]:
        """What a goal such as findall makes of all the answers to a call."""
        if (rows := _finished(request)) is None:
            raise Error(_OWN_SOLUTIONS)
        self.budget.spend(len(rows))
        return gather(rows, *arguments)

    # The search.

    def _run(self, first: Request) -> None:
        """Depth first, finding the calls that need one another as `base.graphs.components` does."""
        running = [self._answer(first)]
        unfinished, leaders = self._by_request, self._leaders
        while running:
            for request in running[-1]:
                table = unfinished.get(request)
                if table is None:
                    running.append(self._answer(request))
                    break
                while leaders[-1] > table.position:
                    leaders.pop()
            else:
                running.pop()

    def _answer(self, request: Request) -> Iterator[Request]:
        procedure, inputs = request
        unfinished, leaders, agenda = self._unfinished, self._leaders, self._agenda
        position, waiting = len(unfinished), len(agenda)
        table = self._by_request[request] = Table(procedure, inputs, position)
        unfinished.append(table)
        leaders.append(position)
        self.calls += 1
        for _, run, constants, span in procedure.rules(inputs):
            try:
                if position > self.budget.max_growth:
                    raise self.budget.too_deep()
                yield from run(constants, inputs, table)
            except Error as error:
                raise error.locate(span) from None
        while len(agenda) > waiting and leaders[-1] == position:
            yield from self._catch_up(agenda.pop())
        if leaders[-1] != position:
            return
        leaders.pop()
        if table.feed is None and unfinished[-1] is table:
            unfinished.pop()
            del self._by_request[request]
            self._finish(table)
        else:
            self._finish_cycle(unfinished[position:])
            del unfinished[position:]

    def _catch_up(self, consumer: Consumer) -> Iterator[Request]:
        try:
            rows = self._publish(consumer.source).rows[consumer.rows_seen :]
            if rows:
                consumer.rows_seen += len(rows)
                self.budget.spend(STEP + len(rows))
                yield from consumer.rest.resume(consumer.saved, consumer.owner, rows)
                if consumer.owner.feed:
                    self._publish(consumer.owner)
        except Error as error:
            raise error.locate(consumer.rest.span) from None

    def _publish(self, table: Table) -> Feed:
        """Hand out the answers that an unfinished call has found since the last time."""
        feed = table.feed = table.feed or Feed()
        is_certain: dict[Values, bool] = {}
        for outputs, gate in table.proofs[feed.proofs_seen :]:
            if outputs not in feed.gates and not is_certain.get(outputs):
                is_certain[outputs] = gate == ALWAYS
        feed.proofs_seen = len(table.proofs)
        if is_certain:
            self._hand_out(table, feed, is_certain)
        return feed

    def _hand_out(self, table: Table, feed: Feed, is_certain: dict[Values, bool]) -> None:
        for outputs, certain in is_certain.items():
            gate = feed.gates[outputs] = self._stand_in(table, outputs, certain)
            feed.rows.append((outputs, gate))
        if len(feed.rows) > self.budget.max_growth:
            raise self.budget.too_many_answers()
        self._agenda += feed.consumers

    def _stand_in(self, table: Table, outputs: Values, is_certain: bool) -> Gate:
        return ALWAYS if is_certain else self.circuit.pending()

    def _finish(self, table: Table) -> None:
        procedure, proofs = table.procedure, table.proofs
        if procedure.is_closed and len(proofs) < 2:
            procedure.gates[table.inputs] = proofs[0][1] if proofs else NEVER
        elif procedure.is_closed:
            procedure.gates[table.inputs] = self.combine(ANY, [gate for _, gate in proofs])
        elif len(proofs) < 2 or procedure.pattern.wanted is Wanted.PROOFS:
            procedure.rows[table.inputs] = proofs
        elif procedure.pattern.wanted is Wanted.FIRST:
            procedure.rows[table.inputs] = _contenders(proofs, self.circuit)
        else:
            self._keep(table, self._definitions(table))

    def _finish_cycle(self, tables: list[Table]) -> None:
        definitions = [self._definitions(table) for table in tables]
        for table, gates in zip(tables, definitions, strict=True):
            del self._by_request[table.procedure, table.inputs]
            for outputs, pending in table.feed.rows if table.feed else ():
                if pending != ALWAYS:
                    self.cycles.define(pending, gates.get(outputs, NEVER), self._written(table, outputs))
                    gates[outputs] = pending
        for table, gates in zip(tables, definitions, strict=True):
            self._keep(table, {outputs: self.cycles.settle(gate) for outputs, gate in gates.items()})

    def _definitions(self, table: Table) -> dict[Values, Gate]:
        """The gate of each distinct answer."""
        return self.circuit.merged(table.proofs)

    def _keep(self, table: Table, gates: dict[Values, Gate]) -> None:
        if table.procedure.is_closed:
            table.procedure.gates[table.inputs] = gates.get((), NEVER)
        else:
            table.procedure.rows[table.inputs] = [row for row in gates.items() if row[1] != NEVER]

    def _written(self, table: Table, outputs: Values) -> tuple[Struct, Span] | None:
        """An answer as the user knows it, for the message about a negative cycle."""
        procedure = table.procedure
        name = procedure.pattern.atom.name
        if name == AUXILIARY or self.is_generated(name):
            return None
        return self.atom(procedure, table.inputs, outputs), procedure.rules(table.inputs)[0].span

    def atom(self, procedure: Procedure, inputs: Values, outputs: Values) -> Struct:
        pattern = procedure.pattern
        terms = self.store.terms(inputs + outputs)
        return instance(pattern.atom, dict(zip(pattern.inputs + pattern.outputs, terms, strict=True)))


def _finished(request: Request) -> list[Row] | None:
    procedure, inputs = request
    if (gate := procedure.gates.get(inputs)) is None:
        return procedure.rows.get(inputs)
    return [] if gate == NEVER else [((), gate)]


def _contenders(proofs: list[Row], circuit: Circuit) -> list[Row]:
    """Fewer rows with the same first answer in every world. Neighbours with one answer are joined."""
    rows, settled = [], set[Values]()
    for outputs, group in groupby(dict.fromkeys(proofs), key=itemgetter(0)):
        if outputs not in settled:
            gate = circuit.any([int(gate) for _, gate in group])
            rows.append((outputs, gate))
            if gate == ALWAYS:
                settled.add(outputs)
    return rows
