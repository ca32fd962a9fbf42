"""The last gates of a tape, with the coins that nothing else reads, such as the noise of some tests."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Indices
from plpcf.engines.sampling.tapes.steps import FIRST_COIN, Loop
from plpcf.engines.sampling.tapes.tape import Tape


class Tail(NamedTuple):
    tape: Tape  # It has the outputs of the whole. Its coins are the noise, and then the inputs.
    noise: Indices  # Coins of the whole tape.
    inputs: Indices  # Rows of the whole tape.


def tail_of(tape: Tape, outputs: Flags, may_be_noise: Flags, most_gates: int) -> Tail | None:
    """The gates nearest to these outputs that lead to no other output. None if they have no coins of their own."""
    due = np.full(tape.size, math.inf)
    due[tape.outputs.rows[outputs]] = 0
    due[tape.outputs.rows[~outputs]] = -math.inf
    for step in reversed(tape.steps):
        if isinstance(step, Loop):
            due[step.rows] = -math.inf
        step.demand(due)
    gates = np.sort(due[tape.coins.stop :])[::-1]
    too_early = gates[most_gates] if most_gates < len(gates) else -math.inf
    is_tail = (due > too_early) & (np.arange(tape.size) >= tape.coins.stop)
    is_read = is_tail.copy()
    for step in tape.steps:  # In this order, only what the tail reads directly is marked.
        step.mark_inputs(is_read)
    is_read[tape.outputs.rows] = True
    noise = np.flatnonzero(is_read[tape.coins] & (due[tape.coins] > too_early - 1) & may_be_noise)
    if not len(noise):
        return None
    is_read[:FIRST_COIN] = is_read[FIRST_COIN + noise] = False
    inputs = np.flatnonzero(is_read & ~is_tail)
    rows = np.concatenate([np.arange(FIRST_COIN), FIRST_COIN + noise, inputs, np.flatnonzero(is_tail)])
    row_of = np.zeros(tape.size, np.intp)
    row_of[rows] = np.arange(len(rows))
    steps = [step.only(is_tail, row_of) for step in tape.steps if is_tail[step.rows].any()]
    return Tail(Tape(steps, len(noise) + len(inputs), tape.outputs.renumbered(row_of)), noise, inputs)
