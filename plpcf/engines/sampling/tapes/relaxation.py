"""Tapes that tell whether some constraints may still hold while some coins are unknown.

That is Kleene's three-valued logic, in dual-rail encoding: each row becomes one for "surely true" and one for "possibly
true", and a negation swaps the two. The result is an ordinary tape.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Flags, Indices
from plpcf.engines.sampling.tapes.steps import (
    FALSE_ROW,
    FIRST_COIN,
    TRUE_ROW,
    Conjunctions,
    Literals,
    Loop,
    Step,
    Thresholds,
)
from plpcf.engines.sampling.tapes.tape import Tape


class RelaxedTape(NamedTuple):
    tape: Tape
    coins: Indices  # The coins of the original tape that it reads, in the order of its own.


def dual_rail(tape: Tape) -> Tape:
    """Its coins are "surely true" for each of the tape's, and then "possibly true". Its outputs are "possibly true"."""
    coins = np.arange(tape.coins.start, tape.coins.stop)
    return _DualRail(tape, coins, coins + len(coins)).tape()


def relaxed(tape: Tape, is_known: Flags, outputs: Indices, units: Indices) -> RelaxedTape:
    """Whether each of these outputs is possibly true, given just the known coins. Units of coins stay whole."""
    coins = np.arange(tape.coins.start, tape.coins.stop)
    dual = _DualRail(tape, np.where(is_known, coins, FALSE_ROW), np.where(is_known, coins, TRUE_ROW)).tape()
    wanted = Literals(dual.outputs.rows[outputs], dual.outputs.is_negated[outputs])
    is_kept = np.zeros(dual.size, bool)
    is_kept[:FIRST_COIN] = is_kept[wanted.rows] = True
    for step in reversed(dual.steps):
        step.mark_inputs(is_kept)
    is_kept[tape.coins] = np.isin(units, units[is_kept[tape.coins]])
    row_of = np.cumsum(is_kept) - 1
    steps = [step.only(is_kept, row_of) for step in dual.steps if is_kept[step.rows].any()]
    read = np.flatnonzero(is_kept[tape.coins])
    return RelaxedTape(Tape(steps, len(read), wanted.renumbered(row_of)), read)


class _DualRail:
    """The rows from a to b become those from 2a to 2b: first all the sure ones, and then the possible ones.

    Nothing reads a new row that is constant, or a possible one that equals the sure one.
    """

    def __init__(self, tape: Tape, sure_coins: Indices, possible_coins: Indices) -> None:
        self._tape = tape
        # The new row that stands for each old one.
        self._surely, self._possibly = np.arange(tape.size), np.arange(tape.size)
        self._surely[tape.coins], self._possibly[tape.coins] = sure_coins, possible_coins

    def tape(self) -> Tape:
        steps = [self._step(step) for step in self._tape.steps]
        coins = 2 * (self._tape.coins.stop - FIRST_COIN)
        return Tape(steps, coins, _literals(self._tape.outputs, self._possibly, self._surely))

    def _step(self, step: Step) -> Step:
        if isinstance(step, Loop):
            return self._loop(step)
        if isinstance(step, Thresholds):
            return self._thresholds(step)
        self._assign(step.rows, self._is_open(step.positive).any(axis=0) | self._is_open(step.negative).any(axis=0))
        dual = self._conjunctions(step)
        is_false = (dual.positive == FALSE_ROW).any(axis=0) | (dual.negative == TRUE_ROW).any(axis=0)
        is_true = (dual.positive == TRUE_ROW).all(axis=0) & (dual.negative == FALSE_ROW).all(axis=0)
        for row, is_constant in ((FALSE_ROW, is_false), (TRUE_ROW, is_true)):
            is_surely, is_possibly = is_constant.reshape(2, -1)
            self._surely[step.rows][is_surely] = self._possibly[step.rows][is_possibly] = row
        return dual

    def _conjunctions(self, step: Conjunctions) -> Conjunctions:
        positive = np.hstack([self._surely[step.positive], self._possibly[step.positive]])
        negative = np.hstack([self._possibly[step.negative], self._surely[step.negative]])
        return Conjunctions(_doubled(step.rows), positive, negative)

    def _thresholds(self, step: Thresholds) -> Thresholds:
        self._assign(step.rows, np.logical_or.reduce(self._is_open(step.terms.rows))[step.sums])
        sure = _literals(step.terms, self._surely, self._possibly)
        possible = _literals(step.terms, self._possibly, self._surely)
        terms = Literals(np.hstack([sure.rows, possible.rows]), np.tile(step.terms.is_negated, 2))
        sums = np.concatenate([step.sums, step.sums + sure.rows.shape[1]])
        return Thresholds(_doubled(step.rows), terms, step.amounts, sums, np.tile(step.bounds, 2))

    def _loop(self, loop: Loop) -> Loop:
        is_open = self._is_open(loop.inputs()).any()
        for step in loop.steps:
            self._assign(step.rows, is_open)
        rows = _doubled(loop.rows)
        is_negated = np.zeros(rows.stop - rows.start, bool)
        for row_of in (self._surely, self._possibly):
            is_negated[row_of[loop.rows] - rows.start] = loop.is_negated
        return Loop(rows, is_negated, [[self._conjunctions(step) for step in ring] for ring in loop.rings])

    def _is_open(self, rows: Indices) -> Flags:
        """Whether each may be unknown."""
        return self._surely[rows] != self._possibly[rows]

    def _assign(self, rows: slice, is_open: Flags | np.bool_) -> None:
        sure = _doubled(rows).start + np.arange(rows.stop - rows.start)
        self._surely[rows], self._possibly[rows] = sure, np.where(is_open, sure + len(sure), sure)


def _doubled(rows: slice) -> slice:
    return slice(2 * rows.start - FIRST_COIN, 2 * rows.stop - FIRST_COIN)


def _literals(literals: Literals, rail: Indices, opposite: Indices) -> Literals:
    return literals._replace(rows=np.where(literals.is_negated, opposite[literals.rows], rail[literals.rows]))
