"""The steps of elimination on flat lists. For small tables that is quicker than NumPy, or than loading it."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Iterable, Sequence

from plpcf.base.progress import check_time
from plpcf.engines.elimination.steps import Alignment, Steps
from plpcf.engines.rings import Element

_sum = functools.partial(functools.reduce, operator.add)


def on_lists(steps: Steps, weights: Iterable[list[Element]]) -> dict[int, list[Element]]:
    """The factors that are results, from the weights of the nodes of each table's template."""
    transposition, product = functools.cache(_transposition), functools.cache(_Product)
    factors = []
    for table, own in zip(steps.tables, weights, strict=True):
        nodes = table.template.nodes
        factors.append([own[nodes[place]] for place in transposition(steps.shape(table), steps.axes(table))])
    last_uses = steps.last_uses()  # One entry may be a whole distribution.
    for step in steps.steps:
        check_time()
        factors.append(product(step.alignment).of(factors[step.left], factors[step.right]))
        for source in step[:2]:
            if last_uses.get(source) is step:
                factors[source] = []
    return {factor: factors[factor] for factor in steps.results}


class _Product:
    """The products are made in an order in which those that are added up are neighbours."""

    def __init__(self, alignment: Alignment) -> None:
        axes = alignment.axes
        shape = [axis.size for axis in axes]
        order = sorted(range(len(axes)), key=lambda number: not axes[number].is_kept)
        self._left = _places(shape, [axis.is_left for axis in axes], order)
        self._right = _places(shape, [axis.is_right for axis in axes], order)
        self._terms = alignment.products // alignment.entries

    def of(self, left: list[Element], right: list[Element]) -> list[Element]:
        products = map(operator.mul, map(left.__getitem__, self._left), map(right.__getitem__, self._right))
        if self._terms == 1:
            return list(products)
        return list(map(_sum, zip(*itertools.repeat(products, self._terms), strict=True)))


def _transposition(shape: Sequence[int], order: Sequence[int]) -> list[int]:
    return _places(shape, [True] * len(shape), order)


def _places(shape: Sequence[int], has_axis: Sequence[bool], order: Sequence[int]) -> list[int]:
    """Where a factor that has some of the axes keeps each entry, as all the axes are run through in this order."""
    strides, stride = [0] * len(shape), 1
    for axis in reversed(range(len(shape))):
        if has_axis[axis]:
            strides[axis] = stride
            stride *= shape[axis]
    places = [0]
    for axis in order:
        offsets = [state * strides[axis] for state in range(shape[axis])]
        places = [place + offset for place in places for offset in offsets]
    return places
