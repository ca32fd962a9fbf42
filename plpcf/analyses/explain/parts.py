"""The parts of an explanation."""

from __future__ import annotations

from typing import Literal, NamedTuple

from plpcf.base.errors import Span
from plpcf.base.figures import Number
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct, Term

_LONGEST_CLAUSE = 200

StepKind = Literal["rule", "fact", "chance", "intervention", "unexplained"]


class Subject(NamedTuple):
    """What is explained: a goal, or the expression of a quantity."""

    term: Term
    quantity: str | None = None  # Its name.

    @property
    def name(self) -> str:
        return self.quantity or key(self.term)

    @property
    def noun(self) -> str:
        return "value" if self.quantity else "probability"


class Sensitivity(NamedTuple):
    """One head of one ground choice."""

    head: Struct
    prior: float
    posterior: float
    influence: float

    def to_dict(self) -> dict[str, object]:
        return {"prior": self.prior, "posterior": self.posterior, "influence": self.influence}


class ProofStep(NamedTuple):
    atom: Struct
    kind: StepKind
    because: tuple[Term, ...]
    probability: float | None
    span: Span | None

    @property
    def clause(self) -> str | None:
        """As the user wrote it, on one line."""
        if self.span is None:
            return None
        source, start, end = self.span
        text = " ".join(source.text[start:end].split())
        return text if len(text) <= _LONGEST_CLAUSE else text[:_LONGEST_CLAUSE] + "..."

    def to_dict(self) -> dict[str, object]:
        return {
            "atom": key(self.atom),
            "kind": self.kind,
            "because": [key(literal) for literal in self.because],
            "probability": self.probability,
            "clause": self.clause,
            "place": str(self.span) if self.span else None,
        }


class Difference(NamedTuple):
    """An atom that holds in its what-if world and not in the actual one, or the other way round."""

    atom: Struct
    what_if: bool
    is_target: bool

    def to_dict(self) -> dict[str, object]:
        return {"atom": key(self.atom), "actual": not self.what_if, "what_if": self.what_if, "target": self.is_target}


class Story(NamedTuple):
    probability: Number  # Given the evidence and the goal.
    choices: dict[str, bool]  # Whether each head is the one that its choice takes.
    surprises: list[str]  # The heads by which a choice departs from its likeliest value.
    literals: tuple[Term, ...]  # By which the goal holds.
    proof: list[ProofStep]
    differences: list[Difference]

    def to_dict(self) -> dict[str, object]:
        return {
            "probability": self.probability,
            "choices": self.choices,
            "surprises": self.surprises,
            "proof": [step.to_dict() for step in self.proof],
            "differences": [difference.to_dict() for difference in self.differences],
        }
