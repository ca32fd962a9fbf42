"""What a search found."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from plpcf.analyses.results import Result
from plpcf.base.figures import Estimate, Figure, Number, Provenance, ends, text_of

_WIDEST_COLUMN = 60


class Remedy(NamedTuple):
    """Some levers, with their cost and the objective's value under them."""

    levers: tuple[str, ...]
    cost: Number
    value: Figure | None  # None where the objective has no value.


@dataclass(frozen=True, repr=False)
class Findings(Result):
    objective: str
    is_maximized: bool
    winner: Remedy | None  # None if no set was found that reaches the target.
    baseline: Remedy  # With no lever pulled.
    proved: bool
    is_sampled: bool
    ranking: tuple[Remedy, ...] | None = None
    reach: float | None = None
    provenance: Provenance = Provenance()

    @property
    def best(self) -> list[str] | None:
        return list(self.winner.levers) if self.winner else None

    @property
    def value(self) -> Figure | None:
        return self.winner.value if self.winner else None

    @property
    def cost(self) -> Number | None:
        return self.winner.cost if self.winner else None

    def parts(self) -> dict[str, object]:
        parts: dict[str, object] = {"maximize" if self.is_maximized else "minimize": self.objective}
        parts |= {"best": self.best, "value": self.value, "cost": self.cost, "proved": self.proved}
        parts["baseline"] = self.baseline.value
        if self.ranking is not None:
            parts["ranking"] = {_label(each): {"cost": each.cost, "value": each.value} for each in self.ranking}
        return parts

    def rows(self) -> list[dict[str, object]]:
        found = self.ranking or ([self.winner] if self.winner and self.winner.levers != self.baseline.levers else [])
        return [{"levers": _label(each), "cost": each.cost, "value": each.value} for each in (*found, self.baseline)]

    def _table(self) -> list[list[object]]:
        """A long list of levers would push the figures off the screen, so it comes last."""
        table = super()._table()
        is_long = any(len(str(row[0])) > _WIDEST_COLUMN for row in table)
        return [[*figures, levers] for levers, *figures in table] if is_long else table

    def notes(self) -> list[str]:
        direction = "higher" if self.is_maximized else "lower"
        notes = [f"The value is that of {self.objective} in the what-if world; {direction} is better.", self._verdict()]
        if isinstance(self.value, Estimate):
            valued = "values" if self.ranking is None else "leaders' values"
            notes.append(f"The {valued} come from other samples than those that chose the levers.")
            lower, upper = ends(self.value)
            if self.reach is not None and (lower < self.reach if self.is_maximized else upper > self.reach):
                notes.append(f"They do not confirm that {text_of(self.reach)} is reached.")
        return notes

    def _verdict(self) -> str:
        doubt = "the sets were compared on samples" if self.is_sampled else "there are too many sets to rule out"
        if self.ranking is not None:
            return "Each lever is pulled alone." + (
                "" if self.proved else " The first did best on the samples that compared them."
            )
        if self.reach is None:
            return "No better set exists." if self.proved else f"This is the best set found, but not proved: {doubt}."
        target = text_of(self.reach)
        if self.winner is None:
            return f"No set reaches {target}." if self.proved else f"No set was found that reaches {target}: {doubt}."
        if self.proved:
            return f"No cheaper set reaches {target}."
        return f"This is the cheapest set found that reaches {target}, but not proved: {doubt}."


def _label(remedy: Remedy) -> str:
    return ", ".join(remedy.levers) or "(none)"
