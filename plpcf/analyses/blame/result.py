"""The result of `blame`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from plpcf.analyses.results import UNUSED_DO, Result
from plpcf.base.figures import Figure, Provenance, text_of

PROBABILITIES = ("necessity", "sufficiency", "necessity_and_sufficiency")
_MAX_LISTED = 30

# A row, by column. A figure whose condition is impossible is None. "instead" has one for each other value.
Figures: TypeAlias = dict[str, Figure | dict[str, Figure | None] | None]


class Example(NamedTuple):
    """A smallest actual cause in the likeliest context."""

    probability: Figure  # Of the context, given the evidence and the outcome.
    context: list[str]  # The variables' atoms that hold in it.
    cause: dict[str, str]  # Each value in the cause, with the value that it is flipped to. Empty if there is no cause.
    held: list[str]


@dataclass(frozen=True, repr=False)
class Blame(Result):
    outcome: str
    causes: dict[str, Figures]  # Ranked.
    variables: list[str]
    left_out: dict[str, str]  # Figures that were not computed, each with the reason.
    example: Example | None
    has_unused_do: bool
    provenance: Provenance

    def parts(self) -> dict[str, object]:
        extras = {
            "left_out": self.left_out,
            "example": self.example and self.example._asdict(),
            "notes": [UNUSED_DO] if self.has_unused_do else [],
        }
        shown = {name: value for name, value in extras.items() if value}
        return {"outcome": self.outcome, "causes": self.causes, "variables": self.variables, **shown}

    def rows(self) -> list[dict[str, object]]:
        return [
            {"cause": name, **{part: value for part, value in row.items() if part != "instead"}}
            for name, row in self.causes.items()
        ]

    def notes(self) -> list[str]:
        notes = [f"Outcome: {self.outcome}. Variables: {_listed(self.variables)}."]
        for name, row in self.causes.items():
            instead = row.get("instead")
            if isinstance(instead, dict) and any(figure is not None for figure in instead.values()):
                others = [f"{other} {text_of(figure)}" for other, figure in instead.items()]
                notes.append(f"Necessity of {name} against: {_listed(others)}.")
        for reason in dict.fromkeys(self.left_out.values()):
            names = [name for name, why in self.left_out.items() if why == reason]
            notes.append(f"Left out: {', '.join(names)}. {reason}")
        if self.example:
            notes += self._told(self.example)
        return [*notes, UNUSED_DO] if self.has_unused_do else notes

    def _told(self, example: Example) -> Iterator[str]:
        probability, context, cause, held = example
        yield f"In the likeliest context (probability {text_of(probability)}) these hold: {_listed(context)}."
        if not cause:
            yield "No set of the variables is a cause there."
            return
        change = f"with {_listed(list(cause.values()))} instead, and {_listed(held)} held fixed"
        yield f"A smallest actual cause there is {{{_listed(list(cause))}}}: {change}, {self.outcome} fails."
        if absent := [name for name in cause if name.startswith("\\+") and name not in self.causes]:
            yield f"A false value has a row if -c asks for it, as it could for {absent[0]}."


def _listed(items: list[str]) -> str:
    if len(items) > _MAX_LISTED:
        items = [*items[:_MAX_LISTED], f"and {len(items) - _MAX_LISTED} more"]
    return ", ".join(items) or "nothing"
