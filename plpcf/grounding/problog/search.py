"""Grounding by ProbLog's search, for what our own grounder leaves: unbound answers, libraries and opaque calls."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from problog import logic
from problog.clausedb import ClauseDB
from problog.extern import problog_export

from plpcf.base.errors import Error, Span
from plpcf.base.interpreter import deep_recursion
from plpcf.base.options import Options
from plpcf.circuit.gates import Circuit
from plpcf.grounding.dependencies import dependencies
from plpcf.grounding.problog.builtins import CHOOSE, Engine
from plpcf.grounding.problog.collectors import SOLUTION
from plpcf.grounding.problog.convert import Database, from_functor, from_problog, to_body, to_clauses, to_problog
from plpcf.grounding.problog.proofs import Proof, TabledAnswer
from plpcf.grounding.problog.tabling import atom_of
from plpcf.grounding.worlds import Instances
from plpcf.syntax.printer import show_signature
from plpcf.syntax.terms import AND, OR, Clause, Goal, Signature, Struct, Term, Var, is_ground, negation
from plpcf.transform import Program, Twin
from plpcf.transform.desugar.counting import with_totals

# ProbLog's library loader and its Python bridge keep their state in globals.
_lock = threading.RLock()

_A, _B = Var("A"), Var("B")
# ProbLog cannot `call` a conjunction, a disjunction or a negation without these.
_PRELUDE: list[tuple[Struct, tuple[Term, ...]]] = [
    (negation(_A), (negation(_A),)),
    (Struct(AND, (_A, _B)), (_A, _B)),
    (Struct(OR, (_A, _B)), (_A,)),
    (Struct(OR, (_A, _B)), (_B,)),
    (Struct(SOLUTION, (_A, _B)), (_B,)),
]


class ProblogGrounder:
    """A `Grounder` for any program, at the speed of ProbLog's engine."""

    def __init__(self, model: Program, written: Program, options: Options) -> None:
        """`written` is the program before its choices were named, which `clause/2` reads."""
        self.circuit = Circuit()
        self._model, self._written, self._options = model, written, options
        self._twin: Twin | None = None
        self._state: _Databases | None = None

    @property
    def size(self) -> int:
        tables = self._state.engine.tables.values() if self._state else ()
        return len(self.circuit.nodes) + sum(map(len, tables))

    def enter(self, twin: Twin) -> None:
        self._twin = twin
        if self._state:
            self._state.layer = None
        # With opaque calls, even the actual world's tables may not outlive a question.
        if self._model.opaque_calls:
            self._state = None

    def solve(self, goal: Goal, template: Term) -> Instances:
        return [(from_problog(answer.values[0]), answer.gates[0]) for answer in self._answers(goal, template)]

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        def own_atom(proof: Proof) -> Struct | None:
            if not isinstance(proof, TabledAnswer):
                return None
            name = from_functor(proof.table.functor or "")[0]
            is_own = (name, len(proof.values)) in self._model.definitions
            return atom if is_own and is_ground(atom := atom_of(proof)) else None

        roots: list[Proof] = [*self._answers(goal, goal.term)]
        return dependencies(roots, lambda proof: () if isinstance(proof, int) else proof.parts, own_atom)

    def provides(self, signature: Signature, span: Span) -> bool:
        """Whether a predicate is one of ProbLog's builtins, or comes from a library."""
        with self._running() as state:
            call = to_problog(Struct(signature[0], (_A,) * signature[1]))
            node = state.layer.find(call)
            return bool(state.layer.get_builtin(call.signature) or (node is not None and state.layer.get_node(node)))

    def _answers(self, goal: Goal, template: Term) -> list[TabledAnswer]:
        with self._running() as state:
            return state.ask(goal, template)

    @contextmanager
    def _running(self) -> Iterator[_Databases]:
        assert self._twin
        with _lock, deep_recursion(self._options.max_depth):  # Importing ProbLog may have lowered the limit.
            hosts_database = problog_export.database
            state, self._state = self._state, None
            try:
                state = state or _Databases(self._model, Engine(self.circuit, self._written, self._options))
                state.prepare(self._twin)
                yield state
                self._state = state  # After a fault the tables are incomplete, and are not kept.
            finally:
                problog_export.database = hosts_database


class _Databases:
    """ProbLog's compiled clauses: the model's, which are added when first needed, and a layer for the twin's."""

    def __init__(self, model: Program, engine: Engine) -> None:
        self.model, self.engine = model, engine
        engine.generated = model.generated
        self.base = ClauseDB(builtins=engine.get_builtins())
        self.layer: Database = None
        self._loaded: set[Signature] = set()
        self._shared_names: set[str] = set()  # The predicates whose tables hold in every question.
        self._goals = itertools.count()
        for head, body in _PRELUDE:
            self.base.add_clause(logic.Clause(to_problog(head), to_body(body)))
        if model.directives or model.opaque_calls:
            # A library yields to the user's own definitions, so these must be there first.
            self._load(model.definitions)
            for directive in model.directives:
                self._run(directive)

    def prepare(self, twin: Twin) -> None:
        engine = self.engine
        if self.layer is None:
            self._load(self.model.needed_by(twin.asked))
            self._load(twin.model.needed_by(clause.heads[0] for clause in twin.clauses))
            engine.budget.renew()
            engine.tables = {functor: tables for functor, tables in engine.tables.items() if self._is_shared(functor)}
            engine.spans = {node: span for node, span in engine.spans.items() if node < len(self.base)}
            # assertz adds to a database in place, which a layer above it would not see.
            self.layer = self.base if self.model.opaque_calls else self.base.extend()
            for clause in twin.clauses:
                self._add(clause, self.layer)
        problog_export.database = self.layer

    def ask(self, goal: Goal, template: Term, database: Database = None) -> list[TabledAnswer]:
        database = self.layer if database is None else database
        head = Struct(f"$goal{next(self._goals)}", (template,))
        self._add(Clause((head,), (), (goal.term,), goal.span), database)
        return self.engine.solve(database.find(to_problog(head)), [-1], database, goal.span)

    def _is_shared(self, functor: str) -> bool:
        name, world = from_functor(functor)
        return not world and name in self._shared_names

    def _load(self, predicates: Iterable[Signature]) -> None:
        model = self.model
        for signature in sorted(set(predicates) - self._loaded - model.comparisons):
            self._loaded.add(signature)
            for clause in model.definitions.get(signature, ()):
                self._add(clause, self.base, signature)
        self._shared_names = {name for name, _ in self._loaded & model.definitions.keys()}
        self._shared_names -= {name for name, _ in model.comparisons}

    def _add(self, clause: Clause, database: Database, only: Signature | None = None) -> None:
        choice = self.engine.register(clause) if clause.weights else None
        for index, head in enumerate(clause.heads):
            if only not in (None, head.signature):
                continue
            body = (Struct(CHOOSE, (*choice, index)),) if choice else with_totals(clause, self.model.definitions).body
            (translated,) = to_clauses(Clause((head,), (), body, clause.span))
            if database.get_builtin(translated.head.signature if body else translated.signature):
                message = f"{show_signature(head.signature)} is built in, and cannot be defined"
                raise Error(message, clause.span.at(head.name))
            node = database.add_clause(translated) if body else database.add_fact(translated)
            self.engine.spans[node] = clause.span

    def _run(self, directive: Clause) -> None:
        problog_export.database = self.base
        self.ask(Goal(Struct(AND, (*directive.body, Struct("true"))), directive.span), Struct("true"), self.base)
