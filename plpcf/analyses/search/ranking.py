"""Each lever alone, the best first."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from plpcf.analyses.search.result import Remedy
from plpcf.analyses.search.sampled import SampledEvaluator
from plpcf.analyses.search.score import Score
from plpcf.analyses.search.task import Task
from plpcf.analyses.switches.evaluator import Moves, SetEvaluator
from plpcf.base.figures import Estimate, Figure, ends
from plpcf.engines.sampling.margins import Margin

_FRESH_GATES = 30_000  # Each fresh estimate takes a copy of the circuit, so in a long ranking only the leaders get one.
_NONE = -1  # The entry for no lever. It also stands for the levers that do not matter.


def rank(task: Task, score: Score, evaluator: SetEvaluator) -> tuple[Remedy, tuple[Remedy, ...]]:
    """The baseline, and the ranking."""
    if isinstance(evaluator, SampledEvaluator):
        order, values = _sampled(task, score, evaluator)
    else:
        order, values = _exact(task, score, evaluator)
    singles = (task.remedy([lever], values.get(_entry(task, lever))) for lever in order)
    return task.remedy([], values.get(_NONE)), tuple(singles)


def _exact(task: Task, score: Score, evaluator: SetEvaluator) -> tuple[list[int], Mapping[int, Figure]]:
    """The levers in order, and the value of each entry that has one."""
    moves = Moves.singles(task.twin.matters)
    means = evaluator.means(moves.bases)
    if len(moves.levers):
        means = np.vstack([means, evaluator.means_after(moves)])
    scores = _by_entry(moves, score.of(means).tolist())
    order = _in_order(task, scores)
    if task.twin.measure.options.fractions:
        return order, _asked(task, list(scores))
    return order, {entry: score.sign * own + 0.0 for entry, own in scores.items()}  # The sum turns -0.0 into 0.0.


def _sampled(task: Task, score: Score, evaluator: SampledEvaluator) -> tuple[list[int], Mapping[int, Figure]]:
    moves = Moves.singles(task.twin.matters)
    margins = evaluator.margins(np.vstack([moves.bases, moves.sets()]))
    scores = _by_entry(moves, [score.sign * margin.value for margin in margins])
    order = _in_order(task, scores)
    entries = [entry for entry in dict.fromkeys([_NONE, *(_entry(task, lever) for lever in order)]) if entry in scores]
    values = _asked(task, entries[: 2 + _FRESH_GATES // task.twin.size])
    if _NONE in values:
        for lever, margin in zip(moves.levers.tolist(), margins[1:], strict=True):
            if lever in scores and lever not in values and (value := _relative(margin, margins[0], values[_NONE])):
                values[lever] = value
    # The winner stays, since the best of the fresh values would be lucky again. The others follow their values.
    by_value = _in_order(task, {entry: score.sign * _middle(value) for entry, value in values.items()})
    return list(dict.fromkeys([*order[:1], *by_value])), values


def _entry(task: Task, lever: int) -> int:
    return lever if task.twin.matters[lever] else _NONE


def _by_entry(moves: Moves, scores: Sequence[float]) -> dict[int, float]:
    """From the score of no lever and then of each move. Those that have no value are left out."""
    entries = [_NONE, *moves.levers.tolist()]
    return {entry: score for entry, score in zip(entries, scores, strict=True) if math.isfinite(score)}


def _in_order(task: Task, scores: Mapping[int, float]) -> list[int]:
    def place(lever: int) -> tuple[float, Fraction]:
        """Rounded, so that equally good levers come cheapest first, and then as they were written."""
        score = scores.get(_entry(task, lever), -math.inf)
        return -float(f"{score:.12g}"), task.levers[lever].cost

    return sorted(range(len(task.levers)), key=place)


def _asked(task: Task, entries: list[int]) -> dict[int, Figure]:
    figures = task.figures([[] if entry == _NONE else [entry] for entry in entries])
    return dict(zip(entries, figures, strict=True))


def _middle(figure: Figure) -> float:
    return float(figure.estimate if isinstance(figure, Estimate) else ends(figure)[0])


def _relative(own: Margin, baseline: Margin, known: Figure) -> Estimate | None:
    """A value from the same samples as the baseline, which other samples have given more precisely."""
    change = own - baseline
    if not change.is_known:
        return None
    figures = np.add([change.value, *change.ends], np.array([_middle(known), *ends(known)], float))
    return Estimate(*figures.clip(own.lowest, own.highest).tolist())
