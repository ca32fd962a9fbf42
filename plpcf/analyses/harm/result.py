"""The result of `harm`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, NamedTuple

from plpcf.analyses.results import UNUSED_DO, Result
from plpcf.base.figures import Figure, Interval, Number, Provenance, ends, text_of
from plpcf.files.plots import new_figure, save_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Picture

COLUMNS = ("expected_utility", "harm", "benefit", "value")


class Deferred(Mapping[str, Figure]):
    """Figures that are worked out when they are first looked at. They print and pickle as a dictionary."""

    def __init__(self, find: Callable[[], dict[str, Figure]]) -> None:
        self._find = find

    @cached_property
    def _figures(self) -> dict[str, Figure]:
        return self._find()

    def __getitem__(self, label: str) -> Figure:
        return self._figures[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return repr(self._figures)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return dict, (self._figures,)


class Prospect(NamedTuple):
    expected_utility: Figure
    harm: Figure
    benefit: Figure
    value: Figure
    harm_by_utility: Mapping[str, Figure]
    harm_by_outcome: Mapping[str, Figure]
    against: str


@dataclass(frozen=True, repr=False)
class Harm(Result):
    options: dict[str, Prospect]
    best: list[str]
    switches: list[tuple[Number, list[str]]] | None  # None unless the figures are plain numbers.
    best_near_zero: list[str]  # For each lambda between 0 and the first switch.
    measure: str
    aversion: Number
    outcome: str | None
    has_unused_do: bool
    provenance: Provenance

    def parts(self) -> dict[str, object]:
        options = {name: prospect._asdict() for name, prospect in self.options.items()}
        if not self.outcome:
            for prospect in options.values():
                del prospect["harm_by_outcome"]
        parts: dict[str, object] = {"options": options, "best": self.best}
        if self.switches is not None:
            parts["switches"] = [{"lambda": at, "best": best} for at, best in self.switches]
        parts |= {"measure": self.measure, "lambda": self.aversion}
        if self.has_unused_do:
            parts["notes"] = [UNUSED_DO]
        return parts

    def rows(self) -> list[dict[str, object]]:
        return [
            {"option": name, **{column: getattr(prospect, column) for column in COLUMNS}, "against": prospect.against}
            for name, prospect in self.options.items()
        ]

    def notes(self) -> list[str]:
        over = f"which of {self.outcome} hold" if self.outcome else "the option's utilities"
        measure = "expected harm" if self.measure == "expected" else f"harm summed over {over}"
        notes = [f"Measure: {measure}. Value = expected utility - {text_of(self.aversion)} * harm."]
        if self.switches is None:
            is_bounded = any(isinstance(prospect.value, Interval) for prospect in self.options.values())
            doubt = "in every fitting model" if is_bounded else "beyond the margin of error"
            notes.append(f"Not beaten {doubt}: {', '.join(self.best)}.")
        else:
            notes.append(f"Best: {', '.join(self.best)}.")
            leaders = [", ".join(best) for best in (self.best_near_zero, *(best for _, best in self.switches))]
            notes += [
                f"At lambda = {text_of(at)} the best changes from {before} to {after}."
                for (at, _), before, after in zip(self.switches, leaders, leaders[1:], strict=False)
            ]
            if not self.switches:
                notes.append("The best is the same for every lambda above 0.")
        return [*notes, UNUSED_DO] if self.has_unused_do else notes

    def plot(self, path: str | PathLike[str] | None = None) -> Picture:
        """Draw each option's value against lambda, as a matplotlib figure. With a path, also save it there."""
        figure = new_figure()
        axes = figure.subplots()
        marks = [float(at) for at, _ in self.switches or ()]
        end = 1.5 * max(1.0, float(self.aversion), *marks)
        lines = []
        for prospect in self.options.values():
            (low, high), (least, most) = ends(prospect.expected_utility), ends(prospect.harm)
            lower, upper = [low, low - end * most], [high, high - end * least]
            lines += axes.plot([0, end], upper)
            if lower != upper:
                axes.plot([0, end], lower, color=lines[-1].get_color())
                axes.fill_between([0, end], lower, upper, color=lines[-1].get_color(), alpha=0.2)
        for mark in marks:
            axes.axvline(mark, color="grey", linestyle=":")
            axes.annotate(f" {mark:.4g}", (mark, 0.02), xycoords=("data", "axes fraction"), color="grey")
        axes.set(xlim=(0, end), xlabel="lambda", ylabel=f"expected utility - lambda * {self.measure} harm")
        for label in axes.legend(lines, list(self.options)).get_texts():
            label.set_parse_math(False)
        if path is not None:
            save_figure(figure, path)
        return figure
