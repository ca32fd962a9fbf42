"""Finding every procedure that a goal can reach, and making its rules, before any of them runs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from plpcf.base.errors import Span
from plpcf.base.graphs import components
from plpcf.base.progress import check_time
from plpcf.grounding.native.choices import Choices
from plpcf.grounding.native.ground import GroundRules
from plpcf.grounding.native.procedures import (
    AUXILIARY,
    Call,
    Pattern,
    Procedure,
    Request,
    Rule,
    Unsupported,
    call_of,
    closed_pattern,
)
from plpcf.grounding.native.tabling import Tabler
from plpcf.syntax.goals import free_variables
from plpcf.syntax.terms import (
    AND,
    FALSE,
    OR,
    Clause,
    Goal,
    Struct,
    Term,
    Var,
    conjunction,
    is_ground,
    links,
    subterms,
    variables,
)
from plpcf.syntax.unify import Bindings, instance, substitute
from plpcf.transform import Program, Twin

if TYPE_CHECKING:
    from plpcf.grounding.native.compiler.environment import Environment

Predicate: TypeAlias = tuple[str, int, int]  # A name, an arity and a world.

_MAX_PATTERNS = 100  # For one predicate. A recursion that passes on ever larger unbound terms would never run out.
_MAX_PATTERN_SIZE = 200
_NOTHING = closed_pattern(AUXILIARY, 0, 0)


class GoalCall(NamedTuple):
    """A goal, as a call whose outputs are the values of `variables`."""

    request: Request
    variables: list[Var]


class _Uncompiled(NamedTuple):
    """One head of a clause that must be compiled for each pattern."""

    position: int
    clause: Clause
    head: int


class _Linked:
    """What has been made of the actual world's clauses, or of one twin's."""

    def __init__(self, twin_clauses: Sequence[Clause] = ()) -> None:
        self.twin_clauses = twin_clauses
        self.by_predicate: dict[Predicate, list[Clause]] = {}
        for clause in twin_clauses:
            self.by_predicate.setdefault(_predicate(clause.heads[0]), []).append(clause)
        self.procedures: dict[Pattern | Predicate, Procedure] = {}  # A closed one is found by its predicate.
        self.rules: dict[Predicate, list[Rule | _Uncompiled]] = {}  # What the predicate's patterns share.
        self.goals: dict[Term, GoalCall] = {}


class Linker:
    """It keeps the procedures, and so the answers, of the actual world and of each twin that it has seen."""

    def __init__(self, model: Program, tabler: Tabler) -> None:
        self._model, self._definitions = model, model.definitions
        self._tabler, self._store = tabler, tabler.store
        self._choices = Choices(model, tabler)
        self._ground = GroundRules(tabler, self._choices, self.defines, self._request)
        self._environment: Environment | None = None
        self.size = 0  # The twins' clauses and goals.
        self.orders_recursion = False  # Whether any goal so far has needed the proofs of a recursion in their order.
        self._actual, self._twin = _Linked(), _Linked()
        self._twins: dict[int, _Linked] = {}  # By the identity of their clauses, which are slow to hash.
        # What is under way in one call of `entry`.
        self._new: list[tuple[Procedure, Sequence[Clause]]] = []
        self._patterns: Counter[Predicate] = Counter()
        self._ordered_calls: dict[Procedure, list[Procedure]] = defaultdict(list)

    def enter(self, twin: Twin) -> None:
        if twin.clauses is self._twin.twin_clauses:
            return
        if id(twin.clauses) not in self._twins:
            self._twins[id(twin.clauses)] = _Linked(twin.clauses)
            self.size += len(twin.clauses)
        self._twin = self._twins[id(twin.clauses)]
        if self._environment:
            self._environment.forget_twin()

    def entry(self, goal: Goal) -> GoalCall:
        """Raises `Unsupported`, and then keeps nothing of the attempt."""
        found = self._twin.goals.get(goal.term)
        if found is None:
            try:
                found = self._entry(*goal)
                if self._new:
                    self._make_rules()
            except BaseException:
                self._forget_new()
                raise
            self._twin.goals[goal.term] = found
            self.size += 1
        return found

    # What the compiler asks.

    def defines(self, atom: Struct) -> bool:
        name, args, world = atom
        return (name, len(args)) in self._definitions or (name, len(args), world) in self._twin.by_predicate

    def clauses_of(self, atom: Struct) -> Sequence[Clause]:
        return self._clauses(_predicate(atom))

    def procedure(self, call: Call, caller: Procedure | None, span: Span) -> Procedure:
        pattern, predicate = call.pattern, _predicate(call.pattern.atom)
        if pattern.is_closed:
            return self._closed(predicate)
        procedures = self._home(predicate).procedures
        if pattern not in procedures:
            self._patterns[predicate] += 1
            size = len(list(subterms(pattern.atom))) - len(pattern.atom.args)
            if self._patterns[predicate] > _MAX_PATTERNS or size > _MAX_PATTERN_SIZE:
                raise Unsupported("this clause passes on terms that are partly unbound", span)
            procedures[pattern] = self._planned(pattern, self._clauses(predicate))
        return self._called(procedures[pattern], caller)

    def auxiliary(self, call: Call, head: Struct, body: Term, caller: Procedure | None, span: Span) -> Procedure:
        # The caller's slots may have got into the goal, and must not be taken for those of the new procedure.
        renaming: Bindings = {variable: Var(f"_{variable.name}") for variable in variables(head, body)}
        procedure = self._auxiliary(call.pattern, instance(head, renaming), substitute(body, renaming), span)
        return self._called(procedure, caller)

    # Procedures

    def _entry(self, goal: Term, span: Span) -> GoalCall:
        if type(goal) is Struct and self.defines(goal):
            if is_ground(goal):
                return GoalCall(self._request(goal, span), [])
            call = call_of(goal, lambda _: False)
            return GoalCall((self.procedure(call, None, span), self._store.values(call.inputs)), call.outputs)
        head = Struct(AUXILIARY, tuple(free_variables(goal)))
        call = call_of(head, lambda _: False)
        return GoalCall((self._for_written_goal(call.pattern, head, goal, span), ()), call.outputs)

    def _request(self, ground: Term, span: Span) -> Request:
        if type(ground) is Struct and self.defines(ground):
            name, args, world = ground
            return self._closed((name, len(args), world)), self._store.values(args)
        return self._for_written_goal(_NOTHING, _NOTHING.atom, ground, span), ()

    def _closed(self, predicate: Predicate) -> Procedure:
        found = self._twin.procedures.get(predicate) or self._actual.procedures.get(predicate)
        if found is None:
            found = self._planned(closed_pattern(*predicate), self._clauses(predicate))
            self._home(predicate).procedures[predicate] = found
        return found

    def _for_written_goal(self, pattern: Pattern, head: Struct, goal: Term, span: Span) -> Procedure:
        body = self._with_totals(Clause((head,), (), (goal,), span)).body
        return self._auxiliary(pattern, head, conjunction(body), span)

    def _auxiliary(self, pattern: Pattern, head: Struct, body: Term, span: Span) -> Procedure:
        return self._planned(pattern, [Clause((head,), (), links(AND, branch), span) for branch in links(OR, body)])

    def _planned(self, pattern: Pattern, clauses: Sequence[Clause]) -> Procedure:
        procedure = Procedure(pattern)
        self._new.append((procedure, clauses))
        return procedure

    def _called(self, procedure: Procedure, caller: Procedure | None) -> Procedure:
        if caller and caller.pattern.is_ordered and procedure.pattern.is_ordered:
            self._ordered_calls[caller].append(procedure)
        return procedure

    def _home(self, predicate: Predicate) -> _Linked:
        name, arity, world = predicate
        return self._twin if world or (name, arity) in self._model.comparisons else self._actual

    def _clauses(self, predicate: Predicate) -> Sequence[Clause]:
        if self._home(predicate) is self._actual:
            return self._definitions[predicate[:2]]
        return self._twin.by_predicate.get(predicate, ())

    def _forget_new(self) -> None:
        for procedure, _ in self._new:
            pattern, predicate = procedure.pattern, _predicate(procedure.pattern.atom)
            home = self._home(predicate)
            home.procedures.pop(predicate if pattern.is_closed else pattern, None)
            home.rules.pop(predicate, None)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._new.clear()
        self._ground.forget_literals()
        self._patterns.clear()
        self._ordered_calls.clear()

    # Rules

    def _make_rules(self) -> None:
        for procedure, clauses in self._new:  # The list grows meanwhile.
            for rule in self._shared_rules(procedure.pattern, clauses):
                if isinstance(rule, Rule):
                    self._ground.add(rule, procedure)
                else:
                    self._compile(rule, procedure)
        calls = self._ordered_calls
        for component in components(list(calls), lambda procedure: calls.get(procedure, ())):
            if len(component) > 1 or component[0] in calls.get(component[0], ()):
                self.orders_recursion = True
        self._start_afresh()

    def _shared_rules(self, pattern: Pattern, clauses: Sequence[Clause]) -> list[Rule | _Uncompiled]:
        if pattern.is_ordered or pattern.atom.name == AUXILIARY:
            return self._rules(pattern, clauses)
        predicate = _predicate(pattern.atom)
        known = self._home(predicate).rules
        if predicate not in known:
            known[predicate] = self._rules(pattern, clauses)
        return known[predicate]

    def _rules(self, pattern: Pattern, clauses: Sequence[Clause]) -> list[Rule | _Uncompiled]:
        """One for each head of the pattern's predicate."""
        signature, is_ordered = pattern.atom.signature, pattern.is_ordered
        rules: list[Rule | _Uncompiled] = []
        for clause in clauses:
            heads, _, body, _ = clause
            if body == (FALSE,):
                continue
            # A ground body comes to one gate, which would hide how many proofs it has.
            make = self._ground.rule if not (body and is_ordered) and self._ground.takes(clause) else _Uncompiled
            for number, head in enumerate(heads):
                if len(heads) == 1 or head.signature == signature:
                    rules.append(make(len(rules), clause, number))
        return rules

    def _compile(self, rule: _Uncompiled, procedure: Procedure) -> None:
        # A ground model need not wait for the compiler to load.
        from plpcf.grounding.native.compiler.environment import Environment
        from plpcf.grounding.native.compiler.rules import add_rule

        check_time()
        self._environment = self._environment or Environment(self._model, self._tabler, self._choices, self)
        clause = rule.clause if procedure.pattern.atom.name == AUXILIARY else self._with_totals(rule.clause)
        add_rule(procedure, rule.position, clause, rule.head, self._environment)

    def _with_totals(self, clause: Clause) -> Clause:
        from plpcf.transform.desugar.counting import with_totals

        return with_totals(clause, self._definitions)


def _predicate(atom: Struct) -> Predicate:
    return atom.name, len(atom.args), atom.world
