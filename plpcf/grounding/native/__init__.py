"""Our own grounder: goal-directed, indexed and tabled, for programs whose answers are all ground.

`linker` finds what a goal can reach, and makes a rule of each clause: by `ground` if it has no variables, and otherwise
by `compiler`. `tabling` runs the rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.grounding.native.linker import Linker
from plpcf.grounding.native.procedures import AUXILIARY, Row, Unsupported
from plpcf.grounding.native.tabling import Tabler
from plpcf.grounding.worlds import Instances
from plpcf.syntax.dialect import library_of
from plpcf.syntax.terms import Clause, Goal, Struct, Term, Var, conjunction, matches, variables
from plpcf.syntax.unify import substitution
from plpcf.transform import Program, Twin

if TYPE_CHECKING:
    from plpcf.grounding.native.tracing import Tracer

# Loading one of these only defines predicates.
_PLAIN_LIBRARIES = ("lists", "apply", "string", "aggregate")


def is_plain_import(directive: Clause) -> bool:
    return matches(conjunction(directive.body), "use_module", 1) and library_of(directive) in _PLAIN_LIBRARIES


class Native:
    def __init__(self, model: Program, options: Options, tabler: Tabler | None = None) -> None:
        self._model, self._options = model, options
        self._tabler = tabler or Tabler(options)
        self.circuit = self._tabler.circuit
        self._linker = Linker(model, self._tabler)
        self._twin: Twin | None = None

    @property
    def size(self) -> int:
        """A measure of all that it keeps."""
        return len(self.circuit.nodes) + self._tabler.calls + self._linker.size

    def enter(self, twin: Twin) -> None:
        self._twin = twin
        self._tabler.budget.renew()
        self._tabler.is_generated = lambda name: name in self._model.generated or name in twin.generated
        self._linker.enter(twin)

    def accepts(self, goals: Sequence[Goal]) -> bool:
        """Whether it can solve these goals of the twin.

        The clauses alone decide that, with one exception. A recursion whose proofs are needed in order must not meet
        its own call again, which only running it can show.
        """
        if not all(map(is_plain_import, self._model.directives)):
            return False
        try:
            for goal in goals:
                self._linker.entry(goal)
            for goal in goals if self._linker.orders_recursion else ():
                self._rows(goal)
        except Unsupported:
            return False
        return True

    def solve(self, goal: Goal, template: Term) -> Instances:
        own, rows = self._rows(goal)
        if not own:
            return [(template, gate) for _, gate in rows]
        kept = variables(template)
        positions = [position for position, variable in enumerate(own) if variable in kept]
        if len(positions) < len(own):
            projected = [(tuple([values[position] for position in positions]), gate) for values, gate in rows]
            rows = list(self.circuit.merged(projected).items())
        fill, terms = substitution(template, [own[position] for position in positions]), self._tabler.store.terms
        return [(fill(terms(values)), gate) for values, gate in rows]

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        assert self._twin
        grounder, tracer = self._tracing
        grounder.enter(self._twin)
        return tracer.network(grounder._rows(goal)[1], hidden={AUXILIARY, *self._twin.generated})

    @cached_property
    def _tracing(self) -> tuple[Native, Tracer]:
        """A second grounder, which notes who calls whom."""
        from plpcf.grounding.native.tracing import Tracer

        tracer = Tracer(self._options)
        return Native(self._model, self._options, tracer), tracer

    def _rows(self, goal: Goal) -> tuple[list[Var], list[Row]]:
        request, own = self._linker.entry(goal)
        try:
            return own, self._tabler.rows(request)
        except Error as error:
            raise error.locate(goal.span) from None
