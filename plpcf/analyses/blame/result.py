"""The result of `blame`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from plpcf.analyses.results import UNUSED_DO, Result
from plpcf.base.figures import Figure, Provenance, text_of

_MAX_LISTED = 30


class Example(NamedTuple):
    """A smallest actual cause in the likeliest context."""

    probability: Figure  # Of the context, given the evidence and the outcome.
    context: list[str]  # The variables' atoms that hold in it.
    cause: dict[str, str]  # Each value in the cause, with the value that it is flipped to. Empty if there is no cause.
    held: list[str]


@dataclass(frozen=True, repr=False)
class Blame(Result):
    outcome: str
    causes: dict[str, dict[str, Any]]  # Ranked. A figure whose condition is impossible is None.
    variables: list[str]
    left_out: dict[str, str]  # Figures that were not computed, each with the reason.
    example: Example | None
    has_unused_do: bool
    provenance: Provenance

    def parts(self) -> dict[str, Any]:
        extras = {
            "left_out": self.left_out,
            "example": self.example and self.example._asdict(),
            "notes": [UNUSED_DO] if self.has_unused_do else [],
        }
        shown = {name: value for name, value in extras.items() if value}
        return {"outcome": self.outcome, "causes": self.causes, "variables": self.variables, **shown}

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"cause": name, **{part: value for part, value in row.items() if part != "instead"}}
            for name, row in self.causes.items()
        ]

    def notes(self) -> list[str]:
        notes = [f"Outcome: {self.outcome}. Variables: {_listed(self.variables)}."]
        for name, row in self.causes.items():
            if any(value is not None for value in row.get("instead", {}).values()):
                others = [f"{other} {text_of(value)}" for other, value in row["instead"].items()]
                notes.append(f"Necessity of {name} against: {_listed(others)}.")
        for reason in dict.fromkeys(self.left_out.values()):
            notes.append(
                f"Left out: {', '.join(name for name, why in self.left_out.items() if why == reason)}. {reason}"
            )
        if self.example:
            probability, context, cause, held = self.example
            notes.append(
                f"In the likeliest context (probability {text_of(probability)}) these hold: {_listed(context)}."
            )
            change = (
                f"with {_listed(list(cause.values()))} instead, and {_listed(held)} held fixed, {self.outcome} fails"
            )
            notes.append(
                f"A smallest actual cause there is {{{_listed(list(cause))}}}: {change}."
                if cause
                else "No set of the variables is a cause there."
            )
            if absent := [name for name in cause if name.startswith("\\+") and name not in self.causes]:
                notes.append(f"A false value has a row if -c asks for it, as it could for {absent[0]}.")
        return [*notes, UNUSED_DO] if self.has_unused_do else notes


def _listed(items: list[str]) -> str:
    if len(items) > _MAX_LISTED:
        items = [*items[:_MAX_LISTED], f"and {len(items) - _MAX_LISTED} more"]
    return ", ".join(items) or "nothing"
