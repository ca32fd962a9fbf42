"""A clause with variables, compiled for one pattern of bound arguments.

    ill(X, T) :- S is T - 1, meets(X, Y), ill(Y, S).

with X and T bound becomes, in outline:

    s = t - 1
    for (y,), met in the rows of meets(x, _):
        was_ill = the gate of ill(y, s)
        table.proofs.append(((), combine(ALL, (met, was_ill))))
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from plpcf.circuit.gates import ALWAYS, NEVER
from plpcf.grounding.budget import STEP
from plpcf.grounding.native.choices import HeadChoice
from plpcf.grounding.native.compiler.arithmetic import ArithmeticWriter
from plpcf.grounding.native.compiler.code import Code, Rest, as_tuple
from plpcf.grounding.native.compiler.environment import Environment
from plpcf.grounding.native.compiler.scope import Failure, Scope
from plpcf.grounding.native.procedures import AUXILIARY, Call, Procedure, Row, Rule, Unsupported, Wanted, call_of
from plpcf.grounding.native.values import Value
from plpcf.syntax import builtins
from plpcf.syntax.arithmetic import COMPARISONS
from plpcf.syntax.goals import free_variables, is_control
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import AND, NIL, OR, Clause, Struct, Term, Var, is_ground, negation, variables
from plpcf.syntax.unify import argument_pairs, substitute
from plpcf.transform.desugar.counting import PROOF, TOTAL
from plpcf.transform.worlds.guards import BOUND, SPARED


def add_rule(procedure: Procedure, position: int, clause: Clause, head: int, environment: Environment) -> None:
    """Compile one head of a clause. Raises `Unsupported` if an answer or a goal may not be ground enough."""
    try:
        _Compiler(procedure, clause, environment).compile(position, head)
    except Failure:
        return


class _Compiler:
    def __init__(self, procedure: Procedure, clause: Clause, environment: Environment) -> None:
        self._procedure, self._clause, self._environment = procedure, clause, environment
        self._wanted = procedure.pattern.wanted
        self._code = Code(environment.functions, clause.span)
        self._scope = Scope(self._code, environment.store)
        self._arithmetic = ArithmeticWriter(self._code, self._scope, environment.computations)
        self._links, self._choices, self._runtime = environment.links, environment.choices, environment.runtime
        self._later = list(reversed(clause.body))  # The goals that are still to be compiled, the next one last.
        self._overtaken: set[Struct] = set()
        self._gates: list[str] = []

    def compile(self, position: int, head: int) -> None:
        code, scope, pattern = self._code, self._scope, self._procedure.pattern
        inputs = [scope.bind(slot) for slot in pattern.inputs]
        required = self._unify_head(self._clause.heads[head])
        while self._later:
            self._goal(scope.resolved(self._later.pop()))
        if self._clause.weights:
            own = variables(*self._clause.heads, *self._clause.weights)
            self._choose(HeadChoice(self._clause, head, {variable: scope.resolved(variable) for variable in own}))
        outputs = self._values(map(scope.resolved, pattern.outputs))
        gate = self._gates[0] if self._gates else str(ALWAYS)
        if len(self._gates) > 1:
            gate = code.assign(f"combine(ALL, {as_tuple(self._gates)})")
            code.skip_if(f"{gate} == {NEVER}")
        code.write(f"table.proofs.append(({outputs}, {gate}))", f"spend({STEP})")
        rule = Rule(position, code.function(inputs), code.constants, self._clause.span)
        self._procedure.add(rule, tuple(required), tuple(required.values()))

    def _unify_head(self, head: Struct) -> dict[int, Value]:
        """Returns the inputs that must equal a constant, which the procedure's index sees to."""
        pattern, required = self._procedure.pattern, {}
        pairs = argument_pairs(pattern.atom, head)
        if pairs is None:
            raise Failure
        for slot, argument in pairs:
            if slot in pattern.inputs and is_ground(argument):
                required[pattern.inputs.index(slot)] = self._environment.store.value(argument)
            else:
                self._scope.unify(slot, argument)
        return required

    def _values(self, terms: Iterable[Term]) -> str:
        return as_tuple([self._scope.value(term) for term in terms])

    def _goal(self, goal: Term) -> None:
        if type(goal) is not Struct:
            raise Unsupported(f"{key(goal)} is not known to be a goal", self._clause.span)
        if (choice := self._choices.named_by(goal)) and not self._scope.unbound(goal):
            self._choose(choice)
        elif self._is_call(goal):
            self._atom(goal)
        elif is_control(goal) and goal.name == AND:
            self._later += reversed(goal.args)
        elif is_control(goal) and goal.name == OR:
            self._call(*self._link(goal, self._needed(goal), self._wanted))
        else:
            self._other(goal)

    def _atom(self, goal: Struct) -> None:
        scope = self._scope
        # It is linked as written in any case, so that a better order never changes which clauses are accepted.
        procedure, call = self._link(goal, scope.unbound(goal), self._wanted)
        if call.outputs and self._wanted is Wanted.ANSWERS and goal not in self._overtaken:
            later = [scope.resolved(other) for other in reversed(self._later)]
            if (position := self._environment.joins.guide(goal, later, scope.is_bound)) is not None:
                self._overtaken.add(goal)
                self._later += [goal, self._later.pop(-1 - position)]
                return
        self._call(procedure, call)

    def _choose(self, choice: HeadChoice) -> None:
        code = self._code
        if choice.bindings:
            choices = self._choices.of_clause(choice.clause)
            binding = self._values(choice.bindings[variable] for variable in choices.variables)
            leaf = f"{code.constant(choices.leaf)}({binding}, {code.constant(choice.head)})"
        else:
            leaf = f"{code.constant(self._choices.leaf)}({code.constant(choice)})"
        self._gates.append(code.assign(leaf))

    def _other(self, goal: Struct) -> None:
        scope, runtime = self._scope, self._runtime
        match goal.name, goal.args:
            case "true", []:
                pass
            case "fail" | "false", []:
                raise Failure
            case "\\+" | "not", [negated]:
                self._negation(negated)
            case "forall", [condition, action]:
                self._negation(Struct(AND, (condition, negation(action))))
            case "call", [Struct() as closure, *added]:
                self._later.append(closure._replace(args=(*closure.args, *added)))
            case "once", [called] if needed := self._needed(called):
                self._collect(runtime.first, *self._link(called, needed, Wanted.FIRST))
            case "once", [called]:
                self._call(*self._link(called, []))
            case "possible", [called]:
                self._collect(runtime.possible, *self._link(called, self._needed(called)))
            case "findall", [template, called, result]:
                self._collect_items(runtime.lists, template, called, Wanted.PROOFS, result)
            case name, [each, item, called, task, result] if name == TOTAL:
                self._total(each, item, called, task, result)
            case name, [overruled, _] if name == SPARED and not scope.unbound(overruled):
                self._negation(overruled)
            case name, [target, _] if name == BOUND and not scope.unbound(target):
                pass
            case _:
                self._builtin(goal)

    def _builtin(self, goal: Struct) -> None:
        code, scope = self._code, self._scope
        match goal.name, goal.args:
            case "=", [left, right]:
                scope.unify(left, right)
            case "\\=" | "\\==" | "==", [left, right] if not scope.unbound(goal):
                code.skip_if(f"{scope.value(left)} {'!=' if goal.name == '==' else '=='} {scope.value(right)}")
            case "is", [result, expression]:
                scope.match(result, self._arithmetic.result(expression))
            case name, [_, _] if name in COMPARISONS:
                self._arithmetic.compare(goal)
            case "between", [low, high, Var() as number] if not scope.is_bound(number):
                numbers = f"{code.constant(self._runtime.integers)}{self._values([low, high])}"
                code.loop(scope.bind(number), numbers)
            case "between", [_, _, _]:
                self._within(goal)
            case _ if goal.signature in builtins.TESTS:
                code.skip_if(f"not {self._general(goal, 'holds', builtins.TESTS[goal.signature])}")
            case _:
                self._relation(goal)

    def _within(self, between: Struct) -> None:
        low, high, number = names = [self._scope.value(argument) for argument in between.args]
        are_integers = " and ".join(f"type({name}) is int" for name in names)
        general = self._general(between, "solutions", builtins.RELATIONS[between.signature])
        self._code.skip_if(f"not ({low} <= {number} <= {high} if {are_integers} else list({general}))")

    def _relation(self, goal: Struct) -> None:
        if (relation := self._relation_for(goal)) is None:
            raise Unsupported(f"only ProbLog can run {show_signature(goal.signature)} here", self._clause.span)
        solutions = self._general(goal, "solutions", relation)
        self._code.loop(as_tuple(map(self._scope.bind, self._scope.unbound(goal))), solutions)

    def _relation_for(self, goal: Struct) -> builtins.Relation | None:
        """A builtin whose solutions are ground, given what is bound now."""
        if (predicate := self._environment.builtin(goal)) is None:
            return None
        inputs = {position for position, argument in enumerate(goal.args) if not self._scope.unbound(argument)}
        return predicate.relation if any(map(inputs.issuperset, predicate.needs)) else None

    def _is_call(self, goal: Struct) -> bool:
        return self._links.defines(goal) and not self._relation_for(goal)

    def _general(self, goal: Struct, method: str, function: builtins.Test | builtins.Relation) -> str:
        inputs = self._scope.bound(goal)
        call = self._runtime.builtin(goal, inputs, self._scope.unbound(goal))
        return f"{self._code.constant(call)}.{method}({self._code.constant(function)}, {self._values(inputs)})"

    # Calls

    def _needed(self, goal: Term) -> list[Var]:
        """The variables that a goal binds, and that the rest of the clause reads."""
        rest = map(self._scope.resolved, (*self._later, *self._procedure.pattern.outputs))
        read = set(variables(*rest))
        return [variable for variable in self._scope.unbound(*self._bindable(goal)) if variable in read]

    def _bindable(self, goal: Term) -> list[Var]:
        """As `free_variables`, but a predicate of the model has no local ones, even if it is called `forall`."""
        if type(goal) is not Struct or self._links.defines(goal):
            return variables(goal)
        if goal.name in (AND, OR, "once"):
            return [variable for part in goal.args for variable in self._bindable(part)]
        return variables(goal.args[-1]) if goal.name == TOTAL else free_variables(goal)

    def _link(self, goal: Term, outputs: list[Var], wanted: Wanted = Wanted.ANSWERS) -> tuple[Procedure, Call]:
        """The procedure that gives these variables of a goal."""
        scope, links, span = self._scope, self._links, self._clause.span
        if type(goal) is Struct and self._is_call(goal) and outputs == scope.unbound(goal):
            call = call_of(goal, scope.is_bound, wanted)
            return links.procedure(call, self._procedure, span), call
        head = Struct(AUXILIARY, (*scope.bound(goal), *outputs))
        call = call_of(head, scope.is_bound, wanted)
        return links.auxiliary(call, head, goal, self._procedure, span), call

    def _look_up(self, procedure: Procedure, call: Call, result: str) -> tuple[str, str]:
        """Set `result` to what is known of a call, and else have it run. Returns code for its table and its request."""
        code = self._code
        known = code.constant(procedure.gates if procedure.is_closed else procedure.rows)
        request = f"({code.constant(procedure)}, inputs)"
        code.write(f"inputs = {self._values(call.inputs)}", f"{result} = {known}.get(inputs)")
        code.write(f"if {result} is None:", f"    spend({STEP})", f"    yield {request}")
        return known, request

    def _call(self, procedure: Procedure, call: Call) -> None:
        code = self._code
        result = code.local() if procedure.is_closed else "rows"
        known, request = self._look_up(procedure, call, result)
        rest = Rest(code)
        so_far = f"wait({request}, table, {code.constant(rest)}, locals())"
        if procedure.is_closed:
            code.write(f"    {result} = {known}.get(inputs) or dict({so_far}).get((), {NEVER})")
            rest.begins(f"_, {result}")
            self._require(result)
        else:
            code.write(f"    rows = {known}[inputs] if inputs in {known} else {so_far}", "spend(len(rows) + 1)")
            rest.begins(self._loop_over("rows", [self._scope.bind(variable) for variable in call.outputs]))

    def _negation(self, goal: Term) -> None:
        gate = self._code.local()
        known, request = self._look_up(*self._link(goal, []), gate)
        self._code.write(f"    {gate} = -{known}[inputs] if inputs in {known} else deny({request})")
        self._code.write(f"else: {gate} = -{gate}")
        self._require(gate)

    def _require(self, gate: str) -> None:
        self._code.skip_if(f"{gate} == {NEVER}")
        self._gates.append(gate)

    def _loop_over(self, rows: str, outputs: list[str]) -> str:
        self._gates.append(gate := self._code.local())
        target = f"{as_tuple(outputs)}, {gate}"
        self._code.loop(target, rows)
        return target

    def _collect(self, gather: Callable[..., list[Row]], procedure: Procedure, call: Call) -> None:
        _, request = self._look_up(procedure, call, "rows")
        rows = f"collect({self._code.constant(gather)}, {request})"
        self._loop_over(rows, [self._scope.bind(variable) for variable in call.outputs])

    def _total(self, each: Term, item: Term, goal: Term, task: Term, result: Term) -> None:
        """See `transform.desugar.counting`."""
        wanted = Wanted.PROOFS if each == PROOF else Wanted.ANSWERS
        if each == PROOF:  # In `findall(_, Goal, L), length(L, N)` the items are never bound, and never read.
            blanks = set(self._scope.unbound(item)).difference(variables(goal))
            item = substitute(item, dict.fromkeys(blanks, NIL))
        given = [task] if self._scope.unbound(result) else [task, result]
        self._collect_items(self._runtime.totals, item, goal, wanted, result, given)

    def _collect_items(
        self,
        gather: Callable[..., list[Row]],
        item: Term,
        goal: Term,
        wanted: Wanted,
        result: Term,
        given: Sequence[Term] = (),
    ) -> None:
        """Unify `result` with what `gather` makes of the items for which the goal holds, and of `given`."""
        code, scope = self._code, self._scope
        inputs = scope.bound(item, goal)
        call = call_of(Struct(AUXILIARY, (*inputs, Var("#item"))), scope.is_bound, wanted)
        head = Struct(AUXILIARY, (*inputs, item))
        procedure = self._links.auxiliary(call, head, goal, self._procedure, self._clause.span)
        arguments = self._values(given)
        _, request = self._look_up(procedure, call, "rows")
        value = code.local()
        self._loop_over(f"collect({code.constant(gather)}, {request}, *{arguments})", [value])
        scope.match(result, value)
