"""Put a case in the dialect that WhatIf reads."""

import re
from decimal import Decimal

from .question import Question

# WhatIf grounds with clingo, and takes its spelling of arithmetic.
OPERATORS = {" is ": " = ", "=<": "<=", "=\\=": "!=", "\\=": "!=", "=:=": "="}
BETWEEN = re.compile(r"\bbetween\((\d+), *(\d+), *([A-Z]\w*)\)")


def fits(question: Question) -> bool:
    """WhatIf observes only the actual world, and answers only about the what-if world."""
    goals_fit = not question.do or all("'" in goal for goal in question.goals)
    return bool(question.goals) and goals_fit and not any("'" in atom for atom in question.evidence)


def flags(question: Question) -> list[str]:
    pairs = [
        *(("-e", f"{atom},{value}") for atom, value in question.evidence.items()),
        *(("-i", f"{atom},{value}") for atom, value in question.do.items()),
        *(("-q", goal) for goal in question.goals),
    ]
    return [word.replace("'", "") for pair in pairs for word in pair]


def translate(model: str, question: Question) -> str:
    for prolog, clingo in OPERATORS.items():
        model = model.replace(prolog, clingo)
    named = {atom.replace("'", "") for atom in (*question.goals, *question.evidence, *question.do)}
    return derive(tabulate_ranges(plain_decimals(model)), named)


def plain_decimals(model: str) -> str:
    """WhatIf reads neither `1e-05` nor `0` as a probability."""
    return re.sub(r"(?<![\w./])(\d[\d.]*(?:e-?\d+)?)::", lambda match: f"{Decimal(repr(float(match[1]))):f}::", model)


def tabulate_ranges(model: str) -> str:
    """WhatIf has no between/3, so each range becomes a table of facts."""
    ranges = sorted({(int(low), int(high)) for low, high, _ in BETWEEN.findall(model)})
    facts = [f"between_{low}_{high}({i}).\n" for low, high in ranges for i in range(low, high + 1)]
    return BETWEEN.sub(r"between_\1_\2(\3)", model) + "".join(facts)


def derive(model: str, atoms: set[str]) -> str:
    """WhatIf cannot observe, set or query a probabilistic fact, so those among `atoms` get a rule and a coin."""

    def rewrite(match: re.Match[str]) -> str:
        probability, atom = match[1], match[2].replace(" ", "")
        return f"{probability}::coin_{atom}. {atom} :- coin_{atom}." if atom in atoms else match[0]

    return re.sub(r"(?:^|(?<=\.\s))\s*([\d.]+)::(\w+(?:\([\w, ]*\))?)\.", rewrite, model)
