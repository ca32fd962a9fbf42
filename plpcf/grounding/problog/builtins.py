"""The builtins that we add to ProbLog's engine, and those that we replace because they need our tables or are wrong."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from fractions import Fraction

from problog import logic
from problog.clausedb import ClauseDB
from problog.engine import UnknownClause
from problog.engine_builtin import _builtin_call, _builtin_clause, _builtin_clause3, check_mode, list_elements
from problog.engine_stack import BooleanBuiltIn, SimpleBuiltIn, SimpleProbabilisticBuiltIn
from problog.errors import ProbLogError

from plpcf import engines
from plpcf.base.errors import Error, LimitError, Span
from plpcf.base.options import Options
from plpcf.circuit.gates import NEVER, Circuit, Origin
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import distribution, distribution_of
from plpcf.grounding.problog import deterministic
from plpcf.grounding.problog.collectors import Collectors, Member, Solutions
from plpcf.grounding.problog.convert import (
    Call,
    Database,
    ProblogTerm,
    from_functor,
    from_problog,
    respelt,
    to_clauses,
    to_problog,
    to_statement,
)
from plpcf.grounding.problog.loading import loaders
from plpcf.grounding.problog.proofs import OneStep, Proof
from plpcf.grounding.problog.tabling import TablingEngine
from plpcf.grounding.problog.unification import Arguments, Message, unified
from plpcf.syntax.builtins import REDEFINABLE
from plpcf.syntax.files import file_name
from plpcf.syntax.goals import SIDE_EFFECTS
from plpcf.syntax.numbers import as_term
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Clause, Signature, Struct, Term, Var, is_ground, list_items, make_list, variables
from plpcf.syntax.unify import substitute, subsumes
from plpcf.transform import Program
from plpcf.transform.worlds import guards

CHOOSE = "$choose"  # '$choose'(Clause, Binding, Head) holds when that grounding of a clause picks that head.

_STEPS_PER_SUBQUERY = 250
_SCOPES = [("subquery_in_scope", arity) for arity in (3, 4, 6)] + [("call_in_scope", arity) for arity in range(2, 11)]


class Engine(TablingEngine):
    def __init__(self, circuit: Circuit, written: Program, options: Options) -> None:
        super().__init__(circuit, options)
        self.written = written
        self._weighted: list[tuple[Clause, list[Var]]] = []
        self._choices: dict[tuple[int, Term], int] = {}
        self._numbers: dict[tuple[Struct, ...], int] = {}
        self._cache = self  # assertz calls `target._cache.reset()`.
        self._collectors = Collectors(self)
        self._add_builtins()

    def _add_builtins(self) -> None:
        uncertain: dict[Signature, Callable[..., Solutions]] = {
            **self._collectors.builtins(),
            (CHOOSE, 3): self._choose,
            (guards.SPARED, 2): self._spared,
            (guards.BOUND, 2): _require_bound,
            ("sample_uniform1", 3): self._sample_uniform,
        }
        certain: dict[Signature, Callable[..., list[Arguments]]] = {
            **deterministic.relations(self),
            ("possible", 1): self._possible,
            ("clause", 2): lambda *args, **call: _builtin_clause(*args, **self._reading(call)),
            ("clause", 3): lambda *args, **call: _builtin_clause3(*args, **self._reading(call)),
            **{("subquery", arity): self._subquery for arity in (2, 3, 5)},
        }
        tests = deterministic.tests(self) | loaders(self) | dict.fromkeys(_SCOPES, _refuse_scope)
        redefined = REDEFINABLE & self.written.definitions.keys()
        for wrap, table in ((SimpleProbabilisticBuiltIn, uncertain), (SimpleBuiltIn, certain), (BooleanBuiltIn, tests)):
            for signature, function in table.items():
                if signature not in redefined:
                    self.add_builtin(*signature, wrap(function))
        for arity in range(1, 10):
            self.add_builtin("try_call", arity, _try_call)

    def register(self, clause: Clause) -> tuple[int, Term]:
        """The arguments by which `$choose` finds a clause with weights, and the values of its variables."""
        number = self._numbers.setdefault(clause.heads, len(self._weighted))
        if number == len(self._weighted):
            self._weighted.append((clause, variables(*clause.heads, *clause.weights)))
        return number, make_list(self._weighted[number][1])

    def reset(self) -> None:
        self.spend(sum(map(len, self.tables.values())))
        self.tables = {
            functor: {name: table for name, table in tables.items() if table.position >= 0}
            for functor, tables in self.tables.items()
        }

    def add_atom(
        self, identifier: object, probability: ProblogTerm, group: object = None, name: object = None
    ) -> Proof:
        """ProbLog calls this for a fact, and for a choice in a library or an asserted clause."""
        if probability is None:
            return 0
        weights = distribution((from_problog(probability),), None)
        return OneStep((self.circuit.leaf(self.circuit.choice(weights, (repr(identifier), str(name), weights)), 0),))

    def eval_extern(self, node: Call, **call: Call) -> list[Message]:
        """Python code quotes names at will, and ProbLog's index of clauses would tell `'a'` from `a`."""

        def function(*args: ProblogTerm, **more: Call) -> list[list]:
            if (node.functor, node.arity) == ("_assert_assertz", 1):
                return [list(args) for _ in node.function(to_statement(*args), **more)]
            if node.functor.endswith(("csv_load", "sqlite_load")):
                return [list(args) for _ in node.function(self._path(args[0], call), *args[1:], **more)]
            return [list(map(respelt, solution)) for solution in node.function(*args, **more) or ()]

        return self.eval_builtin(node=SimpleBuiltIn(function), **call)

    def _path(self, name: ProblogTerm, call: dict[str, Call]) -> ProblogTerm:
        """A file is looked for beside the file that names it. ProbLog would look in the working folder."""
        span = self.place(call.get("current_clause"), call["parent"])
        path = span.source.folder.absolute() / file_name(from_problog(name), span)
        if not os.path.isfile(path):
            raise Error(f"cannot find {path}", span)
        return logic.Term(f"'{path}'")

    def explain(self, fault: Exception, span: Span) -> Exception:
        if isinstance(fault, Error):
            return fault.locate(span)
        if isinstance(fault, MemoryError):
            return fault
        if isinstance(fault, UnknownClause):
            functor, _, arity = fault.signature.rpartition("/")
            return self.written.unknown((from_functor(functor)[0], int(arity or 0)), span)
        if isinstance(fault, RecursionError):
            return LimitError.passed("a term or a nest of calls is too deep for the recursion limit", "max_depth", span)
        message = fault.base_message if isinstance(fault, ProbLogError) else f"{type(fault).__name__}: {fault}"
        return Error(f"ProbLog cannot run this: {message}".replace("\0", "'"), span)

    def _choose(self, number: ProblogTerm, binding: ProblogTerm, index: ProblogTerm, **_: Call) -> Solutions:
        name = number.functor, from_problog(binding)
        if name not in self._choices:
            self._choices[name] = self._choice(*name)
        return [((number, binding, index), OneStep((self.circuit.leaf(self._choices[name], index.functor),)))]

    def _choice(self, number: int, values: Term) -> int:
        clause, own = self._weighted[number]
        bindings = dict(zip(own, list_items(values) or (), strict=True))
        for variable, value in bindings.items():
            if not is_ground(value):
                hint = (
                    "each binding of a clause's variables has a choice of its own, so bind it in the body or the call"
                )
                message = f"{key(variable)} is still unbound when this clause makes its choice"
                raise Error(message, clause.span.at(key(variable)), hint)
        annotations = tuple([substitute(weight, bindings) for weight in clause.weights])
        weights = distribution_of(clause) if annotations == clause.weights else distribution(annotations, clause.span)
        return self.circuit.choice(weights, (clause.heads[0], values), Origin(clause, tuple(bindings.values())))

    def _spared(self, overruled: ProblogTerm, head: ProblogTerm, **call: Call) -> Solutions:
        answers = self._collectors.answers(head, overruled, **call)
        atom, targets = from_problog(head), [from_problog(answer.values[0]) for answer in answers]
        if targets and not any(subsumes(target, atom) for target in targets):
            raise guards.undecided(atom, targets[0])
        gate = self.circuit.all(-answer.gates[0] for answer in answers)
        return [] if gate == NEVER else [((overruled, head), OneStep((gate,)))]

    def _possible(self, goal: ProblogTerm, **call: Call) -> list[Arguments]:
        return [(answer.values[1],) for answer in self._collectors.answers(goal, goal, **call)]

    def _sample_uniform(self, name: ProblogTerm, values: ProblogTerm, result: ProblogTerm, **_: Call) -> Solutions:
        check_mode((name, values, result), ["gL*"], functor="sample_uniform1")
        items = list_elements(values)[0]
        weights = (*(Fraction(1, len(items)) for _ in items), Fraction(0))
        choice = self.circuit.choice(weights, (None, str(name), len(items)))
        steps = [OneStep((self.circuit.leaf(choice, value),)) for value in range(len(items))]
        return [
            (found, step)
            for item, step in zip(items, steps, strict=True)
            for found in unified((name, values, result), 2, item)
        ]

    def _subquery(
        self, goal: ProblogTerm, probability: ProblogTerm, *rest: ProblogTerm, **call: Call
    ) -> list[Arguments]:
        if len(rest) > 1 and str(rest[1]) not in ('"prob"', '"logprob"'):
            raise Error(f"subquery computes probabilities only, not values of the semiring {rest[1]}")
        observations = list_elements(rest[0])[0] if rest else []
        evidence = [gate for observed in observations for _, gate in self._instances(observed, call)]
        found = self._instances(goal, call)
        self.spend(_STEPS_PER_SUBQUERY)
        total, *weights = engines.weigh(Problem(self.circuit, evidence, [gate for _, gate in found]), self.options)
        if not total:
            raise Error("the evidence of this subquery is impossible")
        chances = [to_problog(as_term(Fraction(weight) / Fraction(total))) for weight in weights]
        return [
            solution
            for (instance, _), chance in zip(found, chances, strict=True)
            for solution in unified((instance, probability, *rest), 1, chance)
        ]

    def _instances(self, goal: ProblogTerm, call: dict[str, Call]) -> list[Member]:
        answers = self._collectors.answers(goal, goal, **call)
        return [Member(answer.values[1], answer.gates[0]) for answer in answers] or [Member(goal, NEVER)]

    def _reading(self, call: dict[str, Call]) -> dict[str, Call]:
        """`clause` shows the clauses as written, unless some were asserted: only the running database has those."""
        if any(atom.name in SIDE_EFFECTS for _, atom in self.written.opaque_calls):
            return call
        return call | {"database": self._written_database}

    @functools.cached_property
    def _written_database(self) -> Database:
        database = ClauseDB(builtins=self.get_builtins())
        for clause in self.written.clauses:
            for translated in to_clauses(clause):
                database.add_statement(translated)
        return database


def _require_bound(atom: ProblogTerm, written: ProblogTerm, **_: Call) -> Solutions:
    if not is_ground(call := from_problog(atom)):
        raise guards.left_unbound(call, from_problog(written))
    return [((atom, written), 0)]


def _try_call(goal: ProblogTerm, *added: ProblogTerm, **call: Call) -> tuple[bool, list[Message]]:
    """Fails on any fault but a limit. library(scope) also relies on it failing for a conjunction."""
    try:
        if not (isinstance(goal, logic.Term) and goal.signature in (",/2", ";/2")):
            return _builtin_call(goal, added, **call)
    except (LimitError, MemoryError, RecursionError):
        raise
    except Exception:
        pass
    return True, call["callback"].notifyComplete()


def _refuse_scope(*_: ProblogTerm, **__: Call) -> bool:
    raise Error("call_in_scope and subquery_in_scope are not supported", None, "use library(scope) in their place")
