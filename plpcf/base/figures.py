"""The figures that answers are made of: numbers, intervals and estimates."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from plpcf.base.errors import Error, Source
from plpcf.base.machine import SMALLEST_FLOAT

Witness: TypeAlias = Callable[[], str]  # Writes a precise model that attains one end of an interval.


class Confidence(NamedTuple):
    """A bootstrap interval round a figure that rests on a sample."""

    level: float
    lower: float
    upper: float

    def __str__(self) -> str:
        return f"{100 * self.level:g}% confidence [{self.lower:.3g}, {self.upper:.3g}]"


class Interval(NamedTuple):
    """The range of a figure over every precise model that fits a partly known one."""

    lower: float
    upper: float
    kind: str = "sharp"  # Or "outer": sure to contain the range, but maybe wider.
    inner: tuple[float, float] | None = None  # With "outer": the values that models were found to attain.
    witnesses: tuple[Witness | None, Witness | None] | None = None
    confidence: Confidence | None = None

    def witness(self, end: str) -> str:
        """The text of a precise model that attains the `"lower"` or the `"upper"` end."""
        write = dict(zip(("lower", "upper"), self.witnesses or (), strict=False)).get(end)
        if not write:
            hint = "a witness is for a finite end, lower or upper, of a sharp interval that this process computed"
            raise Error(f"{self} has no witness for the end {end!r}", Source("<end>", str(end)).whole(), hint)
        return write()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Interval) and self._stated() == other._stated()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._stated())

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Interval, self._stated()

    def _stated(self) -> tuple[object, ...]:
        """All but the witnesses, which stay with the model that can write them."""
        return tuple(self._replace(witnesses=None))

    def to_dict(self) -> dict[str, object]:
        document: dict[str, object] = {"lower": self.lower, "upper": self.upper, "kind": self.kind}
        if self.inner:
            document["inner"] = {"lower": self.inner[0], "upper": self.inner[1]}
        if self.confidence:
            document["confidence"] = self.confidence._asdict()
        return document

    def __str__(self) -> str:
        remarks = [] if self.kind == "sharp" else [self.kind]
        if self.inner:
            remarks.append(f"attained [{self.inner[0]:.8g}, {self.inner[1]:.8g}]")
        if self.confidence:
            remarks.append(str(self.confidence))
        text = f"[{self.lower:.8g}, {self.upper:.8g}]"
        return f"{text} ({', '.join(remarks)})" if remarks else text

    def __repr__(self) -> str:
        return f"Interval({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


class Estimate(NamedTuple):
    """A figure with an interval that covers the truth, by default 95 times in 100."""

    estimate: float | Decimal  # All three are Decimals if they are too small for floats.
    lower: float | Decimal
    upper: float | Decimal
    kind: str = "sampled"  # Or "bootstrap": exact for the learnt model, whose data are a sample.
    level: float = 0.95

    def to_dict(self) -> dict[str, object]:
        document: dict[str, object] = {
            "estimate": self.estimate,
            "lower": self.lower,
            "upper": self.upper,
            "kind": self.kind,
        }
        return document if self.kind == "sampled" else document | {"level": self.level}

    def __float__(self) -> float:
        return float(self.estimate)

    def __str__(self) -> str:
        if self.kind != "sampled":
            return f"{self.estimate:.8g} ({Confidence(self.level, *ends(self))})"
        estimate, lower, upper = (Decimal(f"{number:.12g}") for number in (self.estimate, self.lower, self.upper))
        reach = max(upper - estimate, estimate - lower)
        if not (reach and reach.is_finite()):
            return f"{self.estimate:.3g} ± {float(reach):g} (sampled)"
        # The last digit shown is the first of the interval's reach, or its second if the first is a 1 or a 2.
        digit = Decimal(1).scaleb((reach / 3).adjusted())
        shown = estimate.quantize(digit) + 0
        return f"{_digits(shown)} ± {_digits(reach.quantize(digit, 'ROUND_UP'))} (sampled)"


def _digits(number: Decimal) -> str:
    return f"{number:g}" if number and number.adjusted() < -6 else f"{number:f}"


Number: TypeAlias = float | Fraction | Decimal  # A Decimal is a number too small for a float.
Figure: TypeAlias = Number | Interval | Estimate


class Provenance(NamedTuple):
    """Where a result's numbers come from: how its tables were read, and how well the model fits them."""

    document: Mapping[str, object] = {}  # More keys for the result's JSON.
    notes: tuple[str, ...] = ()  # Lines below its text.


def plain(value: Number) -> Number:
    """A float, unless that would lose the number."""
    if not isinstance(value, Decimal):
        return value
    number = float(value)
    is_lost = math.isinf(number) or (value and abs(number) < SMALLEST_FLOAT)
    return value.normalize() if is_lost else number


def ends(figure: Figure) -> tuple[float, float]:
    if isinstance(figure, Interval | Estimate):
        return float(figure.lower), float(figure.upper)
    return float(figure), float(figure)


def text_of(figure: object) -> str:
    if figure is None:
        return "-"
    if isinstance(figure, Fraction):
        # Decimal writes integers of any length, which str refuses.
        numerator, denominator = (f"{Decimal(part):f}" for part in figure.as_integer_ratio())
        return numerator if figure.denominator == 1 else f"{numerator}/{denominator}"
    return f"{figure:.8g}" if isinstance(figure, float | Decimal) else str(figure)
