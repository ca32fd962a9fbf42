"""ProbLog's engine, with another way to table calls.

ProbLog selects the clauses, and runs conjunctions, builtins and libraries. Its own handling of cycles
rejects some stratified programs, so calls are tabled here instead, by SLG resolution (Chen and Warren 1996):
a table is complete once the strongly connected set of calls that it belongs to has nothing left to do.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from problog.engine import substitute_call_args
from problog.engine_stack import SimpleBuiltIn, SimpleProbabilisticBuiltIn
from problog.engine_unify import UnifyError
from problog.eval_nodes import complete, new_result
from problog.logic import Term

from plpcf.base.errors import Error, Span
from plpcf.base.options import Options
from plpcf.circuit.cycles import Cycles
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate
from plpcf.grounding.budget import STEP, Budget
from plpcf.grounding.problog.convert import Call, Database, from_problog, measure
from plpcf.grounding.problog.proofs import Both, OneStep, Proof, TabledAnswer, gates_of
from plpcf.grounding.problog.unification import Context, Message, UnifyingEngine, renamed
from plpcf.syntax.terms import Struct

NEGATION = "\\+"
_EXHAUSTED = "exhausted"
_STEPS_PER_GROWTH = 100
# With these prices a step takes about the same time in any program, so an endless one is soon refused.
_STEPS_PER_GOAL = 6  # Or per clause that is tried.
_STEPS_PER_COPY = 3  # Of a call, an answer or a clause's bindings, beside one for each part of their terms.


class Caller(NamedTuple):
    """Where ProbLog wants an answer sent."""

    parent: int | None
    identifier: Call
    transform: Call  # From the answer's values to those of the caller's variables.


_NOBODY = Caller(None, None, None)


class CallTable:
    """The answers to one call. To ProbLog's engine it is the parent of the clauses that it tries."""

    def __init__(self, engine: TablingEngine, functor: str | None, caller: Caller, span: Span) -> None:
        self.engine = engine
        self.functor = functor
        self.caller = caller
        self.span = span  # The user's clause that made the call.
        self.answers: dict[tuple, TabledAnswer] = {}
        self.consumers: list[Caller] = []
        self.position = -1  # Its place among the incomplete tables.
        self.is_cyclic = False

    def new_result(self, values: Context, proof: Proof, rank: int, is_last: bool) -> tuple[bool, list[Message]]:
        name = self.engine.variant(values) if self.functor is not NEGATION else ()
        answer = self.answers.get(name)
        is_new = answer is None
        if answer is None:
            answer = self.answers[name] = TabledAnswer(values, self)
            self.engine.spend_on(values)
            if self.consumers and len(self.answers) > self.engine.budget.max_growth:
                raise self.engine.budget.too_many_answers()
        answer.parts.append(proof)
        answer.ranks.append(rank)
        waiting = self.consumers if is_new else ()
        return False, [message for consumer in waiting for message in self.messages(consumer, [answer])]

    def complete(self, source: object) -> tuple[bool, list[Message]]:
        return False, self.engine.exhausted(self) if source is _EXHAUSTED else []

    def messages(self, caller: Caller, answers: Iterable[TabledAnswer]) -> list[Message]:
        parent, identifier, transform = caller
        messages = []
        for answer in answers:
            values = transform(answer.values) if transform else answer.values
            if values is not None:
                self.engine.gate(answer)
                messages.append(new_result(parent, values, answer, identifier, False))
        return messages

    def report(self, caller: Caller) -> list[Message]:
        """Give a caller the answers so far. Until the table is complete, it gets the later ones too."""
        messages = self.messages(caller, list(self.answers.values()))
        if self.position >= 0:
            self.consumers.append(caller)
            return messages
        return [*messages, complete(caller.parent, caller.identifier)]


class NegationTable(CallTable):
    """A table with one answer, for all the solutions of the negated goal."""

    context: Context

    def report(self, caller: Caller) -> list[Message]:
        parent, identifier, transform = caller
        if self.position >= 0 and not self.answers:
            self.answers[()] = TabledAnswer(self.context, self)  # The goal is on a cycle of calls, and may yet succeed.
        solved = tuple(self.answers.values())
        gate = self.engine.cycles.negate(self.engine.gate(solved[0])) if solved else ALWAYS
        values = None if gate == NEVER else transform(self.context) if transform else self.context
        if values is None:
            return [complete(parent, identifier)]
        return [new_result(parent, values, OneStep((gate,), parts=solved), identifier, True)]


