"""A case: a model, its question, and the answers that its comments expect."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

Answers = dict[str, float]


@dataclass(frozen=True)
class Case:
    path: Path
    expected: Answers  # Empty where no independent value is known.

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def family(self) -> str:
        return self.name.split("_")[0]


def read_case(path: Path) -> Case | None:
    """Read the `% run:` block that has no arguments, or give None if the file asks for no plain probabilities."""
    text = path.read_text(encoding="utf-8-sig")
    blocks = re.split(r"(?m)^% run:", text)[1:] or ["\n"]
    block = next((block for block in blocks if re.match(r" *\n", block)), None)
    if block is None or re.search(r"(?m)^% (error:|expect answers \S+ (lower|upper) )", block):
        return None
    expected = re.findall(r"(?m)^% expect answers (\S+) = (\S+)", block)
    return Case(path.resolve(), {key: float(Fraction(value)) for key, value in expected})


def write_case(path: Path, text: str, expected: Answers) -> Case:
    header = ["% run:", *(f"% expect answers {key} = {value!r}" for key, value in expected.items())]
    path.write_text("\n".join([*header, "", text]), encoding="utf-8")
    return Case(path.resolve(), expected)


def agree(found: Answers, expected: Answers) -> bool:
    """Compare loosely enough for the 8 digits that ProbLog prints."""
    return all(
        key in found and math.isclose(found[key], value, rel_tol=1e-6, abs_tol=0 if value else 1e-12)
        for key, value in expected.items()
    )
