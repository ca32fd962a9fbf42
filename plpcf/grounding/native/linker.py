"""Finding every procedure that a goal can reach, and making its rules, before any of them runs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from plpcf.base.errors import Span
from plpcf.base.graphs import components
from plpcf.base.progress import check_time
from plpcf.grounding.native.ground import GroundClause, Interpreter, Literal
from plpcf.grounding.native.leaves import HeadChoice, Leaves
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
from plpcf.grounding.native.values import Values
from plpcf.syntax.goals import free_variables, is_control
from plpcf.syntax.terms import (
    AND,
    FALSE,
    NOT,
    OR,
    TRUE,
    Clause,
    Goal,
    Signature,
    Struct,
    Term,
    Var,
    conjunction,
    is_ground,
    links,
    matches,
    subterms,
    variables,
)
from plpcf.syntax.unify import Bindings, instance, match, substitute
from plpcf.transform import Program, Twin

if TYPE_CHECKING:
    from plpcf.grounding.native.environment import Environment

Predicate: TypeAlias = tuple[str, int, int]  # A name, an arity and a world.
Procedures: TypeAlias = dict[Pattern | Predicate, Procedure]  # A closed one is found by its predicate.

_MAX_PATTERNS = 100  # For one predicate. A recursion that passes on ever larger unbound terms would never run out.
_MAX_PATTERN_SIZE = 200
_NO_BINDINGS: Bindings = {}  # A large ground model would otherwise hold one for each of its choices.
_NOTHING = closed_pattern(AUXILIARY, 0, 0)


class GoalCall(NamedTuple):
    """A goal, as a call whose outputs are the values of `variables`."""

    request: Request
    variables: list[Var]


class Linker:
    """It keeps the actual world's procedures, and so their answers, from one twin to the next."""

    def __init__(self, model: Program, tabler: Tabler) -> None:
        self._model, self._definitions = model, model.definitions
        self._calls_choices = tabler.sees_every_call
        self._tabler, self._store = tabler, tabler.store
        self._leaves = Leaves(tabler.circuit, tabler.store, tabler.budget)
        self._interpret = Interpreter(tabler, self._leaves).run
        self._environment: Environment | None = None
        self.orders_recursion = False  # Whether any goal so far has needed the proofs of a recursion in their order.
        self._head_numbers: dict[Signature, dict[tuple[Term, ...], int]] = {}
        self._shared: Procedures = {}
        self._own: Procedures = {}  # Those of the twin.
        self._twin_clauses: dict[Predicate, list[Clause]] = {}
        self._entries: dict[Term, GoalCall] = {}
        # What is under way in one call of `entry`.
        self._new: list[tuple[Procedure, Sequence[Clause]]] = []
        self._literals: dict[Term, Literal] = {}
        self._patterns: Counter[Predicate] = Counter()
        self._ordered_calls: dict[Procedure, list[Procedure]] = defaultdict(list)

    @property
    def goal_count(self) -> int:
        return len(self._entries)

    def enter(self, twin: Twin) -> None:
        self._own, self._entries, self._twin_clauses = {}, {}, {}
        if self._environment:
            self._environment.forget_twin()
        for clause in twin.clauses:
            self._twin_clauses.setdefault(_predicate(clause.heads[0]), []).append(clause)

    def entry(self, goal: Goal) -> GoalCall:
        """Raises `Unsupported`, and then keeps nothing of the attempt."""
        found = self._entries.get(goal.term)
        if found is None:
            try:
                found = self._entry(*goal)
                if self._new:
                    self._make_rules()
            except BaseException:
                self._forget_new()
                raise
            self._entries[goal.term] = found
        return found

    # What the compiler asks.

    def defines(self, atom: Struct) -> bool:
        name, args, world = atom
        return (name, len(args)) in self._definitions or (name, len(args), world) in self._twin_clauses

    def clauses_of(self, atom: Struct) -> Sequence[Clause]:
        return self._clauses(_predicate(atom))

    def draw(self, goal: Term) -> HeadChoice | None:
        """The choice that a goal stands for, if its predicate has no other clause. Such a call needs no table."""
        if type(goal) is not Struct or goal.world or self._calls_choices:
            return None
        clauses = self._definitions.get((goal.name, len(goal.args)), ())
        if len(clauses) != 1 or not clauses[0].weights:
            return None
        clause, number = clauses[0], 0
        if len(clause.heads) > 1:
            if clause.heads[0].name != goal.name:
                return None
            # The heads of a named choice differ in their first argument.
            if goal.signature not in self._head_numbers:
                numbered = enumerate(clause.heads)
                self._head_numbers[goal.signature] = {head.args[:1]: at for at, head in numbered}
            number = self._head_numbers[goal.signature].get(goal.args[:1], 0)
        if clause.heads[number] == goal and is_ground(goal):
            return HeadChoice(clause, number, _NO_BINDINGS)
        bindings: Bindings = {}
        return HeadChoice(clause, number, bindings) if match(clause.heads[number], goal, bindings) else None

    def procedure(self, call: Call, caller: Procedure | None, span: Span) -> Procedure:
        pattern, predicate = call.pattern, _predicate(call.pattern.atom)
        if pattern.is_closed:
            return self._closed(predicate)
        home = self._home(predicate)
        if pattern not in home:
            self._patterns[predicate] += 1
            size = len(list(subterms(pattern.atom))) - len(pattern.atom.args)
            if self._patterns[predicate] > _MAX_PATTERNS or size > _MAX_PATTERN_SIZE:
                raise Unsupported("this clause passes on terms that are partly unbound", span)
            home[pattern] = self._planned(pattern, self._clauses(predicate))
        return self._called(home[pattern], caller)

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
        found = self._own.get(predicate) or self._shared.get(predicate)
        if found is None:
            found = self._planned(closed_pattern(*predicate), self._clauses(predicate))
            self._home(predicate)[predicate] = found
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

    def _home(self, predicate: Predicate) -> Procedures:
        name, arity, world = predicate
        return self._own if world or (name, arity) in self._model.comparisons else self._shared

    def _clauses(self, predicate: Predicate) -> Sequence[Clause]:
        if self._home(predicate) is self._own:
            return self._twin_clauses.get(predicate, ())
        return self._definitions[predicate[:2]]

    def _forget_new(self) -> None:
        for procedure, _ in self._new:
            pattern, predicate = procedure.pattern, _predicate(procedure.pattern.atom)
            self._home(predicate).pop(predicate if pattern.is_closed else pattern, None)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._new.clear()
        self._literals.clear()
        self._patterns.clear()
        self._ordered_calls.clear()

    # Rules

    def _make_rules(self) -> None:
        for procedure, clauses in self._new:  # The list grows meanwhile.
            for clause in clauses:
                if clause.body != (FALSE,):
                    self._add(procedure, clause)
        calls = self._ordered_calls
        for component in components(list(calls), lambda procedure: calls.get(procedure, ())):
            if len(component) > 1 or component[0] in calls.get(component[0], ()):
                self.orders_recursion = True
        self._start_afresh()

    def _add(self, procedure: Procedure, clause: Clause) -> None:
        """Make a rule of each head that belongs to the procedure."""
        name, args, _ = procedure.pattern.atom
        heads = [0]
        if len(clause.heads) > 1:
            heads = [at for at, head in enumerate(clause.heads) if head.signature == (name, len(args))]
        has_one_proof = procedure.is_closed or not clause.body or not procedure.pattern.is_ordered
        if has_one_proof and self._is_plain(clause):
            for head in heads:
                self._add_ground(procedure, clause, head)
        else:
            self._compile(procedure, clause if name == AUXILIARY else self._with_totals(clause), heads)

    def _compile(self, procedure: Procedure, clause: Clause, heads: list[int]) -> None:
        # A ground model need not wait for the compiler to load.
        from plpcf.grounding.native.compiler import add_rule
        from plpcf.grounding.native.environment import Environment

        check_time()
        self._environment = self._environment or Environment(self._model, self._tabler, self._leaves, self)
        for head in heads:
            add_rule(procedure, clause, head, self._environment)

    def _with_totals(self, clause: Clause) -> Clause:
        from plpcf.transform.desugar.counting import with_totals

        return with_totals(clause, self._definitions)

    def _is_plain(self, clause: Clause) -> bool:
        """Whether it is ground, and each of its goals is one of the model's atoms or is made of other goals."""
        heads, weights, body, _ = clause
        for goal in body:
            if goal in self._literals:  # It has passed before.
                continue
            if type(goal) is not Struct or not is_ground(goal):
                return False
            if not (self.defines(goal) or goal == TRUE or is_control(goal)):
                return False
        return all(map(is_ground, heads + weights))

    def _add_ground(self, procedure: Procedure, clause: Clause, head: int) -> None:
        pattern, (heads, weights, body, span) = procedure.pattern, clause
        inputs = heads[head].args
        outputs: Values = ()
        if pattern.outputs:
            bindings: Bindings = {}
            if not match(pattern.atom, heads[head], bindings):
                return
            inputs = tuple([bindings[slot] for slot in pattern.inputs])
            outputs = self._store.values([bindings[slot] for slot in pattern.outputs])
        draw = HeadChoice(clause, head, _NO_BINDINGS) if weights else None
        if body and (draw := self.draw(body[-1])):
            body = body[:-1]
        literals = [self._literals.get(goal) or self._new_literal(goal, span) for goal in body if goal != TRUE]
        rule = Rule(procedure.size, self._interpret, GroundClause(outputs, literals, draw), span)
        procedure.add(rule, procedure.all_positions, self._store.values(inputs))

    def _new_literal(self, goal: Term, span: Span) -> Literal:
        if matches(goal, NOT, 1):
            found = Literal(self._request(goal.args[0], span), is_negated=True)
        else:
            found = Literal(self._request(goal, span), is_negated=False)
        if found.request[0].pattern is not _NOTHING:  # A compound goal has the place of its own clause.
            self._literals[goal] = found
        return found


def _predicate(atom: Struct) -> Predicate:
    return atom.name, len(atom.args), atom.world
