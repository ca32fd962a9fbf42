"""Writing the Python function of a rule.

The source holds only numbered names: whatever comes from the user's clause is passed in as a constant. So no text of
a model is ever run, and clauses of one shape share one function.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from types import CodeType
from typing import NamedTuple, TypeAlias

from plpcf.base.errors import Span
from plpcf.circuit.gates import ALL
from plpcf.grounding.native.procedures import Request, Row, Unsupported
from plpcf.grounding.native.tabling import Table, Tabler
from plpcf.grounding.native.values import Compound

Function: TypeAlias = Callable[..., Iterable[Request]]

_MAX_LOOPS = 19  # Python nests at most 20 blocks.


class SourceLine(NamedTuple):
    depth: int
    text: str


class Functions:
    """The functions of one grounder, by their source."""

    def __init__(self, tabler: Tabler) -> None:
        self._made: dict[str, Function] = {}
        self._names: dict[str, object] = {
            "ALL": ALL,
            "Compound": Compound,
            "build": tabler.store.build,
            "spend": tabler.budget.spend,
            "combine": tabler.combine,
            "wait": tabler.wait,
            "deny": tabler.deny,
            "collect": tabler.collect,
        }

    def make(self, source: str) -> Function:
        if source not in self._made:
            exec(_compiled(source), self._names, defined := dict[str, Function]())
            self._made[source] = defined["run"]
        return self._made[source]


@lru_cache(maxsize=4096)
def _compiled(source: str) -> CodeType:
    return compile(source, "<rule>", "exec")


class Code:
    """A body is a nest of loops, in which `continue` goes on to the next answer."""

    def __init__(self, functions: Functions, span: Span) -> None:
        self.functions, self.span = functions, span
        self.constants: list[object] = []
        self.lines = [SourceLine(0, "for _ in (0,):")]
        self.locals: list[str] = []
        self.depth = 1

    def constant(self, value: object) -> str:
        self.constants.append(value)
        return f"c{len(self.constants) - 1}"

    def local(self) -> str:
        self.locals.append(f"v{len(self.locals)}")
        return self.locals[-1]

    def write(self, *lines: str) -> None:
        self.lines += [SourceLine(self.depth, text) for text in lines]

    def assign(self, expression: str) -> str:
        name = self.local()
        self.write(f"{name} = {expression}")
        return name

    def skip_if(self, condition: str) -> None:
        self.write(f"if {condition}: continue")

    def loop(self, target: str, source: str) -> None:
        self.write(f"for {target} in {source}:")
        self.depth += 1
        if self.depth > _MAX_LOOPS:
            raise Unsupported("this clause has too many goals that give several answers", self.span)

    def function(self, inputs: Sequence[str]) -> Function:
        return self.compile("inputs", inputs, self.lines)

    def compile(self, parameter: str, names: Sequence[str], lines: Iterable[SourceLine]) -> Function:
        constants = [f"c{number}" for number in range(len(self.constants))]
        body = [
            f"{as_tuple(constants)} = constants",
            f"{as_tuple(names)} = {parameter}",
            *("    " * depth + text for depth, text in lines),
            "return ()",
        ]
        return self.functions.make("\n    ".join([f"def run(constants, {parameter}, table, rows=None):", *body]))


class Rest:
    """What follows a call in a rule. It gets a function of its own only if the call is ever found unfinished."""

    def __init__(self, code: Code) -> None:
        self.span = code.span
        self._code = code
        self._defined = len(code.locals)

    def begins(self, target: str) -> None:
        """It starts with the next line, once `target` has been set to a row."""
        self._target, self._start, self._depth = target, len(self._code.lines), self._code.depth

    def save(self, frame: Mapping[str, object]) -> Sequence[object]:
        return [frame[name] for name in self._names]

    def resume(self, saved: Sequence[object], table: Table, rows: list[Row]) -> Iterable[Request]:
        return self._function(self._code.constants, saved, table, rows)

    @cached_property
    def _names(self) -> list[str]:
        return self._code.locals[: self._defined]

    @cached_property
    def _function(self) -> Function:
        lines = [SourceLine(depth - self._depth + 1, text) for depth, text in self._code.lines[self._start :]]
        return self._code.compile("saved", self._names, [SourceLine(0, f"for {self._target} in rows:"), *lines])


def as_tuple(expressions: Iterable[str]) -> str:
    return f"({''.join(f'{expression}, ' for expression in expressions)})"
