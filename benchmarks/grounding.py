"""The grounder against its targets: `python -m benchmarks.grounding [--seed N] [PART...]`."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from . import relational
from .case import Answers, agree
from .generators import Recipe
from .process import Limits, Run, measure, run
from .report import cost, heading, line

PLPCF = [sys.executable, "-m", "plpcf"]
GROUND = [sys.executable, str(Path(__file__).with_name("ground.py"))]
LIMITS = Limits(seconds=60, megabytes=4000)

Family = Callable[[int, Random], tuple[str, Answers]]

FORMS = {"squad": 3000, "chain": 2000, "walk": 80, "grid": 9, "smokers": 11, "closure": 8, "network": 20}
GROWTH: dict[str, tuple[Family, int]] = {
    "facts": (relational.facts, 5000),
    "steps": (relational.steps, 5000),
    "worlds": (relational.worlds, 100),
    "list items": (relational.lists, 10_000),
}
LARGE: dict[str, tuple[Family, int]] = {
    "A supply tree of 100,000 plants": (relational.supply, 100_000),
    "A patient with 20 states, for 50 steps": (relational.patient, 50),
}
ENDLESS = {
    "Ever deeper": "0.5::miss(_). try(N) :- miss(N), M is N+1, try(M). a :- try(0).",
    "Ever more answers": "n(0). 0.5::n(N) :- n(M), N is M+1. a :- n(_).",
    "Much work at each step": "0.5::c(X,T) :- between(1,99,X). n(T) :- \\+ \\+c(_,T), U is T+1, n(U). a :- n(1).",
    "The same in ProbLog's search": "any(_). 0.5::c(X,T) :- between(1,99,X). "
    "n(T) :- \\+ \\+c(_,T), U is T+1, n(U). a :- any(_), n(1).",
    "A long list at each step, in ProbLog's search": ":- use_module(library(lists)). :- use_module(library(apply)). "
    "n(L) :- maplist(succ, L, M), n(M). a :- numlist(1, 200, L), n(L).",
}


class Bench:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.seed = folder, seed

    def clingo(self) -> Iterator[str]:
        yield heading("Epidemic twin, processor time", "plpcf", "clingo, and reading its output", "Ratio", "Target")
        for people, days, target in ((100, 20, "-"), (1000, 30, "at most 3")):
            model = self.saved(relational.epidemic(people, days, self.seed))
            ours = self.seconds([model, "case(_)", "case'(_)"])
            theirs = self.seconds([self.saved(relational.epidemic_for_clingo(people, days, self.seed), ".lp")])
            cells = [f"{seconds:.2f} s" if seconds else "failed" for seconds in (ours, theirs)]
            yield line([f"{people} people, {days} days", *cells, ratio(ours, theirs), target])

    def forms(self) -> Iterator[str]:
        yield heading("Family", "Ground", "First-order", "Ratio", "Target")
        for family, size in FORMS.items():
            ground, lifted = (self.answered(*Recipe(family, size, form).generate(self.seed)) for form in (False, True))
            yield line([f"{family} {size}", cost(ground), cost(lifted), ratio_of_runs(lifted, ground), "at most 1.5"])

    def growth(self) -> Iterator[str]:
        yield heading("Growth", "Before", "At ten times the size", "Ratio", "Target")
        for name, (family, size) in GROWTH.items():
            small, large = (self.answered(*family(each, Random(self.seed))) for each in (size, 10 * size))
            yield line([f"{size:,} {name}", cost(small), cost(large), ratio_of_runs(large, small), "at most 12"])

    def large(self) -> Iterator[str]:
        yield heading("Large question", "Cost", "Target")
        for name, (family, size) in LARGE.items():
            yield line([name, cost(self.answered(*family(size, Random(self.seed)))), "10 s, 2000 MB"])
        harm = self.answered(*relational.doses(300, Random(self.seed)), command="harm")
        yield line(["The harm of 300 doses, with 1,681 states of noise", cost(harm), "10 s, 2000 MB"])

    def endless(self) -> Iterator[str]:
        yield heading("Endless grounding", "Refused after", "Target")
        for name, text in ENDLESS.items():
            done = run([*PLPCF, self.saved(text), "-q", "a"], LIMITS)
            is_refused = "model.pl:1:" in done.complaint and "--max-ground" in done.complaint
            figure = f"{done.seconds:.2f} s, {done.megabytes:.0f} MB" if is_refused else "NOT REFUSED"
            yield line([name, figure, "10 s, 1000 MB"])

    def saved(self, text: str, suffix: str = ".pl") -> str:
        path = self.folder / f"model{suffix}"
        path.write_text(text, encoding="utf-8")
        return str(path)

    def seconds(self, arguments: list[str]) -> float | None:
        done = run([*GROUND, *arguments], LIMITS)
        return float(done.output) if done.status == "done" else None

    def answered(self, text: str, expected: Answers, command: str = "query") -> Run:
        """A whole process. One with a wrong answer counts as an error."""
        done = measure([*PLPCF, command, self.saved(text), "--json"], LIMITS)
        is_wrong = done.status == "done" and not (expected and agree(figures(done.output), expected))
        return Run("error", done.seconds) if is_wrong else done


def figures(output: str) -> Answers:
    """The answers of a query, or each figure of each option of `harm`."""
    document = json.loads(output)
    options = document.get("options", {})
    by_option = {f"{name} {column}": value for name, own in options.items() for column, value in own.items()}
    return document.get("answers", by_option)


def ratio(part: float | None, whole: float | None) -> str:
    return f"{part / whole:.1f}" if part and whole else "-"


def ratio_of_runs(part: Run, whole: Run) -> str:
    return ratio(part.seconds, whole.seconds) if part.status == whole.status == "done" else "-"


def main() -> None:
    parts = ["clingo", "forms", "growth", "large", "endless"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"there is no part called {min(unknown)}")
    with TemporaryDirectory(prefix="plpcf-grounding-") as folder:
        bench = Bench(Path(folder), arguments.seed)
        for part in arguments.parts or parts:
            for text in getattr(bench, part)():
                print(text, flush=True)
            print()


if __name__ == "__main__":
    main()