_Kind = TypeVar("_Kind", bound=CallTable)


class TablingEngine(UnifyingEngine):
    pointer: int

    def __init__(self, circuit: Circuit, options: Options) -> None:
        super().__init__()
        self.circuit = circuit
        self.cycles = Cycles(circuit)
        self.options = options
        self.tables: dict[str, dict[tuple, CallTable]] = {}
        self.spans: dict[int, Span] = {}  # Where each of the user's clauses stands, by its node in ProbLog.
        self.generated: frozenset[str] = frozenset()  # The predicates that an error must not name.
        self.budget = Budget(options, _STEPS_PER_GROWTH)
        self._incomplete: list[CallTable] = []
        self._leaders: list[CallTable] = []  # The oldest table of each set of calls that are known to need one another.

    def solve(self, node: int, args: Context, database: Database, span: Span) -> list[TabledAnswer]:
        """Run a predicate to completion. Builtins such as findall call this while an outer run waits."""
        table = CallTable(self, None, _NOBODY, span)
        base = self.pointer
        messages = self._open(table, [node], renamed(args), database, None)[::-1]
        while messages:
            action, receiver, values, context = messages.pop()
            if receiver is None:
                continue
            try:
                if action == "e":
                    self.spend(_STEPS_PER_GOAL)
                    is_done, replies = False, self.eval(receiver, **context)
                else:
                    record = self.stack[receiver]
                    is_done, replies = record.new_result(*values) if action == "r" else record.complete(*values)
                self.spend(len(replies))
                if is_done:
                    self.stack[receiver] = None
            except Exception as fault:
                place = self.spans.get(receiver) if action == "e" else None
                place = place or self.place(context.get("current_clause"), context.get("parent", receiver))
                raise self.explain(fault, place) from None
            messages += reversed(replies)
        if table.position >= 0:
            raise Error("this goal depends on its own solutions: a cycle through findall or its kin", span)
        self.stack[base : self.pointer] = [None] * (self.pointer - base)
        self.pointer = base
        return list(table.answers.values())

    def explain(self, fault: Exception, span: Span) -> Exception:
        raise NotImplementedError

    def place(self, clause: int | None, parent: Call) -> Span:
        """The user's clause that is running, or that called the library which is."""
        record = self.stack[parent]
        while clause not in self.spans and record and not isinstance(record, CallTable):
            record = self.stack[record.parent]
        if clause is not None and clause in self.spans:
            return self.spans[clause]
        return (record or self._incomplete[-1]).span

    def eval_define(
        self, node: Call, context: Context, parent: int, identifier: Call = None, transform: Call = None, **rest: Call
    ) -> list[Message]:
        caller = Caller(parent, identifier, transform)
        name = self.variant(context)
        table = self.tables.setdefault(node.functor, {}).get(name)
        if table is not None:
            while 0 <= table.position < self._leaders[-1].position:
                self._leaders.pop()
            return table.report(caller)
        clauses = list(node.children.find(context))
        if not clauses:
            return [complete(parent, identifier)]
        self.spend_on(context)
        table = CallTable(self, node.functor, caller, self.place(rest.get("current_clause"), parent))
        if (node.functor, node.arity) not in rest["database"].dont_cache:
            self.tables[node.functor][name] = table
        return self._open(table, sorted(clauses), context, rest["database"], None)

    def eval_disj(self, node: Call, **call: Call) -> list[Message]:
        return self._open_anonymous(CallTable, None, node.children, **call)[1]

    def eval_neg(self, node: Call, **call: Call) -> list[Message]:
        table, messages = self._open_anonymous(NegationTable, NEGATION, [node.child], **call)
        table.context = call["context"]
        return messages

    def eval_builtin(self, node: Call, **call: Call) -> list[Message]:
        """Number a builtin's solutions, for findall's order."""
        try:
            messages = super().eval_builtin(node=node, **call)
        except UnifyError:  # Some of ProbLog's builtins fail in this way.
            return [complete(call["parent"], call.get("identifier"))]
        if len(messages) < 2 or not isinstance(node, SimpleBuiltIn | SimpleProbabilisticBuiltIn):
            return messages
        for rank, (action, receiver, values, context) in enumerate(messages):
            if action == "r":
                messages[rank] = action, receiver, (values[0], Both(OneStep((), rank), values[1]), *values[2:]), context
        return messages

    def _open_anonymous(
        self, kind: type[_Kind], functor: str | None, nodes: Iterable[int], **call: Call
    ) -> tuple[_Kind, list[Message]]:
        clause, parent = call.get("current_clause"), call["parent"]
        caller = Caller(parent, call.get("identifier"), call.get("transform"))
        table = kind(self, functor, caller, self.place(clause, parent))
        return table, self._open(table, nodes, call["context"], call["database"], clause)

    def _open(
        self, table: CallTable, nodes: Iterable[int], context: Context, database: Database, clause: int | None
    ) -> list[Message]:
        """Try the nodes. Messages are handled depth first, so the last one arrives when all that they cause is done."""
        if len(self._incomplete) > self.budget.max_growth:
            raise self.budget.too_deep()
        table.position, pointer = len(self._incomplete), self.pointer
        self._incomplete.append(table)
        self._leaders.append(table)
        self.add_record(table)
        call = {"database": database, "target": self, "context": context, "parent": pointer, "current_clause": clause}
        return [*(("e", node, (), {**call, "identifier": node}) for node in nodes), complete(pointer, _EXHAUSTED)]

    def exhausted(self, table: CallTable) -> list[Message]:
        if self._leaders[-1] is table:
            self._leaders.pop()
            members = self._incomplete[table.position :]
            del self._incomplete[table.position :]
            self._complete(members)
        caller, table.caller = table.caller, _NOBODY
        return table.report(caller)

    def _complete(self, tables: list[CallTable]) -> None:
        is_cyclic = len(tables) > 1 or bool(tables[0].consumers)
        for table in tables:
            table.position, table.consumers, table.is_cyclic = -1, [], is_cyclic
            for answer in table.answers.values():
                if not is_cyclic:
                    answer.gates = (self._definition(answer),)
                elif (gate := self.gate(answer)) != ALWAYS:
                    self.cycles.define(gate, self._definition(answer), self._atom_and_place(answer))
        for table in tables if is_cyclic else ():
            for answer in table.answers.values():
                answer.gates = (self.cycles.settle(answer.gates[0]),)

    def gate(self, answer: TabledAnswer) -> Gate:
        """The answer's gate. While proofs can still arrive, that is a pending node, unless one proof is certain."""
        if not answer.gates:
            is_certain = any(set(gates_of(proof)) <= {ALWAYS} for proof in answer.parts)
            answer.gates = (ALWAYS if is_certain else self.circuit.pending(),)
        return answer.gates[0]

    def _definition(self, answer: TabledAnswer) -> Gate:
        return self.circuit.any([self.circuit.all(gates_of(proof)) for proof in answer.parts])

    def _atom_and_place(self, answer: TabledAnswer) -> tuple[Struct, Span] | None:
        if answer.table.functor in (None, NEGATION) or atom_of(answer).name in self.generated:
            return None
        return atom_of(answer), self.spans.get(answer.ranks[0], answer.table.span)

    @staticmethod
    def variant(values: Context) -> tuple:
        """Equal for terms that differ only in variables' names. ProbLog compares numbers and variables as text."""
        if not all(isinstance(value, Term) and value.is_ground() for value in values):
            values = substitute_call_args(values, (), 0)[0]
        return tuple(
            [
                (value,) if type(value) is int else value.functor if type(value.functor) is int else value
                for value in values
            ]
        )

    def spend_on(self, values: Context, copies: int = 2) -> None:
        """A call or an answer is copied into its table and out again. Ground terms are shared, and paid for once."""
        steps = _STEPS_PER_COPY
        for value in values:
            if type(value) is not int and value is not None and (value.args or type(value.functor) is str):
                size, depth, new = measure(value)
                if size > 1:
                    self.budget.check_term(depth, size)
                    steps += copies * (new if value.is_ground() else size)
        self.spend(steps)

    def spend(self, steps: int) -> None:
        self.budget.spend(steps * STEP)

    # ProbLog's engine builds its formula through these two methods.

    def add_and(self, parts: tuple[Proof, Proof], name: object = None) -> Proof:
        return Both(*parts) if parts[0] and parts[1] else parts[0] or parts[1]

    def flag(self, name: str) -> bool:
        return False


def atom_of(answer: TabledAnswer) -> Struct:
    atom = from_problog(Term(answer.table.functor, *answer.values))
    assert type(atom) is Struct
    return atom
