"""The figures that answers are made of: numbers, intervals and estimates."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from plpcf.base.errors import Error, Source

SMALLEST_FLOAT = Decimal("1e-300")


class Interval(NamedTuple):
    """The range of a figure over every precise model that fits a partly known one."""

    lower: float
    upper: float
    kind: str = "sharp"  # Or "outer": sure to contain the range, but maybe wider.
    inner: tuple[float, float] | None = None  # With "outer": the values that models were found to attain.
    witnesses: Any = None  # For each end, a function that returns a precise model that attains it, as text.

    def witness(self, end: str) -> str:
        """The text of a precise model that attains the `"lower"` or the `"upper"` end."""
        write = dict(zip(("lower", "upper"), self.witnesses or (), strict=False)).get(end)
        if not write:
            hint = "a witness is for a finite end, lower or upper, of a sharp interval that this process computed"
            raise Error(f"{self} has no witness for the end {end!r}", Source("<end>", str(end)).whole(), hint)
        return write()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Interval) and self[:4] == other[:4]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self[:4])

    def __reduce__(self) -> tuple[Any, ...]:
        """The witnesses stay with the model that can write them."""
        return Interval, self[:4]

    def to_dict(self) -> dict[str, Any]:
        inner = {"inner": {"lower": self.inner[0], "upper": self.inner[1]}} if self.inner else {}
        return {"lower": self.lower, "upper": self.upper, "kind": self.kind, **inner}

    def __str__(self) -> str:
        text = f"[{self.lower:.8g}, {self.upper:.8g}]"
        attained = f", attained [{self.inner[0]:.8g}, {self.inner[1]:.8g}]" if self.inner else ""
        return text if self.kind == "sharp" else f"{text} (outer{attained})"

    def __repr__(self) -> str:
        return f"Interval({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


# A Decimal is a number too small for a float.
Figure: TypeAlias = float | Fraction | Decimal | Interval


def plain(value: Any) -> Figure:
    if not isinstance(value, Decimal):
        return value
    return value.normalize() if 0 < abs(value) < SMALLEST_FLOAT or math.isinf(value) else float(value)


def text_of(figure: Any) -> str:
    if isinstance(figure, Fraction):
        # Decimal writes integers of any length, which str refuses.
        return "/".join(f"{Decimal(part):f}" for part in figure.as_integer_ratio()[: 1 + (figure.denominator > 1)])
    return "-" if figure is None else f"{figure:.8g}" if isinstance(figure, float | Decimal) else str(figure)
