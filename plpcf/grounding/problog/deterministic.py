"""The builtins of `syntax.builtins`, called on ProbLog's terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from plpcf.base.errors import Error
from plpcf.grounding.problog.convert import Call, ProblogTerm, from_problog, measure
from plpcf.grounding.problog.tabling import TablingEngine
from plpcf.grounding.problog.unification import Arguments, Bindings, Running, unified
from plpcf.syntax import builtins
from plpcf.syntax.terms import Signature, Term

_STEPS_PER_SOLUTION = 5  # What it takes to build a solution and to try it.
_SIZE_PER_STEP = 2  # Of the terms that are converted.


def tests(engine: TablingEngine) -> dict[Signature, Callable[..., bool]]:
    """Those that need not look at a whole term run on ProbLog's own, since a conversion would."""
    return {signature: partial(_holds, engine, test) for signature, test in builtins.TESTS.items()} | _SHALLOW


def relations(engine: TablingEngine) -> dict[Signature, Callable[..., list[Arguments]]]:
    converted = {signature: partial(_solutions, engine, each) for signature, each in builtins.RELATIONS.items()}
    return {**converted, ("=", 2): lambda left, right, **_: unified((left, right), 0, right)}


def _holds(engine: TablingEngine, test: builtins.Test, /, *args: ProblogTerm, **_: Call) -> bool:
    return test(*_converted(engine, args))


def _solutions(engine: TablingEngine, relation: builtins.Relation, /, *args: ProblogTerm, **_: Call) -> list[Arguments]:
    given, solutions = _converted(engine, args), []
    for solution in relation(*given):  # They may never end, so each is paid for before any is converted.
        engine.spend(_STEPS_PER_SOLUTION)
        solutions.append(solution)
    return [found for solution in solutions for found in _unified(args, given, solution)]


def _converted(engine: TablingEngine, args: Arguments) -> tuple[Term, ...]:
    engine.spend(sum(measure(argument).size for argument in args) // _SIZE_PER_STEP)
    return tuple(map(from_problog, args))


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
