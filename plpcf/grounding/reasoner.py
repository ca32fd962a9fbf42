"""From goals and interventions to gates: the twin, and the choice between the two grounders."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

from plpcf import transform
from plpcf.base.errors import Error
from plpcf.base.interpreter import without_pyparsing
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.circuit.gates import ALWAYS, NEVER
from plpcf.circuit.weights import distribution_of, is_unknown
from plpcf.grounding.native import Native, is_plain_import
from plpcf.grounding.worlds import Grounder, Worlds, atom_if_negated
from plpcf.syntax.goals import atoms
from plpcf.syntax.terms import TRUE, Clause, Goal, Signature, Struct, conjunction, is_ground, is_primed
from plpcf.transform import Intervention, Program, Twin

if TYPE_CHECKING:
    from plpcf.grounding.problog.search import ProblogGrounder

Kind = TypeVar("Kind", bound=Grounder)

_SPARE_SIZE = 20_000  # The gates, calls and clauses that may be kept for later questions, beyond what one needs.
_MAX_TWINS = 64


class Reasoner:
    """It keeps what questions share: the structural model, the latest twins, and each grounder's work."""

    def __init__(self, program: Program, options: Options) -> None:
        self.program = program
        self.options = options
        self.is_partly_known = _check_weights(program) or any(map(program.declarations.get, ("data", "assume")))
        self._native = _Kept(lambda: Native(self._model, options))
        self._search = _Kept(self._new_search)
        self._twins: dict[Hashable, Twin] = {}  # By what each depends on, the latest last.
        if not all(map(is_plain_import, program.directives)):  # Run them now, so that a fault shows at once.
            self.solutions(Clause((TRUE,), (), (Struct("=", (0, 0)),), program.directives[0].span))

    def worlds(self, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> Worlds:
        """The twin for these interventions, in which `goals`, and no others, may be asked."""
        with stage("transform") as report:
            if self.options.estimate or self.options.engine == "sample":
                # Samples follow the numbers of the gates, which must therefore owe nothing to earlier questions.
                self._native.drop()
                self._search.drop()
            self._refuse_generated_names(goals)
            worlds = self._worlds(self._twin(interventions, goals), goals)
            name = "our grounder" if isinstance(worlds.grounder, Native) else "ProbLog's search"
            report(f"{len(self._model.clauses)} clauses and {len(worlds.twin.clauses)} primed ones, for {name}")
        return worlds

    def solutions(self, rule: Clause) -> list[tuple[Struct, bool]]:
        """The instances of a rule's head that may hold in the actual world, each with whether it is certain."""
        (head,), span = rule.heads, rule.span
        if not rule.body:
            return [(head, True)]
        if is_primed(*rule.body):
            raise Error(f"the body of a rule for {head.name} is about the actual world, and cannot have a prime", span)
        goal = Goal(conjunction(rule.body), span)
        found = self._worlds(transform.twin(self._model, (), [goal]), [goal]).solve(goal, head)
        return [(term, gate == ALWAYS) for term, gate in found if type(term) is Struct and gate != NEVER]

    def is_provided(self, signature: Signature, goal: Goal) -> bool:
        """Whether a predicate is a builtin, or comes from a library."""
        search = self._search.get()
        search.enter(transform.twin(self._model, (), []))
        return search.provides(signature, goal.span)

    @cached_property
    def _model(self) -> Program:
        return transform.structural(self.program)

    def _worlds(self, twin: Twin, goals: Sequence[Goal]) -> Worlds:
        """With our own grounder if it can take every goal, and otherwise with ProbLog's search."""
        if self.options.shortcuts:
            native = self._native.get()
            native.enter(twin)
            # Whoever can list the instances of an atom can also negate it.
            if native.accepts([Goal(twin.place(atom_if_negated(term), span), span) for term, span in goals]):
                return Worlds(twin, native)
        search = self._search.get()
        search.enter(twin)
        return Worlds(twin, search)

    def _new_search(self) -> ProblogGrounder:
        with without_pyparsing():
            from plpcf.grounding.problog.search import ProblogGrounder

        return ProblogGrounder(self._model, self.program, self.options)

    def _twin(self, interventions: Sequence[Intervention], goals: Sequence[Goal]) -> Twin:
        """A ground combination of atoms has no say in a twin, so questions with other evidence can share one."""
        model = self._model
        is_general = not model.comparisons and not model.opaque_calls
        basis = (
            tuple((each.world, each.target, each.goal, each.switch, each.sets_value) for each in interventions),
            tuple(term for term, _ in goals if not (is_general and is_ground(term) and model.is_plain(term))),
        )
        twin = self._twins.pop(basis, None)
        if twin is None:
            while len(self._twins) >= _MAX_TWINS or sum(len(old.clauses) for old in self._twins.values()) > _SPARE_SIZE:
                del self._twins[next(iter(self._twins))]
            twin = transform.twin(model, interventions, goals)
        else:
            twin = twin._replace(asked=transform.asked_of(interventions, goals))
        self._twins[basis] = twin
        return twin

    def _refuse_generated_names(self, goals: Sequence[Goal]) -> None:
        """A goal from outside the model's files may happen to spell the name of a choice."""
        model, written = self._model, self.program
        for term, span in goals:
            for atom in atoms([term], model.definitions):
                if atom.name in model.generated and atom.name not in written.generated:
                    raise written.unknown(atom.signature, span)


class _Kept(Generic[Kind]):
    """A grounder that is made anew once earlier questions have left much more in it than any one of them needed."""

    def __init__(self, make: Callable[[], Kind]) -> None:
        self._make = make
        self._grounder: Kind | None = None
        self._size = self._largest_growth = 0

    def get(self) -> Kind:
        if self._grounder is not None:
            before, self._size = self._size, self._grounder.size
            self._largest_growth = max(self._largest_growth, self._size - before)
        if self._grounder is None or self._size > 2 * self._largest_growth + _SPARE_SIZE:
            self._grounder = self._make()
            self._size = self._largest_growth = 0
        return self._grounder

    def drop(self) -> None:
        self._grounder = None


def _check_weights(program: Program) -> bool:
    """Refuse a written probability that is none, even if no question needs it. Says whether any is unknown."""
    first_uses = {clause.weights: clause for clause in reversed(program.clauses) if clause.weights}
    for weights, clause in first_uses.items():
        if all(map(is_ground, weights)):
            distribution_of(clause)
    return any(is_unknown(weight) for weights in first_uses for weight in weights)
