"""`--confidence`: the bounds are found again for each resample of the tables.

The interval runs from a low quantile of the lower ends to a high quantile of the upper ones, so that it covers the
whole of the true range. Whatever a resample leaves unproved counts as wide as it could be.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from plpcf.base.errors import Error, OutOfTime
from plpcf.base.figures import Confidence
from plpcf.base.progress import check_time, listener, stage, time_limit, update
from plpcf.bounds.intervals import Clock, Searches
from plpcf.bounds.knowledge import Knowledge
from plpcf.bounds.unknowns.formulas import Extent, Value
from plpcf.bounds.unknowns.ranges import stated_range
from plpcf.bounds.unknowns.restarts import restarting
from plpcf.fitting.bootstrap import FigureEnds, confidence_ends, resample_count

_LONGEST_RESAMPLE = Clock.DEFAULT_SECONDS / 10


def confidences(
    knowledge: Knowledge, original: Searches, names: Mapping[Value, str], level: float, seconds: float
) -> dict[Value, Confidence]:
    if not names:
        return {}
    count = resample_count(level)
    found = []
    with stage(f"{count} resamples"), contextlib.suppress(OutOfTime), time_limit(seconds), restarting():
        for number in range(count):
            update(f"{number} done")
            with _unheard():
                bounds = _bounds(knowledge, original, names, number)
            check_time()  # One that the deadline cut short does not count.
            found.append(bounds)

    def confidence(value: Value) -> Confidence:
        own, stated = original.interval(value), stated_range(value)
        resamples = [FigureEnds(*map(float, each[value])) for each in found]
        low, high = confidence_ends(FigureEnds(own.lower, own.upper), resamples, level)
        return Confidence(level, max(low, float(stated.low)), min(high, float(stated.high)))

    return {value: confidence(value) for value in names}


def _bounds(knowledge: Knowledge, original: Searches, names: Mapping[Value, str], number: int) -> dict[Value, Extent]:
    try:
        with time_limit(_LONGEST_RESAMPLE):
            searches = original.repeated(knowledge.resampled(number), names)
    except Error:  # Time is up, or no model fits.
        return {value: stated_range(value) for value in names}
    return {value: searches.bounds(value) for value in names}


@contextlib.contextmanager
def _unheard() -> Iterator[None]:
    """The stages of each resample would drown all others."""
    token = listener.set(None)
    try:
        yield
    finally:
        listener.reset(token)
