"""The builtins of `syntax.builtins`, called on ProbLog's terms."""

from __future__ import annotations

from collections.abc import Callable

from plpcf.base.errors import Error
from plpcf.grounding.budget import STEP, Budget
from plpcf.grounding.problog.convert import ProblogTerm, from_problog
from plpcf.grounding.problog.unification import Arguments, Bindings, Running, unified
from plpcf.syntax import builtins
from plpcf.syntax.terms import Signature, Term

_STEPS_PER_SOLUTION = 5  # What it takes at least to build a solution and to try it.


def tests() -> dict[Signature, Callable[..., bool]]:
    """Those that need not look at a whole term run on ProbLog's own, since a conversion would."""
    converted = {signature: _test(test) for signature, test in builtins.TESTS.items() if signature not in _SHALLOW}
    return converted | _SHALLOW


def relations(budget: Budget) -> dict[Signature, Callable[..., list[Arguments]]]:
    converted = {signature: _relation(relation, budget) for signature, relation in builtins.RELATIONS.items()}
    return converted | {("=", 2): lambda left, right, **_: unified((left, right), 0, right)}


def _test(test: builtins.Test) -> Callable[..., bool]:
    return lambda *args, **_: test(*map(from_problog, args))


def _relation(relation: builtins.Relation, budget: Budget) -> Callable[..., list[Arguments]]:
    def call(*args: ProblogTerm, **_: object) -> list[Arguments]:
        given = tuple(map(from_problog, args))
        solutions = []
        for solution in relation(*given):
            solutions.append(solution)
            budget.afford(STEP * _STEPS_PER_SOLUTION * len(solutions))
        return [found for solution in solutions for found in _unified(args, given, solution)]

    return call


def _unified(args: Arguments, given: tuple[Term, ...], solution: tuple[Term, ...]) -> list[Arguments]:
    running = Running()
    computed = [
        (argument, running.term(after))
        for argument, before, after in zip(args, given, solution, strict=True)
        if after is not before
    ]
    bindings = Bindings()
    return [tuple(bindings.applied(args))] if bindings.unify(computed) else []


def _identical(left: ProblogTerm, right: ProblogTerm) -> bool:
    bindings = Bindings()
    try:
        return bindings.unify([(left, right)]) and not bindings
    except Error:  # A variable faces a term that contains it.
        return False


_SHALLOW: dict[Signature, Callable[..., bool]] = {
    ("\\=", 2): lambda left, right, **_: not Bindings().unify([(left, right)]),
    ("==", 2): lambda left, right, **_: _identical(left, right),
    ("\\==", 2): lambda left, right, **_: not _identical(left, right),
    ("var", 1): lambda term, **_: type(term) is int,
    ("nonvar", 1): lambda term, **_: type(term) is not int,
    ("ground", 1): lambda term, **_: type(term) is not int and term.is_ground(),
}
