"""What holds during each call on a model."""

from __future__ import annotations

import decimal
from collections.abc import Iterator
from contextlib import contextmanager

from plpcf.base.errors import Error, LimitError, Span
from plpcf.base.interpreter import deep_recursion, paused_collector
from plpcf.base.options import Options
from plpcf.base.progress import time_limit

_ARITHMETIC = decimal.Context(prec=34, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


@contextmanager
def guarded(options: Options, start: Span) -> Iterator[None]:
    """Work under the time limit. Every fault leaves as an `Error`, placed at `start` if it has no better place."""
    with (
        time_limit(options.timeout),
        decimal.localcontext(_ARITHMETIC),
        deep_recursion(options.max_depth),
        paused_collector(),
    ):
        try:
            yield
        except Error as error:
            error.locate(start).__context__ = None  # A library's own exception may not survive pickling.
            raise
        except RecursionError:
            raise LimitError.passed("a term is too deep for the recursion limit", "max_depth", start) from None
        except MemoryError:
            raise LimitError("the machine's memory ran out", start, "lower the limit with --max-memory") from None
