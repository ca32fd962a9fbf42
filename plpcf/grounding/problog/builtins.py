"""The builtins that we add to ProbLog's engine, and those that we replace because they need our tables or are wrong."""

from __future__ import annotations

import functools
import operator
import os
from collections import Counter, defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from problog import library_paths, logic
from problog.clausedb import ClauseDB
from problog.engine import UnknownClause
from problog.engine_builtin import (
    _builtin_between,
    _builtin_call,
    _builtin_clause,
    _builtin_clause3,
    _builtin_length,
    check_mode,
    list_elements,
)
from problog.engine_stack import BooleanBuiltIn, SimpleBuiltIn, SimpleProbabilisticBuiltIn
from problog.errors import ProbLogError

from plpcf import engines
from plpcf.base.errors import Error, LimitError, Span
from plpcf.base.options import Options
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate, Origin
from plpcf.circuit.simplify import Problem
from plpcf.circuit.weights import distribution
from plpcf.grounding.problog import comparisons
from plpcf.grounding.problog.arithmetic import as_weight, result_of
from plpcf.grounding.problog.convert import (
    constant,
    from_functor,
    from_problog,
    respelt,
    to_clauses,
    to_problog,
    to_statement,
)
from plpcf.grounding.problog.proofs import Answer, Proof, Step, derivations
from plpcf.grounding.problog.tabling import TablingEngine
from plpcf.grounding.problog.unification import renamed, unified
from plpcf.syntax.goals import SIDE_EFFECTS
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import TRUE, Clause, Struct, Term, Var, is_ground, list_items, make_list, variables
from plpcf.syntax.unify import substitute
from plpcf.transform import Program
from plpcf.transform.interventions import Guard
from plpcf.transform.prime import SPARED
from plpcf.transform.unbound import MustBeBound

CHOOSE, SOLUTION = "$choose", "$solution"
Solutions = list[tuple[tuple, Proof]]

_STEPS_PER_SOLUTION = 5  # What it takes at least to build a solution and to try it.
_SCOPES = [("subquery_in_scope", arity) for arity in (3, 4, 6)] + [("call_in_scope", arity) for arity in range(2, 11)]


