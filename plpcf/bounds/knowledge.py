"""All that is known of a model's unknowns, from its assumptions and its tables. Or why no model fits them."""

from __future__ import annotations

from collections.abc import Sequence

from plpcf.base.errors import Error, LimitError, OutOfTime, Span
from plpcf.base.figures import Provenance
from plpcf.base.progress import stage, time_left, time_limit
from plpcf.bounds.constraints.assumptions import assumptions_of
from plpcf.bounds.constraints.feasibility import Spaces
from plpcf.bounds.constraints.shape import check_shape
from plpcf.bounds.samples import tolerance
from plpcf.bounds.samples.columns import GroundArm, ground_arms
from plpcf.bounds.samples.fitting import Fitter, RuledOut
from plpcf.bounds.samples.goodness import Goodness
from plpcf.bounds.samples.paths import Paths
from plpcf.bounds.samples.sample import PooledTables
from plpcf.bounds.unknowns.algebra import blocks_of
from plpcf.bounds.unknowns.constraint import Constraint
from plpcf.bounds.unknowns.forms import Block
from plpcf.bounds.unknowns.formulas import Value
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.circuit.gates import ALWAYS
from plpcf.circuit.simplify import Problem
from plpcf.files.data import read_data
from plpcf.files.reports import tables_document
from plpcf.questions.pipeline import Session
from plpcf.syntax.numbers import exact
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct
from plpcf.transform.parameters.mechanisms import mechanisms_of

_SHARE_FOR_THE_FIT = 0.6  # Of the time that is left.
_MAX_SUSPECTS = 12  # Assumptions or tables that are each left out in turn, to find the one at fault.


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
        self._paths: Paths | None = None
        self._cut_short = ""  # Why the fit was not finished.
        # The blocks for which the space holds models that do not fit, so that no interval on them is sharp.
        self.loose: set[Block] = set()
        self.space: ModelSpace
        with stage("fit constraints") as report:
            if not self._tables:
                self.space = self._spaces.require(self._assumptions)
            elif self._options.tolerance:
                self.space = self._tolerated()
            else:
                self.space = self._fitted()
            linear = sum(map(len, self.space.linear.values()))
            report(f"{linear} linear ones, and {len(self.space.couplings)} that tie unknowns together")

    def provenance(self) -> Provenance:
        document = tables_document(table.report for table in self._tables)
        if self._cut_short:
            note = f"The fit was neither finished nor tested, so what rests on it has outer bounds: {self._cut_short}."
            return Provenance(document | {"fit": None}, (note,))
        if not self._goodness:
            return Provenance(document)
        notes: tuple[str, ...] = (str(self._goodness),) if self._goodness.worst else ()
        untested = list(map(key, self._untested()))
        if untested:
            notes += (f"The data were not tested against the inequalities of {', '.join(untested)}.",)
        return Provenance(document | {"fit": self._goodness.to_dict() | {"untested": untested}}, notes)

    def _untested(self) -> list[Struct]:
        """The confounded mechanisms for which no model with the fitted probabilities was looked for."""
        space, by_formula = self.space, self._paths.blocks if self._paths else ()
        groups = {name: each.group[0] for name, each in space.mechanisms.items() if len(each.group) > 1}
        return [name for name, at in groups.items() if at in by_formula or not space.conditions(at).are_all_kept]

    def identified(self, problem: Problem) -> list[Value | None]:
        """The weight of the evidence, and of each query with it, where only the identification algorithm gives it."""
        circuit, evidence, queries = problem
        gates = (ALWAYS, *queries)
        if not self._paths:
            return [None for _ in gates]
        return [self._paths.weight(circuit, circuit.all([*evidence, gate])) for gate in gates]

    def rests_on_data(self, value: Value) -> bool:
        if not self._fitter:
            return False
        tied = (each.value for each in self._fitter.prior.couplings_of(value))
        return not set(blocks_of(value, *tied)).isdisjoint([*self.loose, *blocks_of(*self._fitter.sample.values)])

    def resampled(self, number: int) -> ModelSpace:
        """The models that fit one resample best, whatever the test would say of it."""
        assert self._fitter
        resample = self._fitter.resample(number)
        return (self._fitter.unfinished(resample) if self._cut_short else self._fitter.fit(resample)).space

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
        fitter = self._fitter = self._fitter_of(self._arms, self._assumptions)
        observed = fitter.sample.observed
        self.loose = fitter.sample.loose
        prior = fitter.prior  # A fault in the assumptions alone is an error, however long the fit would take.
        try:
            with time_limit(time_left() * _SHARE_FOR_THE_FIT):
                fit = fitter.fit(observed)
                goodness = fitter.goodness(fit)
        except LimitError as limit:
            self._cut_short = "time ran out" if isinstance(limit, OutOfTime) else limit.message
            space, loose = fitter.unfinished(observed)
            self.loose = self.loose | loose
            return space
        except RuledOut as error:
            raise self._misfit(error, "the model rules that out", prior, None) from None
        if goodness.worst and goodness.objection and not self._options.fit:
            raise self._misfit(goodness.worst.error(), goodness.objection, prior, fit.space)
        self._goodness, self._paths = goodness, fit.paths
        return fit.space

    def _fitter_of(self, arms: Sequence[GroundArm], assumptions: Sequence[Constraint]) -> Fitter:
        return Fitter(PooledTables(self._spaces.mechanisms, arms), self._spaces, assumptions, self._options.seed)

    def _misfit(self, error: Error, objection: str, prior: ModelSpace, nearest: ModelSpace | None) -> Error:
        """Point at the assumption without which the data would fit, or else at the table."""
        message, span = f"{error.message}; {objection}", error.span
        with time_limit(time_left() / 2):
            if assumption := self._faulty_assumption():
                message, span, hints = f"with this assumption, {message}", assumption, ["the data fit without it"]
            elif odd := self._odd_tables():
                hints = [f"the tables disagree, and the others fit without {' or without '.join(odd)}"]
            else:
                hints = ["check the parents and what is confounded"]
        if nearest:
            hints.append("--fit takes the nearest model all the same")
        if advice := tolerance.advice(prior, self._arms, nearest):
            hints.append(advice)
        return Error(message, span, "; ".join(hints))

    def _faulty_assumption(self) -> Span | None:
        suspects = list(dict.fromkeys(each.statement.span for each in reversed(self._assumptions)))
        for suspect in suspects[:_MAX_SUSPECTS]:
            if self._fits(self._arms, [each for each in self._assumptions if each.statement.span != suspect]):
                return suspect
        return None

    def _odd_tables(self) -> list[str]:
        """The names of those without which the other tables fit."""
        suspects = self._tables[:_MAX_SUSPECTS] if len(self._tables) > 1 else []
        return [
            table.name
            for table in suspects
            if self._fits([arm for arm in self._arms if arm.table is not table], self._assumptions)
        ]

    def _fits(self, arms: Sequence[GroundArm], assumptions: Sequence[Constraint]) -> bool:
        try:
            fitter = self._fitter_of(arms, assumptions)
            return not fitter.goodness(fitter.fit(fitter.sample.observed)).objection
        except Error:
            return False
