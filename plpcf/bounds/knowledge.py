"""All that is known of a model's unknowns, from its assumptions and its tables. Or why no model fits them."""

from __future__ import annotations

from collections.abc import Sequence

from plpcf.base.errors import Error, LimitError
from plpcf.base.figures import Provenance
from plpcf.base.progress import stage
from plpcf.bounds.constraints.assumptions import assumptions_of
from plpcf.bounds.constraints.feasibility import Spaces
from plpcf.bounds.constraints.shape import check_shape
from plpcf.bounds.samples import tolerance
from plpcf.bounds.samples.columns import ground_arms
from plpcf.bounds.samples.fitting import Fitter, RuledOut
from plpcf.bounds.samples.goodness import Goodness
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.unknowns.algebra import blocks_of
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.files.data import read_data
from plpcf.files.reports import tables_document
from plpcf.questions.pipeline import Session
from plpcf.syntax.numbers import exact
from plpcf.transform.parameters.mechanisms import mechanisms_of

_MAX_SUSPECTS = 12  # Assumptions that are each left out in turn, to find the one at fault.


class Knowledge:
    def __init__(self, session: Session) -> None:
        self._options = session.options
        mechanisms = mechanisms_of(session.program)
        check_shape(session, mechanisms)
        self._assumptions = assumptions_of(session, mechanisms)
        self._tables = read_data(session.program, self._options)
        self._check_tables()
        self._arms = ground_arms(session, mechanisms, self._tables)
        selected = [arm for arm in self._arms if arm.table.given and not self._options.tolerance]
        occurred = {event for arm in selected for event in arm.occurred()}
        self._spaces = Spaces(mechanisms, self._options.max_responses, occurred)
        self._fitter: Fitter | None = None
        self._goodness: Goodness | None = None
        with stage("fit constraints") as report:
            if not self._tables:
                self.space = self._spaces.require(self._assumptions)
            elif self._options.tolerance:
                self.space = self._tolerated()
            else:
                self.space = self._fitted()
            linear = sum(map(len, self.space.linear.values()))
            report(f"{linear} linear ones, and {len(self.space.couplings)} that tie unknowns together")

    @property
    def loose(self) -> set[Block]:
        """The blocks for which the space holds models that do not fit, so that no interval on them is sharp."""
        return self._fitter.sample.loose if self._fitter else set()

    def provenance(self) -> Provenance:
        document = tables_document(table.report for table in self._tables)
        if not self._goodness:
            return Provenance(document)
        notes = (str(self._goodness),) if self._goodness.worst else ()
        return Provenance(document | {"fit": self._goodness.to_dict()}, notes)

    def rests_on_data(self, value: Value) -> bool:
        if not self._fitter:
            return False
        tied = (each.value for each in self._fitter.prior.couplings_of(value))
        return not set(blocks_of(value, *tied)).isdisjoint([*self.loose, *blocks_of(*self._fitter.sample.values)])

    def resampled(self, number: int) -> ModelSpace:
        """The models that fit one resample best, whatever the test would say of it."""
        assert self._fitter
        return self._fitter.resampled(number).space

    def _check_tables(self) -> None:
        for table in self._tables:
            table.require_missing()
            if self._options.confidence and not table.has_counts:
                message = f"--confidence needs the size of each sample, but {table.name} holds shares"
                raise Error(message, table.span, "give the counts")
            if self._options.tolerance and (self._options.confidence or self._options.fit):
                message = "--tolerance takes the place of a fit, so it cannot stand beside --fit or --confidence"
                raise Error(message, table.span)

    def _tolerated(self) -> ModelSpace:
        frequencies = tolerance.frequencies(self._arms)
        allowed = list(tolerance.within(frequencies, exact(self._options.tolerance)))
        prior = self._spaces.require(self._assumptions)
        try:
            return self._spaces.require([*self._assumptions, *allowed])
        except LimitError:
            raise
        except Error as error:
            hint = tolerance.advice(prior, self._arms) or error.hint
            raise Error(f"even with the tolerance, {error.message}", error.span, hint) from None

    def _fitted(self) -> ModelSpace:
        sample = PooledTables(self._spaces.mechanisms, self._arms)
        fitter = Fitter(sample, self._spaces, self._assumptions, self._options.seed)
        try:
            fit = fitter.fit(sample.observed)
        except RuledOut as error:
            raise self._misfit(fitter, error, "the model rules that out", can_insist=False) from None
        goodness = fitter.goodness(fit)
        if goodness.worst and goodness.objection and not self._options.fit:
            raise self._misfit(fitter, goodness.worst.error(), goodness.objection, can_insist=True)
        self._fitter, self._goodness = fitter, goodness
        return fit.space

    def _misfit(self, fitter: Fitter, error: Error, objection: str, can_insist: bool) -> Error:
        """Point at the assumption without which the data would fit, or else at the table."""
        message, span = f"{error.message}; {objection}", error.span
        hints = ["check the parents and what is confounded"]
        suspects = list(dict.fromkeys(each.statement.span for each in reversed(self._assumptions)))
        for suspect in suspects[:_MAX_SUSPECTS]:
            if self._fits(fitter.sample, [each for each in self._assumptions if each.statement.span != suspect]):
                message, span = f"with this assumption, {message}", suspect
                hints = ["the data fit without it"]
                break
        if can_insist:
            hints.append("--fit takes the nearest model all the same")
        if advice := tolerance.advice(fitter.prior, self._arms):
            hints.append(advice)
        return Error(message, span, "; ".join(hints))

    def _fits(self, sample: PooledTables, assumptions: Sequence[Constraint]) -> bool:
        fitter = Fitter(sample, self._spaces, assumptions, self._options.seed)
        try:
            return not fitter.goodness(fitter.fit(sample.observed)).objection
        except Error:
            return False