class Engine(TablingEngine):
    def __init__(self, circuit: Circuit, written: Program, options: Options) -> None:
        super().__init__(circuit, options)
        self.written = written
        self.guards: list[Guard | MustBeBound] = []
        self._weighted: list[tuple[Clause, list[Var]]] = []
        self._choices: dict[tuple, int] = {}
        self._numbers: dict[tuple, int] = {}
        self._cache = self  # assertz calls `target._cache.reset()`.
        uncertain: dict[tuple[str, int], Callable] = {
            (CHOOSE, 3): self._choose,
            (SPARED, 2): self._spared,
            ("findall", 3): self._findall,
            ("all", 3): functools.partial(self._all, at_least=1),
            ("all_or_none", 3): functools.partial(self._all, at_least=0),
            ("sample_uniform1", 3): self._sample_uniform,
        }
        certain: dict[tuple[str, int], Callable] = {
            ("is", 2): lambda result, expression, **_: unified((result, expression), 0, result_of(expression)),
            ("=", 2): lambda left, right, **_: unified((left, right), 0, right),
            ("sort", 2): comparisons.sort,
            ("compare", 3): comparisons.compare,
            ("between", 3): self._between,
            ("length", 2): self._length,
            ("functor", 3): self._functor,
            ("possible", 1): lambda goal, **call: [answer.values[1:] for answer in self._solutions(goal, goal, **call)],
            ("clause", 2): lambda *args, **call: _builtin_clause(*args, **self._reading(call)),
            ("clause", 3): lambda *args, **call: _builtin_clause3(*args, **self._reading(call)),
            **{("subquery", arity): self._subquery for arity in (2, 3, 5)},
        }
        tests: dict[tuple[str, int], Callable] = {
            **{(name, 2): test for name, test in comparisons.TESTS.items()},
            **dict.fromkeys(_SCOPES, _refuse_scope),
            ("_use_module", 2): self._load,
            ("_use_module", 3): self._load,
            ("use_module", 1): functools.partial(self._load, None),
            ("use_module", 2): functools.partial(self._load, None),
            ("_consult", 2): self._load,
            ("consult", 1): functools.partial(self._load, None),
            (".", 2): lambda file, _, **call: self._load(None, file, **call),
        }
        for wrap, table in ((SimpleProbabilisticBuiltIn, uncertain), (SimpleBuiltIn, certain), (BooleanBuiltIn, tests)):
            for (name, arity), function in table.items():
                self.add_builtin(name, arity, wrap(function))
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

    def add_atom(self, identifier: Any, probability: Any, group: Any = None, name: Any = None) -> Proof:
        """ProbLog calls this for a fact, and for a choice in a library or an asserted clause."""
        if probability is None:
            return 0
        weights = distribution((as_weight(from_problog(probability)),), None)
        return Step((self.circuit.leaf(self.circuit.choice(weights, (repr(identifier), str(name), weights)), 0),))

    def eval_extern(self, node: Any, **call: Any) -> Any:
        """Python code quotes names at will, and ProbLog's index of clauses would tell `'a'` from `a`."""

        def function(*args: Any, **more: Any) -> list[list]:
            if (node.functor, node.arity) == ("_assert_assertz", 1):
                return [list(args) for _ in node.function(to_statement(*args), **more)]
            return [list(map(respelt, solution)) for solution in node.function(*args, **more) or ()]

        return self.eval_builtin(node=SimpleBuiltIn(function), **call)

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

    def _choose(self, number: Any, binding: Any, index: Any, **_: Any) -> Solutions:
        name = number.functor, from_problog(binding)
        if name not in self._choices:
            self._choices[name] = self._choice(*name)
        return [((number, binding, index), Step((self.circuit.leaf(self._choices[name], index.functor),)))]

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
        computed = {variable: as_weight(value) for variable, value in bindings.items()}
        weights = distribution(tuple([substitute(weight, computed) for weight in clause.weights]), clause.span)
        return self.circuit.choice(weights, (clause.heads[0], values), Origin(clause, tuple(bindings.values())))

    def _spared(self, number: Any, head: Any, **call: Any) -> Solutions:
        atom = from_problog(head)
        assert type(atom) is Struct
        switches = [intervention.switch for intervention in self.guards[number.functor].blockers(atom)]
        if TRUE in switches:
            return []
        answers = [answer for switch in map(to_problog, switches) for answer in self._solutions(switch, switch, **call)]
        return [((number, head), Step(tuple(-answer.gates[0] for answer in answers)))]

    def _solutions(
        self, template: Any, goal: Any, database: Any, parent: int, current_clause: int, **_: Any
    ) -> list[Answer]:
        check_mode((goal,), ["c"], functor="call")
        node = database.find(to_problog(Struct(SOLUTION, (0, 0))))
        return self.solve(node, [template, goal], database, self.place(current_clause, parent))

    def _findall(self, template: Any, goal: Any, result: Any, **call: Any) -> Solutions:
        answers = self._solutions(template, goal, **call)
        found = [
            (order, answer.values[0], gates) for answer in answers for order, gates in derivations(answer, self.spend)
        ]
        found.sort(key=operator.itemgetter(0))
        items = [(item, self.circuit.all(map(self.cycles.settle, gates))) for _, item, gates in found]
        return self._lists((template, goal, result), items, answers, 0)

    def _all(self, template: Any, goal: Any, result: Any, at_least: int, **call: Any) -> Solutions:
        answers = self._solutions(template, goal, **call)
        items = [(answer.values[0], answer.gates[0]) for answer in answers]
        return self._lists((template, goal, result), items, answers, at_least)

    def _lists(self, args: tuple, items: list[tuple[Any, Gate]], used: list[Answer], at_least: int) -> Solutions:
        """Each list that the items can make, with its gate. Built from the end, to share tails."""
        to_come = Counter(abs(gate) for _, gate in items)
        # Beside each list stand the gates that it has taken to be true and that some earlier item shares.
        states: dict[tuple[Any, frozenset[Gate]], Gate] = {(logic.Term("[]"), frozenset()): ALWAYS}
        for item, gate in reversed(items):
            (item,) = renamed([item])
            to_come[abs(gate)] -= 1
            grown = defaultdict(list)
            for (tail, taken), condition in states.items():
                for longer, holds in ((logic.Term(".", item, tail), gate), (tail, -gate)):
                    if holds in taken:
                        grown[longer, taken if to_come[abs(gate)] else taken - {holds}].append(condition)
                    elif holds != NEVER and -holds not in taken:
                        kept = taken | {holds} if to_come[abs(gate)] else taken
                        grown[longer, kept].append(self.circuit.all([holds, condition]))
            states = {state: self.circuit.any(conditions) for state, conditions in grown.items()}
            self.spend(_STEPS_PER_SOLUTION * (len(states) - 1))
        parts = tuple(used)
        return [
            (solution, Step((gate,), parts=parts))
            for (found, _), gate in states.items()
            if found.arity >= at_least and gate != NEVER
            for solution in unified(args, 2, found)
        ]

    def _sample_uniform(self, name: Any, values: Any, result: Any, **_: Any) -> Solutions:
        check_mode((name, values, result), ["gL*"], functor="sample_uniform1")
        items = list_elements(values)[0]
        choice = self.circuit.choice(
            (Fraction(1, len(items) or 1),) * len(items) + (Fraction(0),), (None, str(name), len(items))
        )
        steps = [Step((self.circuit.leaf(choice, value),)) for value in range(len(items))]
        return [
            (found, step)
            for item, step in zip(items, steps, strict=True)
            for found in unified((name, values, result), 2, item)
        ]

    def _between(self, low: Any, high: Any, value: Any, **call: Any) -> list[tuple]:
        if check_mode((low, high, value), ["iii", "iiv"], functor="between"):
            self.afford(_STEPS_PER_SOLUTION * (int(high) - int(low)))
        return _builtin_between(low, high, value, **call)

    def _length(self, items: Any, length: Any, **call: Any) -> list[tuple]:
        if isinstance(length, logic.Constant) and length.is_integer():
            self.afford(int(length))
        return _builtin_length(items, length, **call)

    def _functor(self, term: Any, name: Any, arity: Any, **_: Any) -> list[tuple]:
        if not check_mode((term, name, arity), ["vaI", "n**"], functor="functor"):
            self.afford(int(arity))
            return [(name.with_args(*[None] * int(arity)), name, arity)]
        found = unified((term, name, arity), 1, logic.Term(term.functor) if term.args else term)
        return found and unified(found[0], 2, logic.Constant(term.arity))

    def _subquery(self, goal: Any, probability: Any, *rest: Any, **call: Any) -> list[tuple]:
        if len(rest) > 1 and str(rest[1]) not in ('"prob"', '"logprob"'):
            raise Error(f"subquery computes probabilities only, not values of the semiring {rest[1]}")
        observed = [self._solutions(item, item, **call) for item in (list_elements(rest[0])[0] if rest else ())]
        evidence = [gate for answers in observed for gate in [answer.gates[0] for answer in answers] or [NEVER]]
        found = [(answer.values[1], answer.gates[0]) for answer in self._solutions(goal, goal, **call)] or [
            (goal, NEVER)
        ]
        total, *weights = engines.weigh(Problem(self.circuit, evidence, [gate for _, gate in found]), self.options)
        if not total:
            raise Error("the evidence of this subquery is impossible")
        chances = [result_of(constant(float(weight / total))) for weight in weights]
        return [
            each
            for (term, _), chance in zip(found, chances, strict=True)
            for each in unified((term, probability, *rest), 1, chance)
        ]

    def _reading(self, call: dict[str, Any]) -> dict[str, Any]:
        """`clause` shows the clauses as written, unless some were asserted: only the running database has those."""
        if any(atom.name in SIDE_EFFECTS for _, atom in self.written.opaque_calls):
            return call
        return call | {"database": self._written_database}

    @functools.cached_property
    def _written_database(self) -> Any:
        database = ClauseDB(builtins=self.get_builtins())
        for clause in self.written.clauses:
            for translated in to_clauses(clause):
                database.add_statement(translated)
        return database

    def _load(self, scope: Any, file: Any, selection: Any = None, *, database: Any, **call: Any) -> bool:
        """Only ProbLog's own libraries are loaded here, and Python files that the caller has allowed."""
        path = os.path.realpath(database.resolve_filename(file))
        is_library = any(path.startswith(os.path.realpath(folder) + os.sep) for folder in library_paths)
        if not os.path.isfile(path):
            raise Error(f"cannot find {show(from_problog(file))}")
        if not is_library and not (path.endswith(".py") and self.options.allow_python):
            hint = (
                "load it with a directive of its own, such as :- consult('file.pl'). A Python file needs --allow-python"
            )
            raise Error(f"{show(from_problog(file))} cannot be loaded while the program runs", None, hint)
        if os.path.basename(path) == "aproblog.py" and is_library:
            raise Error("library(aproblog) is not supported: plpcf computes probabilities only")
        database.use_module(file, selection, my_scope=None if str(scope) == "None" else str(scope))
        directives = database.find(logic.Term("_directive"))
        while directives is not None and (pending := database.get_node(directives).children):
            self.solve(pending.pop(0), [], database, self.place(call["current_clause"], call["parent"]))
        return True


def _try_call(goal: Any, *added: Any, **call: Any) -> Any:
    """Fails on any fault but a limit. library(scope) also relies on it failing for a conjunction."""
    try:
        if not (isinstance(goal, logic.Term) and goal.signature in (",/2", ";/2")):
            return _builtin_call(goal, added, **call)
    except (LimitError, MemoryError, RecursionError):
        raise
    except Exception:
        pass
    return True, call["callback"].notifyComplete()


def _refuse_scope(*_: Any, **__: Any) -> bool:
    raise Error("call_in_scope and subquery_in_scope are not supported", None, "use library(scope) in their place")
