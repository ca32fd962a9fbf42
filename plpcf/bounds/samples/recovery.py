"""Figures that a selected sample settles, though it does not settle the mechanisms that they are made of.

An identity that holds in a random model holds in all (Schwartz 1980). That is how both kinds are recognised.
"""

from __future__ import annotations

import functools
from fractions import Fraction
from random import Random

from plpcf.bounds.samples.selection import Cell, SelectedShares, Selection, in_random_model
from plpcf.bounds.unknowns.algebra import as_quotient, blocks_of, nodes, substitute
from plpcf.bounds.unknowns.cancelling import without_cancelled
from plpcf.bounds.unknowns.forms import Block, Form, Rational
from plpcf.bounds.unknowns.formulas import Combinator, Formula, Operation, Value, ratio
from plpcf.bounds.unknowns.space import ModelSpace
from plpcf.circuit.weights import Row

_GENERIC = 2**40


class Recovery:
    def __init__(self, selection: Selection, shares: SelectedShares, space: ModelSpace) -> None:
        self._selection = selection
        self._shares = shares.of_cells
        self._fitted = shares
        self._space = space

    def rewritten(self, value: Formula) -> Value:
        operators = {node.operator for node in nodes(value) if isinstance(node, Operation)}
        is_rational = operators.isdisjoint((Combinator.ABS, Combinator.SHARE))
        if not is_rational or set(self._selection.blocks).isdisjoint(blocks_of(value)):
            return value
        found = self._among_the_selected(value)
        return self._whatever_the_sizes(found) if isinstance(found, Formula) else found

    def _whatever_the_sizes(self, value: Formula) -> Value:
        """Its constant value, if the strata's sizes make no difference to it, as with an odds ratio."""
        try:
            found = {each.simplify(value) for each in self._slices}
        except ZeroDivisionError:
            return value
        return found.pop() if len(found) == 1 and not any(isinstance(each, Formula) for each in found) else value

    @functools.cached_property
    def _slices(self) -> list[ModelSpace]:
        """The space for two random choices of the sizes, with nothing else known of the causes of the selection."""
        selection = self._selection
        if not selection.shows_all_strata:
            return []
        found = []
        for random in map(Random, range(2)):
            sizes = [Fraction(random.randrange(_GENERIC, 4 * _GENERIC)) for _ in selection.rates]
            space = self._space.copy(freed=selection.blocks)
            space.constrain(selection.constraints(sizes, self._fitted))
            found.append(space)
        return [] if any(each.empty_blocks() for each in found) else found

    def _among_the_selected(self, value: Formula) -> Value:
        """A figure that is conditional on the selection, or on one stratum, is a mean over the table's own cells."""
        quotient = as_quotient(value)
        if not quotient or sum(self._shares.values()) != 1 or not isinstance(quotient.bottom, Formula):
            return value
        top, bottom = map(self._by_cell, quotient)
        if top is None or bottom is None:
            return value
        strata = {self._selection.stratum_of(cell) for cell in (*top, *bottom)}
        if len(strata) > 1 or strata.isdisjoint(map(self._selection.stratum_of, self._shares)):
            top, bottom = self._if_selected(top), self._if_selected(bottom)
        if top is None or bottom is None or not (whole := self._mean(bottom)):
            return value
        return ratio(self._mean(top), whole, value.limits)

    def _by_cell(self, weight: Value) -> dict[Cell, Value] | None:
        """What a weight would be if the population were all in one cell. None unless it is the mean of those."""
        chances = self._selection.cell_chances
        parts = {cell: part for cell in chances if (part := self._in_cell(weight, cell))}
        mean = sum(in_random_model(chances[cell], 0) * in_random_model(part, 0) for cell, part in parts.items())
        return parts if chances and mean == in_random_model(weight, 0) else None

    def _if_selected(self, parts: dict[Cell, Value]) -> dict[Cell, Value] | None:
        """Each part over its cell's chance of being selected. None unless that cancels."""
        found = {}
        for cell, part in parts.items():
            if not (rate := self._space.simplify(self._selection.rates[self._selection.stratum_of(cell)])):
                return None
            found[cell] = without_cancelled(ratio(part, rate))
            if not set(blocks_of(rate)).isdisjoint(blocks_of(found[cell])):
                return None
        return found

    def _mean(self, parts: dict[Cell, Value]) -> Value:
        return sum((part * self._shares[cell] for cell, part in parts.items() if cell in self._shares), Fraction(0))

    def _in_cell(self, weight: Value, cell: Cell) -> Value:
        """If each cause of the selection had its value in the cell, whatever its parents."""
        codes = {column.variable: code for column, code in zip(self._selection.arm.selectors, cell, strict=True)}

        def known(_: Block, form: Form) -> Rational | None:
            total = Fraction(0)
            for event, amount in form.items():
                wanted = [codes.get(slot.variable) if isinstance(slot, Row) else None for slot, _ in event]
                if None in wanted:
                    return None
                if wanted == [code for _, code in event]:
                    total += amount
            return total

        return substitute(weight, known)
