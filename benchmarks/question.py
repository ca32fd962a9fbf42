"""Take a simple question out of a case's text, for tools that want it apart from the model."""

import re
from dataclasses import dataclass

ARGUMENTS = r"(?:\([a-z0-9_, ]*\))?"
STATEMENT = re.compile(rf"(?m)^(evidence|do|query)\((\\\+)? *([a-z]\w*'?{ARGUMENTS})\)\. *$")


@dataclass(frozen=True)
class Question:
    goals: list[str]
    evidence: dict[str, bool]
    do: dict[str, bool]


def split(text: str) -> tuple[str, Question] | None:
    """Give the bare model and its question, or None unless each statement is a ground literal on a line of its own."""
    text = re.sub(r"%.*", "", text)
    model = STATEMENT.sub("", text).strip() + "\n"
    if re.search(r"\b(evidence|do|query)\(", model):
        return None
    literals: dict[str, dict[str, bool]] = {"query": {}, "evidence": {}, "do": {}}
    for kind, negation, atom in STATEMENT.findall(text):
        literals[kind][atom.replace(" ", "")] = not negation
    if not all(literals["query"].values()):
        return None
    return model, Question(list(literals["query"]), literals["evidence"], literals["do"])
