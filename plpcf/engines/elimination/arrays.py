"""Variable elimination for a batch of weights, with its derivatives and samples."""

from __future__ import annotations

import functools
from collections.abc import Sequence, Sized

import numpy as np

from plpcf.engines.arrays.numeric import Array, ArrayForm, Pass, Precision, Weights, gathered, scatter
from plpcf.engines.arrays.sums import Sums
from plpcf.engines.branching import ONE, Branching, require_possible
from plpcf.engines.elimination.factors import Factors, table_nodes
from plpcf.engines.elimination.steps import Share, Steps


class EliminationArrays(ArrayForm):
    """A table whose weights are the same for the whole batch is computed once."""

    def __init__(self, steps: Steps, priors: Sequence[Sized]) -> None:
        self._steps, self._priors = steps, priors
        self._nodes = table_nodes(steps)
        self.size = sum(table.template.program.size for table in steps.tables) + sum(steps.entries)
        self._table_of = {choice: number for number, table in enumerate(steps.tables) for choice in table.choices}
        self._parts = functools.lru_cache(maxsize=2)(self._split)
        self._is_weighed = [bool(table.choices) for table in steps.tables]  # Whether a factor depends on any choice.
        for step in steps.steps:
            self._is_weighed.append(self._is_weighed[step.left] or self._is_weighed[step.right])

    def forward(self, weights: Weights, precision: Precision) -> Pass:
        steps = self._steps
        parts = self._parts(
            frozenset(table for choice, table in self._table_of.items() if weights[choice].shape[1] > 1)
        )
        numbers = [part.sums.forward(weights, precision) for part in parts]
        tables = {
            table: own[rows] for part, own in zip(parts, numbers, strict=True) for table, rows in part.rows.items()
        }
        factors = Factors(steps, [tables[table] for table in range(steps.first)])
        factors.run(len(steps.scopes))
        results = {factor: np.atleast_2d(factors.arrays[factor]) for factor in steps.results}
        sums = {factor: entries.sum(axis=0) for factor, entries in results.items()}
        joints = [results[factor][entries].sum(axis=0) for factor, entries in steps.shares]
        outputs = [sums[steps.total], *joints, *(sums[factor] for factor, _ in steps.shares)]

        def backward(by_outputs: Array) -> dict[int, Array]:
            by_tables = factors.backward(self._by_results(by_outputs, factors), self._is_weighed)
            found: dict[int, Array] = {}
            for part, own in zip(parts, numbers, strict=True):
                found |= part.backward(own, by_tables, weights)
            return found

        return Pass(np.array(np.broadcast_arrays(*outputs)), factors.exponent(), backward)

    def sample(self, weights: Weights, precision: Precision, count: int, rng: np.random.Generator) -> dict[int, Array]:
        steps = self._steps
        (part,) = self._parts(frozenset())
        numbers = part.sums.forward(weights, precision)
        factors = Factors(steps, [numbers[rows] for rows in part.rows.values()])
        factors.run(steps.total)
        require_possible(factors.arrays[steps.total][0] > 0)
        states = factors.sample(count, rng)
        tables = set(self._table_of.values())
        starts = np.empty((len(tables), count), int)
        for at, table in enumerate(tables):
            starts[at] = part.rows[table][tuple([states[variable] for variable in steps.scopes[table]])]
        return part.sums.descend(numbers, starts, rng)

    def _by_results(self, by_outputs: Array, factors: Factors) -> dict[int, Array]:
        """The derivatives by the factors that the outputs are sums of, where they are not 0."""
        total, shares = self._steps.total, self._steps.shares
        wholes = [Share(factor, list(range(self._steps.entries[factor]))) for factor, _ in shares]
        sources = [Share(total, [0]), *shares, *wholes]
        found: dict[int, Array] = {}
        for output in np.flatnonzero((by_outputs != 0).any(axis=1)):
            factor, entries = sources[output]
            slopes = found.setdefault(factor, np.zeros_like(factors.arrays[factor]))
            np.atleast_2d(slopes)[entries] += gathered(by_outputs[output], slopes.shape[-1])
        return found

    def _split(self, varying: frozenset[int]) -> list[_Part]:
        steady = [table for table in range(self._steps.first) if table not in varying]
        return [self._part(tables) for tables in (steady, sorted(varying)) if tables]

    def _part(self, tables: list[int]) -> _Part:
        program, shifts = Branching(), {}
        for table in tables:
            _, template, choices = self._steps.tables[table]
            shifts[table] = program.include(template.program, choices)
        sums = Sums(program, self._priors)
        rows = {}
        for table, shift in shifts.items():
            nodes = self._nodes[table]
            rows[table] = sums.row_of[np.where(nodes > ONE, nodes + shift, nodes)]
        return _Part(sums, rows)


class _Part:
    """Some of the tables, with the sums that fill them."""

    def __init__(self, sums: Sums, rows: dict[int, Array]) -> None:
        self.sums = sums
        self.rows = rows  # For each table, the row of the sums in each place.

    def backward(self, numbers: Array, by_tables: dict[int, Array], weights: Weights) -> dict[int, Array]:
        derivatives = np.zeros_like(numbers)
        if reached := [table for table in self.rows if table in by_tables]:
            rows = np.concatenate([self.rows[table].ravel() for table in reached])
            slopes = np.concatenate([by_tables[table].reshape(-1, numbers.shape[1]) for table in reached])
            scatter(derivatives, rows, slopes)
        return self.sums.backward(numbers, derivatives, weights)
