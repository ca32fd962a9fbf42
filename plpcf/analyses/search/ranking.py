"""Each lever alone, the best first."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from plpcf.analyses.search.contest import Contest
from plpcf.analyses.search.judge import Moves
from plpcf.analyses.search.panel import Panel
from plpcf.analyses.search.sampled import SampledJudge
from plpcf.base.figures import Estimate, Figure, ends
from plpcf.engines.sampling.margins import Margin

_FRESH_GATES = 30_000  # Each fresh estimate takes a copy of the circuit, so in a long ranking only the leaders get one.


class Ranking:
    """Its first row is for no lever. That also stands for the levers that do not matter, and the others have a row."""

    def __init__(self, panel: Panel, contest: Contest) -> None:
        self._panel, self._contest = panel, contest
        self._moves = Moves.of([np.zeros(len(panel.levers), bool)], [np.flatnonzero(panel.matters)])
        self._row_of: list[int] = (np.cumsum(panel.matters) * panel.matters).tolist()
        self._order = list(range(len(panel.levers)))
        judge = contest.judge
        values = self._sampled(judge) if isinstance(judge, SampledJudge) else self._exact()
        self.baseline = panel.remedy([], values.get(0))
        self.singles = tuple(panel.remedy([lever], values.get(self._row_of[lever])) for lever in self._order)

    def _exact(self) -> dict[int, Figure]:
        contest, moves = self._contest, self._moves
        merits = np.concatenate([contest.appraise(moves.bases).merits, contest.appraise_moves(moves).merits]).tolist()
        rows = self._sort(merits)
        if self._panel.measure.options.fractions:
            return self._asked(rows)
        return {row: contest.merit.sign * merits[row] + 0.0 for row in rows}

    def _sampled(self, judge: SampledJudge) -> dict[int, Figure]:
        margins = judge.margins(np.vstack([self._moves.bases, self._moves.sets()]))
        self._contest.tried += len(margins)
        rows = self._sort([self._contest.merit.sign * margin.value for margin in margins])
        values = self._asked(rows[: 2 + _FRESH_GATES // self._panel.size])
        for row in rows if 0 in values else ():
            if row not in values and (value := _relative(margins[row], margins[0], values[0])):
                values[row] = value
        # The winner stays, since the best of the fresh values would be lucky again. The others follow their values.
        winner = self._order[:1]
        sign = self._contest.merit.sign
        self._sort([sign * _middle(values[row]) if row in values else -math.inf for row in range(len(margins))])
        self._order.sort(key=lambda lever: lever not in winner)
        return values

    def _sort(self, merits: list[float]) -> list[int]:
        """Puts the levers in order. Gives the rows that have a value in that order, after the first."""

        def place(lever: int) -> tuple[float, Fraction]:
            """Rounded, so that equally good levers come cheapest first, and then as they were written."""
            merit = merits[self._row_of[lever]]
            return -float(f"{merit:.12g}") if math.isfinite(merit) else math.inf, self._panel.levers[lever].cost

        self._order.sort(key=place)
        rows = dict.fromkeys([0, *(self._row_of[lever] for lever in self._order)])
        return [row for row in rows if math.isfinite(merits[row])]

    def _asked(self, rows: list[int]) -> dict[int, Figure]:
        sets = [[int(self._moves.levers[row - 1])] if row else [] for row in rows]
        return dict(zip(rows, self._panel.figures(sets), strict=True))


def _middle(figure: Figure) -> float:
    return float(figure.estimate if isinstance(figure, Estimate) else ends(figure)[0])


def _relative(own: Margin, baseline: Margin, known: Figure) -> Estimate | None:
    """A value from the same samples as the baseline, which other samples have given more precisely."""
    change = own - baseline
    if not change.is_known:
        return None
    figures = np.add([change.value, *change.ends], np.array([_middle(known), *ends(known)], float))
    return Estimate(*figures.clip(own.lowest, own.highest).tolist())
