"""What the compiler needs of the program around a clause."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from plpcf.base.errors import Span
from plpcf.grounding.native.choices import Choices
from plpcf.grounding.native.compiler import lists
from plpcf.grounding.native.compiler.arithmetic import Computations
from plpcf.grounding.native.compiler.code import Functions
from plpcf.grounding.native.compiler.joins import Joins
from plpcf.grounding.native.compiler.runtime import Runtime
from plpcf.grounding.native.procedures import Call, Procedure
from plpcf.grounding.native.tabling import Tabler
from plpcf.syntax.builtins import NEEDS, RELATIONS
from plpcf.syntax.terms import Clause, Struct, Term
from plpcf.transform import Program


class Links(Protocol):
    """The model's predicates, as the linker knows them."""

    def defines(self, atom: Struct) -> bool: ...

    def clauses_of(self, atom: Struct) -> Sequence[Clause]: ...

    def procedure(self, call: Call, caller: Procedure, span: Span) -> Procedure:
        """The procedure of one of the model's predicates."""

    def auxiliary(self, call: Call, head: Struct, body: Term, caller: Procedure, span: Span) -> Procedure:
        """A procedure of its own for a part of a body."""


class Environment:
    def __init__(self, model: Program, tabler: Tabler, choices: Choices, links: Links) -> None:
        self._model = model
        self._has_lists = model.imports("lists")
        self.links, self.choices, self.store = links, choices, tabler.store
        self.functions = Functions(tabler)
        self.computations = Computations(tabler.store, tabler.budget)
        self.runtime = Runtime(tabler.circuit, tabler.store, tabler.budget)
        self.forget_twin()

    def forget_twin(self) -> None:
        self.joins = Joins(self.links.defines, self.links.clauses_of)

    def builtin(self, goal: Struct) -> lists.Predicate | None:
        """A relation that does what the goal does, unless the model gives it another meaning."""
        signature = goal.signature
        if signature in self._model.borrowed:
            return None if goal.world else lists.PREDICATES.get(signature)
        if self.links.defines(goal):
            return None
        if signature in NEEDS:
            return lists.Predicate(RELATIONS[signature], NEEDS[signature])
        return lists.PREDICATES.get(signature) if self._has_lists else None
