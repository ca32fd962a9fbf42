"""Measures: what every analysis computes with, whether its answers are exact, bounded or sampled."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from plpcf.base.figures import Figure, Provenance
from plpcf.base.options import Options
from plpcf.circuit.gates import ALWAYS, Gate
from plpcf.engines import Ring
from plpcf.grounding.reasoner import Worlds
from plpcf.syntax.terms import Goal

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Each measure has its own kind of value: Decimals, formulas in unknown weights, or sums that are yet to be sampled.
# They share no class, but all have + - * and /, among themselves and with what `Measure.number` gives.
Value: TypeAlias = Any
Evidence: TypeAlias = dict[Gate, Goal]  # Each gate that was observed to hold, with the observation.
Column: TypeAlias = "NDArray[Any]"  # Integers or Fractions, one for each outcome or sample.
Statistic: TypeAlias = Callable[[Sequence[Column]], Column]  # A function of the sums of a `Joint`.

Name = TypeVar("Name", bound=Hashable)


class Expectation(NamedTuple):
    """The expected sum of the amounts of the gates that hold, given another gate and the evidence."""

    amounts: Mapping[Gate, Fraction | int]
    given: Gate = ALWAYS

    @classmethod
    def probability(cls, gate: Gate, given: Gate = ALWAYS) -> Expectation:
        return cls({gate: 1}, given)


class Joint(ABC):
    """The joint distribution of some sums, given the evidence."""

    @abstractmethod
    def mean(self, statistic: Statistic) -> Value:
        """The statistic's expectation."""

    @abstractmethod
    def means_by(self, label: Statistic, statistic: Statistic) -> dict[int, Value]:
        """For each possible label, the statistic's expectation given that label."""

    @abstractmethod
    def sum_of_means(self, label: Statistic, statistic: Statistic) -> Value:
        """The sum of `means_by`, in which every possible label counts in full, however rare."""


class NotPrecise(Exception):
    """There is no one weight for each choice, or no exact inference. The message says why."""


class Measure(ABC):
    """The worlds of a question, given its evidence."""

    def __init__(self, worlds: Worlds, evidence: Evidence, options: Options) -> None:
        self.worlds = worlds
        self.circuit = worlds.circuit
        self.observations = evidence
        self.evidence = list(evidence)
        self.options = options

    @abstractmethod
    def expectations(self, asked: Sequence[Expectation]) -> list[Value | None]:
        """All in one pass. None where the condition is impossible; an error if the evidence is."""

    @abstractmethod
    def joint(self, sums: Sequence[Mapping[Gate, int]]) -> Joint:
        """Each sum adds up the amounts of the gates that hold."""

    @abstractmethod
    def evidence_probability(self) -> Value:
        """Cheap once `expectations` has been called."""

    @abstractmethod
    def number(self, constant: Fraction) -> Value:
        """A constant, as this measure's kind of value."""

    @abstractmethod
    def largest(self, values: Sequence[Value]) -> Value:
        """The largest of some conditional probabilities."""

    @abstractmethod
    def exceeds(self, one: Value, other: Value) -> bool:
        """Whether one value is surely above the other."""

    @abstractmethod
    def figures(self, values: Mapping[Name, Value], minor: Collection[Name] = ()) -> dict[Name, Figure]:
        """What the user sees of each value. No effort is spent on narrowing the estimates of the `minor` ones."""

    def apply(self, function: Callable[..., Fraction], name: str, values: Sequence[Value]) -> Value:
        """An arithmetic function other than + - * and /, such as log, of some values."""
        return self.number(function(*map(Fraction, values)))

    @abstractmethod
    def precise_ring(self) -> Ring:
        """The numbers for an analysis that works on a diagram of its own. Raises `NotPrecise` if there are none."""


class Limits(NamedTuple):
    """What a ratio is known to lie within."""

    lowest: Fraction | int
    highest: Fraction | int


class Weigher(Measure):
    """A measure that can weigh any gates in any ring. `WeighedMeasure` builds the rest on that."""

    ring: Ring

    @abstractmethod
    def weigh(self, evidence: list[Gate], gates: list[Gate], ring: Ring | None = None) -> list[Value]:
        """The weight of the evidence, then that of each gate together with it."""

    def is_possible(self, weight: Value) -> bool:
        return bool(weight)

    def ratio(self, part: Value, whole: Value, limits: Limits, is_share: bool = False) -> Value:
        """A share counts as 0 in any model in which `whole` is 0."""
        return part / whole

    def common_denominator(self, total: Value) -> Value:
        """What to divide by, for a table whose weights add up to `total`."""
        return total


class Semantics(ABC):
    """How one model's questions are measured. It keeps what they share, such as a fit to data."""

    figure_type: type = float  # Or `Interval` or `Estimate`, for a table whose columns are named before its rows.
    may_sample = False  # Whether its measures can draw choices that are not independent: see races.py.
    varies_parameters = False  # Whether its measures give the parameters other values than the model's.

    @abstractmethod
    def measure(self, worlds: Worlds, evidence: Evidence) -> Measure: ...

    def begin(self) -> None:  # noqa: B027 (most have no clock)
        """Start the clock of a call."""

    def require_settled(self, worlds: Callable[[], Worlds]) -> None:  # noqa: B027 (most have no doubt)
        """Refuse a twin whose goals rest on an arbitrary learnt value, for whoever reads weights past the measure."""

    def provenance(self) -> Provenance:
        """What a result should say of where its numbers come from."""
        return Provenance()
