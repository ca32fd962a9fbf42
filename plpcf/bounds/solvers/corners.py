"""A ratio of multilinear forms in independent blocks has its extremes at corners, one for each block.

With all blocks but one held still, the ratio falls below r exactly where `top - r * bottom` is negative, which a
linear program decides (Dinkelbach 1967).
"""

from __future__ import annotations

import itertools
import math
from typing import Any

from plpcf.base.progress import check_time
from plpcf.bounds.unknowns.formulas import (
    Block,
    Form,
    Value,
    add,
    as_form,
    as_ratio,
    forms_of,
    is_multilinear,
    scaled,
    substitute,
)
from plpcf.bounds.unknowns.ranges import range_of
from plpcf.bounds.unknowns.space import Model, Space


class Corners:
    """`least` is the lowest value found so far, and `best` gives it. It is -inf if the ratio is unbounded."""

    def __init__(self, space: Space, top: Value, bottom: Value) -> None:
        self._space, self._ratio = space, (top, bottom)
        self._forms, self._regions = forms_of(top, bottom), space.regions(top, bottom)
        self.best: Model = {}
        self.least: Any = space.at({}, top) / space.at({}, bottom)

    @classmethod
    def of(cls, space: Space, value: Value) -> Corners | None:
        """None if the value is no such ratio."""
        ratio = as_ratio(value)
        if not ratio or not all(map(is_multilinear, ratio)) or not (middle := space.at({}, ratio[1])):
            return None
        top, bottom = (part * (1 if middle > 0 else -1) for part in ratio)
        is_plainly_positive = all(min(form.values()) > 0 for forms in forms_of(bottom).values() for form in forms)
        return cls(space, top, bottom) if is_plainly_positive or range_of(space, bottom)[0] >= 0 else None

    def descend(self, start: Model) -> bool:
        """Improve each block in turn, which finds good models and proves nothing. Says whether that gained anything."""
        before = self.least
        for block in self._regions:
            start = self.best if self._improve(block, start) else start
        return self.least < before

    def exhaust(self, limit: int) -> bool:
        """Solve for one block at every corner of the others. Says whether it did, which proves `least`."""
        sizes = {block: sum(each.size for each in self._regions[block].pieces(at)) for block, at in self._forms.items()}
        *others, last = sorted(sizes, key=sizes.__getitem__)
        corners = self._corners(others, limit)
        for corner in corners:
            self._improve(last, corner)
        return bool(corners)

    def _corners(self, blocks: list[Block], limit: int) -> list[Model]:
        """None of them, if they are more than the limit."""
        found = []
        for block in blocks:
            found.append(self._regions[block].corners(self._forms[block], limit) or [])
            if not found[-1]:
                return []
            limit //= len(found[-1])
        return [dict(zip(blocks, points, strict=True)) for points in itertools.product(*found)]

    def _improve(self, block: Block, others: Model) -> bool:
        def restricted(value: Value) -> Form:
            point = self._space.point
            rest = substitute(value, lambda at, form: None if at == block else point(others, at).value(form))
            return as_form(rest) or {}

        check_time()
        (top, bottom), before = map(restricted, self._ratio), self.least
        while self.least > -math.inf:
            gap, point = self._regions[block].lowest(add(top, scaled(bottom, -self.least)))
            if gap >= 0:
                break
            self.least = self.least + gap / whole if (whole := point.value(bottom)) else -math.inf
            self.best = {**others, block: point}
        return self.least < before
