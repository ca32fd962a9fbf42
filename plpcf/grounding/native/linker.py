"""Finding every procedure that a goal can reach, and making its rules, before any of them runs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plpcf.base.errors import Span
from plpcf.base.graphs import components
from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALWAYS, NEVER
from plpcf.grounding.native.code import Functions
from plpcf.grounding.native.compiler import add_rule
from plpcf.grounding.native.expressions import Calculator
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
from plpcf.grounding.native.services import Chooser, Services
from plpcf.grounding.native.tabling import Table, Tabler
from plpcf.grounding.native.values import Values
from plpcf.syntax.dialect import library_of
from plpcf.syntax.goals import free_variables, is_control
from plpcf.syntax.terms import (
    AND,
    FALSE,
    NOT,
    OR,
    TRUE,
    Clause,
    Goal,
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
from plpcf.transform.counting import with_totals

_MAX_PATTERNS = 100  # For one predicate. A recursion that passes on ever larger unbound terms would never run out.
_MAX_PATTERN_SIZE = 200
_NOTHING = Pattern(Struct(AUXILIARY), (), ())

Predicate = tuple[str, int, int]  # A name, an arity and a world.


class Literal(NamedTuple):
    """A goal of a ground clause."""

    request: Request
    is_negated: bool


class Question(NamedTuple):
    """A goal, as a call whose outputs are the values of `variables`."""

    request: Request
    variables: list[Var]


class Linker:
    """It keeps the actual world's procedures, and so their answers, from one twin to the next."""

    def __init__(self, model: Program, tabler: Tabler) -> None:
        self._model, self._tabler = model, tabler
        self.store = tabler.store
        self.functions = Functions(tabler)
        self.calculator = Calculator(tabler.store, tabler.budget)
        self.services = Services(tabler.circuit, tabler.store, tabler.budget)
        self.has_lists = any(library_of(directive) == "lists" for directive in model.directives)
        self._shared: dict[Pattern, Procedure] = {}
        self._own: dict[Pattern, Procedure] = {}  # Those of the twin.
        self._twin_clauses: dict[Predicate, list[Clause]] = {}
        self._questions: dict[Term, Question] = {}
        # What is under way in one call of `question`.
        self._new: list[tuple[Procedure, Sequence[Clause]]] = []
        self._patterns: Counter[Struct] = Counter()
        self._ordered_calls: dict[Procedure, list[Procedure]] = defaultdict(list)

    def enter(self, twin: Twin) -> None:
        self._own, self._questions, self._twin_clauses = {}, {}, {}
        for clause in twin.clauses:
            name, args, world = clause.heads[0]
            self._twin_clauses.setdefault((name, len(args), world), []).append(clause)

    def question(self, goal: Goal) -> Question:
        """Raises `Unsupported`, and then keeps nothing of the attempt."""
        found = self._questions.get(goal.term)
        if found is None:
            try:
                found = self._ask(goal)
                self._make_rules(goal.span)
            except BaseException:
                for procedure, _ in self._new:
                    self._home(procedure.pattern.atom).pop(procedure.pattern, None)
                raise
            finally:
                self._new.clear()
                self._patterns.clear()
                self._ordered_calls.clear()
            self._questions[goal.term] = found
        return found

    def defines(self, atom: Struct) -> bool:
        name, args, world = atom
        return (name, len(args)) in self._model.definitions or (name, len(args), world) in self._twin_clauses

    def procedure(self, call: Call, caller: Procedure | None, span: Span) -> Procedure:
        pattern = call.pattern
        if pattern.outputs and pattern not in self._home(pattern.atom):
            self._patterns[name := pattern.atom._replace(args=())] += 1
            size = len(list(subterms(pattern.atom))) - len(pattern.atom.args)
            if self._patterns[name] > _MAX_PATTERNS or size > _MAX_PATTERN_SIZE:
                raise Unsupported("this clause passes on terms that are partly unbound", span)
        return self._called(self._procedure(pattern), caller)

    def auxiliary(self, call: Call, head: Struct, body: Term, caller: Procedure | None, span: Span) -> Procedure:
        # The caller's slots may have got into the goal, and must not be taken for those of the new procedure.
        renaming: Bindings = {variable: Var(f"_{variable.name}") for variable in variables(head, body)}
        procedure = self._auxiliary(call.pattern, instance(head, renaming), substitute(body, renaming), span)
        return self._called(procedure, caller)

    def _called(self, procedure: Procedure, caller: Procedure | None) -> Procedure:
        if caller and caller.pattern.is_ordered and procedure.pattern.is_ordered:
            self._ordered_calls[caller].append(procedure)
        return procedure

    def _ask(self, goal: Goal) -> Question:
        term, span = goal
        if type(term) is Struct and self.defines(term):
            if is_ground(term):
                return Question(self._request(term, span), [])
            call = call_of(term, lambda _: False, is_ordered=False)
            return Question((self.procedure(call, None, span), self.store.values(call.inputs)), call.outputs)
        head = Struct(AUXILIARY, tuple(free_variables(term)))
        call = call_of(head, lambda _: False, is_ordered=False)
        return Question((self._written_goal(call.pattern, head, term, span), ()), call.outputs)

    def _written_goal(self, pattern: Pattern, head: Struct, goal: Term, span: Span) -> Procedure:
        body = with_totals(Clause((head,), (), (goal,), span), self._model.definitions).body
        return self._auxiliary(pattern, head, conjunction(body), span)

    def _home(self, atom: Struct) -> dict[Pattern, Procedure]:
        return self._own if atom.world or atom.signature in self._model.comparisons else self._shared

    def _procedure(self, pattern: Pattern) -> Procedure:
        home = self._home(pattern.atom)
        procedure = home.get(pattern)
        if procedure is None:
            name, args, world = pattern.atom
            if home is self._own:
                clauses = self._twin_clauses.get((name, len(args), world), [])
            else:
                clauses = self._model.definitions[name, len(args)]
            procedure = home[pattern] = Procedure(pattern)
            self._new.append((procedure, clauses))
        return procedure

    def _auxiliary(self, pattern: Pattern, head: Struct, body: Term, span: Span) -> Procedure:
        procedure = Procedure(pattern)
        self._new.append((procedure, [Clause((head,), (), links(AND, branch), span) for branch in links(OR, body)]))
        return procedure

    def _make_rules(self, span: Span) -> None:
        for procedure, clauses in self._new:  # The list grows meanwhile.
            name, args, _ = procedure.pattern.atom
            position = 0
            for clause in clauses:
                for number, head in enumerate(clause.heads):
                    if head.name == name and len(head.args) == len(args):
                        self._add(procedure, position, clause, number)
                        position += 1
        calls = self._ordered_calls
        for component in components(list(calls), lambda procedure: calls.get(procedure, ())):
            if len(component) > 1 or component[0] in calls.get(component[0], ()):
                raise Unsupported("the proofs of a recursive predicate are needed in their order", span)

    def _add(self, procedure: Procedure, position: int, clause: Clause, number: int) -> None:
        """A ground clause runs at most once, so it is not worth compiling."""
        if clause.body == (FALSE,):
            return
        head, pattern = clause.heads[number], procedure.pattern
        is_listed = not (clause.body and pattern.is_ordered) and all(map(self._is_plain, clause.body))
        if not (is_listed and clause.is_ground()):
            check_time()
            if pattern.atom.name != AUXILIARY:
                clause = with_totals(clause, self._model.definitions)
            add_rule(procedure, position, clause, number, self)
            return
        if pattern.outputs:
            bindings: Bindings = {}
            if not match(pattern.atom, head, bindings):
                return
            inputs = self.store.values([bindings[slot] for slot in pattern.inputs])
            outputs = self.store.values([bindings[slot] for slot in pattern.outputs])
        else:
            inputs, outputs = self.store.values(head.args), ()
        if clause.weights:
            rule = Rule(position, self._choose, (outputs, self.services.chooser(clause), number), clause.span)
        else:
            literals = [self._literal(goal, clause.span) for goal in clause.body if goal != TRUE]
            rule = Rule(position, self._deduce, (outputs, literals), clause.span)
        procedure.add(rule, tuple(range(len(inputs))), inputs)

    def _is_plain(self, goal: Term) -> bool:
        """Whether a goal is one of the model's atoms, or is made of other goals."""
        return type(goal) is Struct and (self.defines(goal) or goal == TRUE or is_control(goal))

    def _literal(self, goal: Term, span: Span) -> Literal:
        if matches(goal, NOT, 1):
            return Literal(self._request(goal.args[0], span), True)
        return Literal(self._request(goal, span), False)

    def _request(self, goal: Term, span: Span) -> Request:
        if type(goal) is Struct and self.defines(goal):
            name, args, world = goal
            return self._procedure(closed_pattern(name, len(args), world)), self.store.values(args)
        return self._written_goal(_NOTHING, _NOTHING.atom, goal, span), ()

    # The two kinds of ground rule.

    def _choose(self, constants: tuple[Values, Chooser, int], _: Values, table: Table) -> tuple[()]:
        outputs, chooser, head = constants
        table.proofs.append((outputs, chooser.leaf((), head)))
        return ()

    def _deduce(self, constants: tuple[Values, list[Literal]], _: Values, table: Table) -> Iterator[Request]:
        """It need not wait for an unfinished call, since the goals after that one are the same whatever it gives."""
        outputs, literals = constants
        tabler, gates = self._tabler, []
        for request, is_negated in literals:
            procedure, inputs = request
            if inputs not in procedure.known:
                yield request
            gate = procedure.known.get(inputs)
            if gate is None:
                gate = tabler.deny(request) if is_negated else tabler.assume(request)
            elif is_negated:
                gate = -gate
            if gate == NEVER:
                return
            gates.append(gate)
        gate = ALWAYS if not gates else gates[0] if len(gates) == 1 else tabler.conjoin(gates)
        if gate != NEVER:
            table.proofs.append((outputs, gate))
