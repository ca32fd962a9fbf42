"""The running call's clock: its stages, for whoever listens, and its deadline."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from plpcf.base.errors import OutOfTime


class Listener(Protocol):
    def begin(self, stage: str) -> None: ...

    def update(self, state: str) -> None: ...

    def end(self, stage: str, seconds: float, size: str) -> None: ...


listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_deadline: ContextVar[tuple[float, float]] = ContextVar("deadline", default=(math.inf, math.inf))
_turns: ContextVar[int] = ContextVar("turns", default=1)


@contextmanager
def stage(name: str) -> Iterator[Callable[[str], None]]:
    """Time a stage. The function that it yields takes a remark on the stage's size."""
    check_time()
    audience, remarks, start = listener.get(), list[str](), time.perf_counter()
    if audience:
        audience.begin(name)
    try:
        yield remarks.append
    finally:
        if audience:
            audience.end(name, time.perf_counter() - start, ", ".join(remarks))


def update(state: str) -> None:
    """Say how far the running stage has come, such as its estimate so far. A terminal shows the latest."""
    if audience := listener.get():
        audience.update(state)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Set a deadline, unless an earlier one is in force."""
    limit = math.inf if seconds is None else seconds
    token = _deadline.set(min(_deadline.get(), (time.monotonic() + limit, limit)))
    try:
        yield
    finally:
        _deadline.reset(token)


def time_left() -> float:
    return _deadline.get()[0] - time.monotonic()


@contextmanager
def turns_left(count: int) -> Iterator[None]:
    """Say that the time must still do for this many questions, the coming one included."""
    token = _turns.set(count)
    try:
        yield
    finally:
        _turns.reset(token)


def fair_time() -> float:
    """The running question's share of the time, for work such as sampling that could use all of it."""
    return time_left() / _turns.get()


def check_time() -> None:
    if time_left() < 0:
        raise out_of_time(_deadline.get()[1])


def out_of_time(seconds: float) -> OutOfTime:
    return OutOfTime(f"no answer within the time limit of {seconds:g} s", None, "raise it with -t (timeout= in Python)")
