"""Time `plpcf search`, whole process, on outbreaks that spread over a tree. Prints Markdown.

Run it as `python -m benchmarks.search [SEED]`. The answers come from a dynamic program over the tree.
"""

import csv
import itertools
import json
import math
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from .process import Limits, Run, measure
from .report import heading, line

PLPCF = [sys.executable, "-m", "plpcf"]
LIMITS = Limits(seconds=60, megabytes=2048)
CASES = "expect(count(ill'(_)))"
_UNREACHABLE = 12  # The first cases cannot be vaccinated, or a few levers would end the whole outbreak.


class Outbreak:
    def __init__(self, levers: int, rng: Random) -> None:
        people = _UNREACHABLE + levers
        self.levers = range(_UNREACHABLE, people)
        self._contacts: dict[int, list[tuple[int, float]]] = {person: [] for person in range(people)}
        for person in range(1, people):
            self._contacts[rng.randrange(person)].append((person, rng.randint(5, 9) / 10))
        self.fewest_cases = cache(self._fewest_cases)

    def text(self) -> str:
        rules = ["ill(0).", "ill(Y) :- ill(X), passes(X, Y)."]
        rules.append(f"lever(\\+ill(X), 1) :- between({self.levers[0]}, {self.levers[-1]}, X).")
        facts = [f"{p}::passes({x}, {y})." for x, contacts in self._contacts.items() for y, p in contacts]
        return "\n".join([*rules, *facts, ""])

    def _fewest_cases(self, doses: int, person: int = 0, first: int = 0) -> float:
        """Given that the person is ill: their own case, and those by their contacts from the `first` on."""
        if first == len(self._contacts[person]):
            return 1
        contact, chance = self._contacts[person][first]
        return min(
            self.fewest_cases(doses - used, person, first + 1)
            + (0 if used and contact in self.levers else chance * self.fewest_cases(used, contact))
            for used in range(doses + 1)
        )


def is_best(done: Run, expected: float) -> bool:
    found = json.loads(done.output) if done.status == "done" else {}
    return bool(found.get("proved")) and math.isclose(found["value"], expected, rel_tol=1e-9)


def rows(folder: Path, seed: int) -> Iterator[tuple[str, str, str, bool]]:
    """Each task, its target, what was measured, and whether the answer is right and proved."""
    model, table = folder / "outbreak.pl", folder / "sets.csv"

    def outbreak(levers: int) -> Outbreak:
        made = Outbreak(levers, Random(f"{levers} {seed}"))
        model.write_text(made.text(), encoding="utf-8")
        return made

    def search(*words: str) -> Run:
        return measure([*PLPCF, "search", str(model), "--minimize", CASES, "--json", *words], LIMITS)

    large = outbreak(200)
    ranking = search()
    question = measure([*PLPCF, str(model), "-q", CASES, "-i", f"\\+ill({large.levers[0]})"], LIMITS)
    figure = f"{ranking.seconds:.2f} s, {ranking.seconds / question.seconds:.1f} times"
    yield "Ranking 200 levers", "At most 5 times one question", figure, is_best(ranking, large.fewest_cases(1))

    small = outbreak(25)
    with table.open("w", encoding="utf-8", newline="") as file:
        sets = itertools.combinations([f"\\+ill({person})" for person in small.levers], 3)
        csv.writer(file).writerows([["query", "do"], *([CASES, "; ".join(levers)] for levers in sets)])
    best, batch = search("--budget", "3"), measure([*PLPCF, "batch", str(model), str(table)], LIMITS)
    figure = f"{best.seconds:.2f} s, {batch.seconds / best.seconds:.1f} times faster"
    is_right = batch.status == "done" and is_best(best, small.fewest_cases(3))
    yield "The best 3 of 25, proved", "20 times faster than a batch of all the sets", figure, is_right

    middling = outbreak(96)
    best = search("--budget", "5")
    yield "The best 5 of 96, proved", "10 s", f"{best.seconds:.2f} s", is_best(best, middling.fewest_cases(5))


def main() -> int:
    print(heading("Search", "Target", "Measured", "Answer"))
    verdicts = []
    with TemporaryDirectory(prefix="plpcf-search-") as folder:
        for *cells, is_right in rows(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 0):
            verdicts.append(is_right)
            print(line([*cells, "right" if is_right else "WRONG or unproved"]), flush=True)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
