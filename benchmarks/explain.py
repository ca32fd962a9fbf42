"""What `explain` costs next to the query that it explains: `python -m benchmarks.explain [MODEL...]`."""

import json
import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .generators import Recipe
from .process import Limits, measure
from .report import cost, heading, line

TARGET = 4
LIMITS = Limits(seconds=60, megabytes=2000)
PLPCF = [sys.executable, "-m", "plpcf"]
RECIPES = [
    Recipe("firing_squad"),
    Recipe("squad", 1000, first_order=True),
    Recipe("chain", 1000),
    Recipe("walk", 100, first_order=True),
    Recipe("grid", 10, first_order=True),
    Recipe("smokers", 12, first_order=True),
    Recipe("network", 40),
]


def row(path: Path, expected: dict[str, float] | None = None) -> str:
    """Without answers of its own, a model's explanation is only compared with its query."""
    query = measure([*PLPCF, str(path), "--json"], LIMITS)
    explain = measure([*PLPCF, "explain", str(path), "--json"], LIMITS)
    if query.status != "done" or explain.status != "done":
        return line([path.stem, cost(query), cost(explain), "-", "NONE"])
    found = json.loads(explain.output)
    answers = expected or json.loads(query.output)["answers"]
    is_right = any(math.isclose(found["answer"], answer, rel_tol=1e-7) for answer in answers.values())
    verdict = "right" if expected else "as the query"
    ratio = f"{explain.seconds / query.seconds:.1f}"
    return line([path.stem, cost(query), cost(explain), ratio, verdict if is_right else "WRONG"])


def main(paths: list[str]) -> None:
    print(heading("Model", "Query", "Explain", f"Ratio (at most {TARGET})", "Answer"))
    for path in paths:
        print(row(Path(path).resolve()), flush=True)
    with TemporaryDirectory(prefix="plpcf-explain-") as folder:
        for recipe in () if paths else RECIPES:
            text, expected = recipe.generate(seed=1)
            model = Path(folder, f"{recipe.name}.pl")
            model.write_text(text, encoding="utf-8")
            print(row(model, expected), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
