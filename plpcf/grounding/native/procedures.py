"""A procedure is a predicate for one pattern of bound arguments, with the answers to each call so far."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cache
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from plpcf.base.errors import Error, Span
from plpcf.circuit.gates import Gate
from plpcf.grounding.native.values import Values
from plpcf.syntax.terms import Struct, Term, Var, variables

Row: TypeAlias = tuple[Values, Gate]  # The outputs of an answer, and when it holds.
Request: TypeAlias = "tuple[Procedure, Values]"  # A call whose answers are needed before a rule can go on.

AUXILIARY = ""  # The name of a procedure that stands for a part of a body.


class Unsupported(Error):
    """The question needs ProbLog's search."""


class Wanted(Enum):
    """What the rows of a call stand for."""

    ANSWERS = auto()  # Each distinct answer, in any order.
    PROOFS = auto()  # Each proof, in Prolog's order, as findall needs.
    FIRST = auto()  # Enough of the proofs, in that order, to tell which answer comes first.


class Pattern(NamedTuple):
    """A call such as `path(a, [Y|Rest])`, with a slot for each ground part and for each unbound variable."""

    atom: Struct
    inputs: tuple[Var, ...]
    outputs: tuple[Var, ...]
    wanted: Wanted = Wanted.ANSWERS

    @property
    def is_ordered(self) -> bool:
        return self.wanted is not Wanted.ANSWERS

    @property
    def is_closed(self) -> bool:
        """Whether a call comes to a single gate."""
        return not self.outputs and not self.is_ordered


class Call(NamedTuple):
    """A goal as its pattern, with what fills the slots."""

    pattern: Pattern
    inputs: list[Term]
    outputs: list[Var]


@cache
def slots(kind: str, count: int) -> tuple[Var, ...]:
    """Variables that no user can write."""
    return tuple(Var(f"#{kind}{number}") for number in range(count))


def closed_pattern(name: str, arity: int, world: int) -> Pattern:
    inputs = slots("in", arity)
    return Pattern(Struct(name, inputs, world), inputs, ())


def call_of(goal: Struct, is_bound: Callable[[Var], bool], wanted: Wanted = Wanted.ANSWERS) -> Call:
    inputs: list[Term] = []
    outputs: dict[Var, Var] = {}

    def slotted(term: Term) -> Term:
        if all(map(is_bound, variables(term))):
            inputs.append(term)
            return Var(f"#in{len(inputs) - 1}")
        if type(term) is Var:
            return outputs.setdefault(term, Var(f"#out{len(outputs)}"))
        assert type(term) is Struct
        return Struct(term.name, tuple(map(slotted, term.args)), term.world)

    atom = Struct(goal.name, tuple(map(slotted, goal.args)), goal.world)
    if wanted is Wanted.FIRST and not outputs:
        wanted = Wanted.ANSWERS
    return Call(Pattern(atom, slots("in", len(inputs)), tuple(outputs.values()), wanted), inputs, list(outputs))


class Rule(NamedTuple):
    """A clause, ready for one pattern. `run(constants, inputs, table)` adds proofs to the table."""

    position: int  # Among the rules of its predicate.
    run: Callable[..., Iterable[Request]]
    constants: object
    span: Span


def _arrangement(pattern: Pattern) -> Callable[[Values], Values] | None:
    """If each argument is a slot of its own, what puts an atom's arguments in order: the inputs, then the outputs."""
    args, own = pattern.atom.args, pattern.inputs + pattern.outputs
    if args == own:
        return tuple
    return itemgetter(*map(args.index, own)) if len(args) == len(own) and set(args) == set(own) else None


class Procedure:
    __slots__ = ("pattern", "is_closed", "all_positions", "gates", "rows", "arrange", "_general", "_indexes")

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        self.is_closed = pattern.is_closed
        self.all_positions = tuple(range(len(pattern.inputs)))
        # What each finished call has come to, by its inputs: a gate if the procedure is closed, and otherwise rows.
        self.gates: dict[Values, Gate] = {}
        self.rows: dict[Values, list[Row]] = {}
        self.arrange = _arrangement(pattern)
        self._general: list[Rule] = []
        self._indexes: dict[tuple[int, ...], tuple[itemgetter[object], dict[object, list[Rule]]]] = {}

    def add(self, rule: Rule, positions: tuple[int, ...], values: Values) -> None:
        """Add a rule that only applies where the inputs at these positions have these values."""
        if not positions:
            self._general.append(rule)
            return
        if positions not in self._indexes:
            self._indexes[positions] = itemgetter(*positions), {}
        _, index = self._indexes[positions]
        index.setdefault(values if len(values) > 1 else values[0], []).append(rule)

    def rules(self, inputs: Values) -> list[Rule]:
        """The rules that may answer a call, in their order."""
        found = self._general
        for pick, index in self._indexes.values():
            if fitting := index.get(pick(inputs)):
                found = sorted(found + fitting) if found else fitting
        return found
