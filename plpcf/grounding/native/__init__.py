"""Our own grounder: goal-directed, indexed and tabled, for programs whose answers are all ground.

`linker` finds what a goal can reach, and has `compiler` make a Python function of each clause. `tabling` runs those.
"""

from __future__ import annotations

from collections.abc import Sequence

from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.circuit.cycles import Cycles
from plpcf.circuit.gates import Circuit
from plpcf.grounding import Instances
from plpcf.grounding.native.budget import Budget
from plpcf.grounding.native.linker import Linker
from plpcf.grounding.native.procedures import AUXILIARY, Row, Unsupported
from plpcf.grounding.native.tabling import Tabler, merged
from plpcf.grounding.native.values import Store
from plpcf.syntax.dialect import library_of
from plpcf.syntax.terms import Clause, Goal, Struct, Term, Var, conjunction, matches, variables
from plpcf.syntax.unify import substitution
from plpcf.transform import Program, Twin

# Loading one of these only defines predicates.
_PLAIN_LIBRARIES = ("lists", "apply", "string", "aggregate")


def is_plain_import(directive: Clause) -> bool:
    return matches(conjunction(directive.body), "use_module", 1) and library_of(directive) in _PLAIN_LIBRARIES


class Native:
    def __init__(self, model: Program, options: Options, tabler: type[Tabler] = Tabler) -> None:
        self.circuit = Circuit()
        self._model, self._options = model, options
        self._budget = Budget(options)
        self._store = Store(self._budget)
        self._tabler = tabler(self.circuit, Cycles(self.circuit), self._store, self._budget)
        self._linker = Linker(model, self._tabler)
        self._twin: Twin | None = None
        self._tracing: Native | None = None  # A second grounder, which notes who calls whom.

    @property
    def size(self) -> int:
        return len(self.circuit.nodes) + self._tabler.calls + self._linker.goal_count

    def enter(self, twin: Twin) -> None:
        self._budget.renew()
        if not self._twin or twin.clauses is not self._twin.clauses:
            self._linker.enter(twin)
            self._tabler.generated = self._model.generated | twin.generated
        self._twin = twin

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
        kept = variables(template)
        positions = [position for position, variable in enumerate(own) if variable in kept]
        if len(positions) < len(own):
            projected = [(tuple([values[position] for position in positions]), gate) for values, gate in rows]
            rows = list(merged(projected, self.circuit).items())
        fill, terms = substitution(template, [own[position] for position in positions]), self._store.terms
        return [(fill(terms(values)), gate) for values, gate in rows]

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        from plpcf.grounding.native.tracing import Tracer

        twin = self._twin
        tracing = self._tracing = self._tracing or Native(self._model, self._options, Tracer)
        assert twin and isinstance(tracing._tabler, Tracer)
        tracing.enter(twin)
        hidden = {AUXILIARY, *twin.generated}
        return tracing._tabler.network(tracing._rows(goal)[1], lambda atom: atom.name not in hidden)

    def _rows(self, goal: Goal) -> tuple[list[Var], list[Row]]:
        request, own = self._linker.entry(goal)
        try:
            return own, self._tabler.rows(request)
        except Error as error:
            raise error.locate(goal.span) from None
