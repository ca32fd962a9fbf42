"""A question's whole way, from the model's clauses to a measure that answers it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, cast

from plpcf.base.calls import guarded
from plpcf.base.errors import Error, Source
from plpcf.base.figures import Provenance
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.grounding.reasoner import Reasoner
from plpcf.measures.measure import Evidence, Measure, Semantics
from plpcf.questions.reading import Reading
from plpcf.questions.resolver import Resolver, Setting
from plpcf.syntax.terms import Goal
from plpcf.transform import Program

if TYPE_CHECKING:
    from plpcf.questions.noise.coupling import Coupler


def pose(session: Session, setting: Setting, goals: Sequence[Goal]) -> Measure:
    """The measure in which `goals` can be asked, given what was seen and what is supposed.

    The caller grounds its goals with `measure.worlds`, and hands their gates to `measure.expectations`, which compiles
    and weighs them. `measure.figures` then turns the values into what the user sees.
    """
    session.resolver.check_spelling(setting, goals)
    if session.options.engine == "problog":
        message = "-k problog answers queries and quantities only"
        raise Error(message, session.sources[0].whole(), "for ProbLog's compilers, use -k sdd or -k ddnnf")
    semantics = session.semantics

    # Declared noise and soft interventions become plain clauses and ordinary interventions.
    reasoner, setting = session.coupled(setting, goals, semantics.may_sample)

    # Clauses to twin: each world gets primed copies of what its interventions can change.
    worlds = reasoner.worlds(setting.interventions, [*setting.evidence, *goals])

    # Twin to circuit: each observation becomes a gate over the choices that all worlds share.
    with stage("ground evidence") as report:
        evidence: Evidence = {}
        for goal in setting.evidence:
            for instance, gate in worlds.instances(goal):
                evidence[gate] = Goal(instance, goal.span)
        report(f"{len(evidence)} observations")

    # Circuit to figures: exact, bounded or sampled, as the model and the options have it.
    return semantics.measure(worlds, evidence)


class Session:
    """All that is kept from one question about a model to the next."""

    def __init__(
        self, sources: list[Source], reading: Reading, options: Options, semantics_of: Callable[[Session], Semantics]
    ) -> None:
        self.sources = sources  # As they were given, without the files that they consult.
        self.program, self._tables = reading
        self.options = options
        self.reasoner = Reasoner(self.program, options)
        self.resolver = Resolver(self.reasoner)
        self._semantics_of = semantics_of
        self._lock = threading.RLock()

    @cached_property
    def semantics(self) -> Semantics:
        """Made when first needed, since it may have to fit the model to its data."""
        return self._semantics_of(self)

    @cached_property
    def coupler(self) -> Coupler:
        from plpcf.questions.noise.coupling import Coupler

        return Coupler(self.reasoner)

    def coupled(self, setting: Setting, goals: Sequence[Goal], may_sample: bool = False) -> tuple[Reasoner, Setting]:
        """What to ground, for any figure that joins worlds."""
        if not (self.program.declarations["noise"] or self.program.declarations["parameter"]):
            return self.reasoner, setting
        return self.coupler.couple(setting, goals, self.semantics.varies_parameters, may_sample)

    def provenance(self) -> Provenance:
        """That of the semantics, with the tables of facts before those of data."""
        document, notes = self.semantics.provenance()
        data = cast("list[object]", document.get("tables", []))
        tables = [*(report.to_dict() for report in self._tables), *data]
        return Provenance({**document, "tables": tables} if tables else document, notes)

    @contextmanager
    def working(self) -> Iterator[None]:
        """One call at a time, under the time limit."""
        with self._lock, guarded(self.options, self.sources[0].whole()):
            if "semantics" in vars(self):
                self.semantics.begin()
            yield

    def with_program(self, program: Program, semantics_of: Callable[[Session], Semantics] | None = None) -> Session:
        """A session for a rewritten model, such as one with switches."""
        return Session(self.sources, Reading(program, self._tables), self.options, semantics_of or self._semantics_of)
