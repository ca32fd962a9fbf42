"""The worlds of a question, joined by the noise that the model declares and that soft interventions keep."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from plpcf.base.errors import Error, LimitError, Span
from plpcf.base.progress import stage
from plpcf.circuit.weights import distribution
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.noise.rows import ReachedRows
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import TRUE, Clause, Goal, Struct, is_ground
from plpcf.transform import Intervention, Program
from plpcf.transform.annotations import parameters_in
from plpcf.transform.noise import GroundRow, Noise, NoiseTables, has_two_values
from plpcf.transform.noise.gumbel import gumbel_moves
from plpcf.transform.noise.monotone import Monotone
from plpcf.transform.noise.moves import Kernel, MovedPicks
from plpcf.transform.parameters.soft import SET, Softening

# Under Gumbel-max noise, each actual row and value may move to each value of each what-if row.
_QUICK_MOVES = 20_000
_STEPS_FOR_A_MOVE = 10
_FEW_BANDS = 24


class Coupler:
    """Each rewriting depends on the question. A model with no declared noise and no soft intervention needs none."""

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._tables = NoiseTables(reasoner.program) if reasoner.program.declarations["noise"] else None
        self._last_softened: tuple[object, Coupler] | None = None

    def couple(
        self, setting: Setting, goals: Sequence[Goal], is_varied: bool, may_sample: bool
    ) -> tuple[Reasoner, Setting]:
        """A model of independent choices, and a setting of ordinary interventions, that answer `goals` alike.

        If `is_varied`, they stay right when the parameters take other values. Only if `may_sample` can there be races.
        """
        if any(each.target.name == SET for each in setting.interventions):
            softening = Softening(self._reasoner.program, setting.interventions)
            coupler = self._softened(softening, setting.interventions, is_varied)
            setting = setting._replace(interventions=tuple(softening.interventions))
            return coupler.couple(setting, goals, is_varied, may_sample)
        reasoner = self._reasoner
        if self._tables and self._tables.rows:
            with stage("share noise") as report:
                reached = ReachedRows(self._tables, self._probe, setting, goals)
                picks = _Picks(self._tables, reached, reasoner, setting, is_varied, may_sample)
                report(f"{len(reached.bodies)} variables")
            if picks.coupled:
                reasoner = Reasoner(picks.program(), reasoner.options)
                setting = setting._replace(interventions=(*setting.interventions, *picks.policies))
        return reasoner, setting

    def check_tables(self, setting: Setting, goals: Sequence[Goal]) -> None:
        """Refuse overlapping rows, for a caller that looks at one world alone, where shared noise changes nothing."""
        if self._tables and self._tables.rows:
            ReachedRows(self._tables, self._probe, setting, goals)

    @functools.cached_property
    def _probe(self) -> Reasoner:
        assert self._tables
        return Reasoner(self._tables.probe(), self._reasoner.options)

    def _softened(self, softening: Softening, interventions: Sequence[Intervention], is_varied: bool) -> Coupler:
        soft = [each for each in interventions if each.target.name == SET]
        purpose = is_varied, [(each.world, each.target, each.switch) for each in soft]
        if not self._last_softened or self._last_softened[0] != purpose:
            _check_probabilities(self._reasoner.program, softening, soft[0])
            rows = {row.clause for row in self._tables.rows} if self._tables else set()
            program = softening.program(rows, is_varied)
            self._last_softened = purpose, Coupler(Reasoner(program, self._reasoner.options))
        return self._last_softened[1]


def _check_probabilities(program: Program, softening: Softening, intervention: Intervention) -> None:
    for clause in program.clauses:
        for weights, _ in softening.variants(clause)[1:] if clause.weights else ():
            try:
                if all(map(is_ground, weights)):
                    distribution(weights, clause.span)
            except Error as error:
                raise Error(error.message, clause.span, f"it is made so at {intervention.span}") from None


class _Picks:
    """The clauses and policies that make the picks of each variable that a question meets."""

    def __init__(
        self,
        tables: NoiseTables,
        reached: ReachedRows,
        reasoner: Reasoner,
        setting: Setting,
        is_varied: bool,
        may_sample: bool,
    ) -> None:
        self._tables, self._reached, self._is_varied, self._may_sample = tables, reached, is_varied, may_sample
        self._is_switched = any(each.switch != TRUE for each in setting.interventions)
        self._moves_left = _QUICK_MOVES if may_sample else reasoner.options.max_ground // _STEPS_FOR_A_MOVE
        shared = {each for each in reached.bodies if reached.departures(each) and len(reached.chancy_rows(each)) > 1}
        self.coupled: set[Noise] = set(map(tables.noise_of, shared))
        self.policies: list[Intervention] = []
        self._clauses: list[Clause] = []
        for variable in reached.bodies:
            noise, rows = tables.noise_of(variable), reached.chancy_rows(variable)
            if variable not in shared:
                self._add_own_picks(variable, rows if noise in self.coupled else [])
            elif noise.kind == "monotone" or has_two_values(rows):
                self._add_monotone(variable, rows)
            else:
                self._add_gumbel(variable, rows)

    def program(self) -> Program:
        return self._tables.with_picks(self.coupled, self._clauses)

    def _add_monotone(self, variable: Struct, rows: list[GroundRow]) -> None:
        """A large table has many bands. If the evidence shows the actual row and value, a few moves can do instead."""
        monotone = Monotone(self._tables, variable, rows)
        chances = [chance for row in rows for chance in row.chances.values()]
        may_move = len(chances) > _FEW_BANDS and not parameters_in(*chances) and not self._joins_many(variable)
        starts, is_sure = self._reached.starts(variable) if may_move else ([], False)
        if is_sure and len(starts) == 1:
            self._add_moves(variable, rows, monotone.moves)
        else:
            self._clauses += monotone.picks(self._is_varied)

    def _add_gumbel(self, variable: Struct, rows: list[GroundRow]) -> None:
        kernel = functools.partial(gumbel_moves, is_varied=self._is_varied)
        joins_many = self._joins_many(variable)
        if not joins_many:
            targets = self._reached.chancy_rows(variable, self._reached.departures(variable)[0])
            self._moves_left -= len(self._reached.starts(variable)[0]) * sum(len(row.chances) for row in targets)
        if joins_many and len(rows) == 2:
            self._add_own_picks(variable, rows[:1])
            self._clauses += MovedPicks(self._tables, variable, rows[1:], kernel).after_pick(rows[0])
        elif not joins_many and self._moves_left >= 0:
            self._add_moves(variable, rows, kernel)
        elif self._may_sample:
            self._add_own_picks(variable, rows, is_race=True)
        else:
            raise _not_exact(variable, self._tables.noise_of(variable).span, joins_many)

    def _add_own_picks(self, variable: Struct, rows: list[GroundRow], is_race: bool = False) -> None:
        self._clauses += [
            self._tables.pick(variable, row.label, row.chances.items(), row.span, is_race) for row in rows
        ]

    def _add_moves(self, variable: Struct, rows: list[GroundRow], kernel: Kernel) -> None:
        (worlds,) = self._reached.departures(variable)
        starts, is_sure = self._reached.starts(variable)
        picks = MovedPicks(self._tables, variable, self._reached.chancy_rows(variable, worlds), kernel)
        self._add_own_picks(variable, rows)
        self._clauses += picks.clauses(starts, is_sure)
        self.policies += [policy for world in worlds for policy in picks.policies(world)]

    def _joins_many(self, variable: Struct) -> bool:
        """Whether more than two worlds matter. A world with switches stands for many."""
        return self._is_switched or len(self._reached.departures(variable)) > 1


def _not_exact(variable: Struct, span: Span, joins_many: bool) -> Error:
    subject = f"the Gumbel-max noise of {key(variable)}"
    if joins_many:
        hint = "sample it with --estimate, or declare monotone noise, which has no such limit"
        return Error(f"{subject} is exact only for the actual world and one other", span, hint)
    cause = "observe more, sample with --estimate, or"
    return LimitError.passed(f"{subject} joins too many pairs of rows", "max_ground", span, cause)
