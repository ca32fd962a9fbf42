"""Which parts of a body are goals, and which are data."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Container, Iterable
from typing import TypeGuard

from plpcf.syntax.terms import AND, NOT, OR, Signature, Struct, Term, Var, chain, links, names_in, subterms, variables

CONTROL = frozenset((AND, OR, NOT))
CUT = Struct("!")
CONDITIONALS = frozenset(("->", "*->", "!", "once", "ignore"))

# For each meta-predicate of ProbLog and its libraries: the arguments that it calls, and how many arguments it adds.
META: dict[Signature, dict[int, int]] = {
    **{(name, 3): {1: 0} for name in ("findall", "all", "all_or_none")},
    **{(name, 1): {0: 0} for name in ("once", "ignore", "possible", "not")},
    **{(name, 2): {0: 0, 1: 0} for name in ("forall", "on_fail", "->", "*->")},
    **{(name, arity): {0: arity - 1} for name in ("call", "call_nc", "try_call") for arity in range(1, 10)},
    **{("maplist", arity): {0: arity - 1} for arity in range(2, 6)},
    **{(name, arity): {0: arity - 1} for name in ("foldl", "scanl") for arity in range(4, 8)},
    **{signature: {0: 1} for signature in (("include", 3), ("exclude", 3), ("partition", 4))},
    **{signature: {0: 2} for signature in (("partition", 5), ("convlist", 3))},
    **{signature: {0: 0} for signature in (("collectgroup", 4), ("collect_list", 3), ("collect_list", 4))},
    ("foldl_noinit", 3): {0: 3},
    ("aggregate", 5): {0: 2, 3: 0},
}
ADDED = Var("_#added")  # Stands for each argument that maplist and its kin add to a closure.
# The goals that evaluate their arguments. There, and only there, `count(Goal)` and `sum(X, Goal)` are functions.
ARITHMETIC = frozenset(("is", "<", ">", "=<", ">=", "=:=", "=\\="))
# The goals that compare two terms as they stand, each with its counterpart in arithmetic.
EQUALITIES = {"=": "=:=", "==": "=:=", "\\=": "=\\=", "\\==": "=\\="}
TOTALS = frozenset([("count", 1), ("sum", 2)])
_SPECIAL_NAMES = CONTROL | ARITHMETIC | {name for name, _ in META}
_NOT_FLAT = _SPECIAL_NAMES | CONDITIONALS

SIDE_EFFECTS = frozenset(
    ("assertz", "retract", "retractall", "recorda", "recordz", "erase", "seq")
    + ("consult", "use_module", "sqlite_load", "csv_load")
)
# Goals that change the program, read it, or build what they call. `call` here is `call(Variable)`.
OPAQUE = SIDE_EFFECTS | frozenset(
    ["call", "clause", "subquery", "cut", "recorded", "=>", ":", "find_scope", "call_in_scope", "subquery_in_scope"]
)

# The arguments whose variables a goal never binds.
_LOCAL = {(NOT, 1): (0,), ("forall", 2): (0, 1), ("aggregate", 5): (1, 3), ("collect_list", 3): (0, 1)}
_LOCAL |= {(name, 3): (0, 1) for name in ("findall", "all", "all_or_none")}

Rewrite = Callable[[Struct], Term]


def is_control(goal: Term) -> TypeGuard[Struct]:
    """Whether it is a conjunction, a disjunction or a negation, and not just named like one."""
    if type(goal) is not Struct or goal.name not in CONTROL:
        return False
    return len(goal.args) == 1 if goal.name == NOT else len(goal.args) > 1


def is_comparison(term: Term) -> TypeGuard[Struct]:
    return type(term) is Struct and term.name in EQUALITIES and len(term.args) == 2


def has_conditionals(*goals: Term) -> bool:
    return not CONDITIONALS.isdisjoint(names_in(goals))


def are_flat(goals: Iterable[Term]) -> bool:
    """Whether each is an unprimed literal whose arguments are constants. This sees every atom of a large model."""
    for goal in goals:
        if type(goal) is not Struct or goal.world:
            return False
        if goal.name in _NOT_FLAT:
            if goal.name != NOT or len(goal.args) != 1 or not are_flat(goal.args):
                return False
            continue
        for argument in goal.args:
            if type(argument) is Var or (type(argument) is Struct and (argument.args or argument.world)):
                return False
    return True


def map_subgoals(goal: Struct, rewrite: Callable[[Term], Term], defined: Container[Signature]) -> Term:
    """Rewrite the whole goals that stand directly inside a connective, a meta-predicate, a `count` or a `sum`."""
    if has_totals(goal):
        return map_totals(goal, lambda total: total._replace(args=(*total.args[:-1], rewrite(total.args[-1]))))
    if is_control(goal):
        parts = [rewrite(part) for part in goal.args]
        if goal.name == AND:
            parts = [inner for part in parts for inner in links(AND, part)]
        return goal._replace(args=tuple(parts)) if goal.name == NOT else chain(goal.name, parts)
    called = {} if goal.signature in defined else META.get(goal.signature, {})
    return goal._replace(args=tuple(rewrite(arg) if called.get(at) == 0 else arg for at, arg in enumerate(goal.args)))


def map_atoms(goal: Term, rewrite: Rewrite, defined: Container[Signature], world: int = 0) -> Term:
    """Rewrite each atom that `goal` calls. A goal that is only known at run time is passed as `call(Variable)`.

    A prime on a compound goal moves to the unprimed atoms inside it.
    A model's own predicate (one that is `defined`) is no meta-predicate, whatever its name.
    """
    if type(goal) is not Struct:
        return _unwrapped(rewrite(Struct("call", (goal,), world))) if type(goal) is Var else goal
    world = goal.world or world
    if is_control(goal):
        return Struct(goal.name, tuple([map_atoms(part, rewrite, defined, world) for part in goal.args]))
    if has_totals(goal):
        return map_totals(goal.within(0), lambda total: _map_total(total, rewrite, defined, world))
    if goal.name not in _SPECIAL_NAMES or goal.signature not in META or goal.signature in defined:
        return rewrite(goal if goal.world == world else goal.within(world))
    args = list(goal.args)
    for position, added in META[goal.signature].items():
        args[position] = _map_closure(args[position], added, rewrite, defined, world)
    return args[0] if goal.signature == ("call", 1) and type(args[0]) is Struct else Struct(goal.name, tuple(args))


def has_totals(goal: Term) -> bool:
    """Whether it is an `is` or a comparison with a `count` or a `sum` in it."""
    if type(goal) is not Struct or goal.name not in ARITHMETIC or len(goal.args) != 2:
        return False
    return any(type(part) is Struct and part.signature in TOTALS for part in subterms(*goal.args))


def map_totals(expression: Term, rewrite: Rewrite) -> Term:
    """Rewrite each `count` and `sum` of an expression or a comparison, but not those inside another."""
    if type(expression) is not Struct or not expression.args:
        return expression
    if expression.signature in TOTALS:
        return rewrite(expression)
    return expression._replace(args=tuple([map_totals(argument, rewrite) for argument in expression.args]))


def _map_total(total: Struct, rewrite: Rewrite, defined: Container[Signature], world: int) -> Term:
    *amount, goal = total.args
    return Struct(total.name, (*amount, map_atoms(goal, rewrite, defined, total.world or world)))


def _map_closure(closure: Term, added: int, rewrite: Rewrite, defined: Container[Signature], world: int) -> Term:
    if not added or type(closure) is not Struct:
        return map_atoms(closure, rewrite, defined, world)
    whole = closure._replace(args=closure.args + (ADDED,) * added)
    mapped = map_atoms(whole, rewrite, defined, world)
    assert type(mapped) is Struct
    return mapped._replace(args=mapped.args[:-added])


def _unwrapped(goal: Term) -> Term:
    return goal.args[0] if type(goal) is Struct and goal.name == "call" and not goal.world else goal


def atoms(goals: Iterable[Term], defined: Container[Signature]) -> list[Struct]:
    """The atoms that the goals call."""
    found: list[Struct] = []
    for goal in goals:
        if type(goal) is Struct and goal.name not in _SPECIAL_NAMES:
            found.append(goal)
        elif is_control(goal) and not goal.world:  # No need to build it anew.
            found += atoms(goal.args, defined)
        else:
            map_atoms(goal, functools.partial(_noted, found), defined)
    return found


def _noted(found: list[Struct], atom: Struct) -> Struct:
    found.append(atom)
    return atom


def free_variables(*goals: Term) -> list[Var]:
    """The variables of the goals, but for those local to a negation, a `count`, a `findall` or their kin."""
    found: list[Var] = []
    for goal in goals:
        if type(goal) is Struct and goal.name in (AND, OR, "->", "*->", "once"):
            found += free_variables(*goal.args)
        elif has_totals(goal):
            found += variables(map_totals(goal, lambda _: 0))
        elif type(goal) is Struct and (local := _LOCAL.get(goal.signature)):
            found += variables(*(argument for position, argument in enumerate(goal.args) if position not in local))
        else:
            found += variables(goal)
    return list(dict.fromkeys(found))


def mentions(*terms: Term) -> Counter[Var]:
    """How often each variable occurs."""
    return Counter(term for term in subterms(*terms) if type(term) is Var)


def shared_variables(goal: Term, in_clause: Counter[Var]) -> list[Var]:
    """The variables that a goal may bind for the rest of its clause, whose `mentions` are given."""
    inside = mentions(goal)
    return [variable for variable in free_variables(goal) if in_clause[variable] > inside[variable]]
