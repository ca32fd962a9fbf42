"""Whole-process times of harm, bounds, blame and a batch, each beside the firing squad's."""

import csv
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from statistics import fmean

from .case import Answers, agree
from .generators import analyses, firing_squad
from .generators.analyses import Task, bounds
from .process import REPEATS, Limits, Run, run
from .report import cost, heading, line

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"
QUESTIONS = 1000
SQUAD = 20


def tasks() -> Iterator[Task]:
    """The first is the yardstick."""
    expected = {f"answers {key}": value for key, value in firing_squad.EXPECTED.items()}
    yield Task("Firing squad", firing_squad.PROGRAM, [], expected)
    yield from map(analyses.ward, (40, 400))
    # Balke and Pearl's closed form, on the trial's counts.
    yield Task("Bounds, lipid trial", "", [str(PROGRAMS / "lipid.pl")], bounds(effect=(1851 / 4730, 11057 / 14190)))
    # The figures of Tian and Pearl (2000).
    published = bounds(necessity=(1, 1), both=(0.002, 0.016))
    yield Task("Bounds, survey and trial", "", [str(PROGRAMS / "survey_and_trial.pl")], published)
    yield from (analyses.patients(), analyses.mechanisms(50), analyses.shooters(20), analyses.vote(15))


def command(task: Task, plpcf: list[str], folder: Path) -> list[str]:
    (folder / "model.pl").write_text(task.text, encoding="utf-8")
    (folder / "table.csv").write_text(task.table, encoding="utf-8")
    return [*plpcf, *task.words, str(folder / "model.pl"), "--json"]


def figures(document: object, *path: str) -> Answers:
    """Each number under its path. Outer bounds are left out, so they count as wrong."""
    if not isinstance(document, dict):
        return {" ".join(path): document} if isinstance(document, int | float) else {}
    parts = {} if document.get("kind") == "outer" else document
    return {key: value for name, part in parts.items() for key, value in figures(part, *path, name).items()}


def is_right(done: Run, expected: list[Answers], is_batch: bool = False) -> bool:
    print(done.complaint, end="", file=sys.stderr)
    documents = done.output.splitlines() if is_batch else [done.output]
    if done.status != "done" or len(documents) != len(expected):
        return False
    return all(agree(figures(json.loads(text)), each) for text, each in zip(documents, expected, strict=True))


def median(words: list[str], limits: Limits) -> Run:
    """The middle one of a few runs, or the first that fails."""
    runs = []
    for _ in range(REPEATS):
        runs.append(run(words, limits))
        if runs[-1].status != "done":
            return runs[-1]
    return sorted(runs, key=lambda each: each.seconds)[REPEATS // 2]


def time_analyses(plpcf: list[str], limits: Limits, folder: Path, say: Callable[[str], None]) -> bool:
    say(heading("Analysis", f"Median of {REPEATS}", "Times the firing squad", "Answer"))
    yardstick, verdicts = 0.0, []
    for task in tasks():
        done = median(command(task, plpcf, folder), limits)
        yardstick = yardstick or done.seconds
        verdicts.append(is_right(done, [task.expected]))
        ratio = f"{done.seconds / yardstick:.1f}" if verdicts[-1] else "-"
        say(line([task.name, cost(done), ratio, _verdict(verdicts[-1])]))
    return all(verdicts)


def time_batch(
    plpcf: list[str], limits: Limits, folder: Path, say: Callable[[str], None], count: int, sample: int, seed: int
) -> bool:
    """`count` questions in one process, against a process for each. Only `sample` of those are really run."""
    text, questions = analyses.questions(SQUAD, count, Random(seed))
    model, table = folder / "squad.pl", folder / "questions.csv"
    model.write_text(text, encoding="utf-8")
    with table.open("w", encoding="utf-8", newline="") as file:
        rows = [["dead'", "; ".join(evidence), do] for evidence, do, _ in questions]
        csv.writer(file).writerows([["query", "evidence", "do"], *rows])
    expected = [{"answers dead'": answer} for *_, answer in questions]
    together = median([*plpcf, "batch", str(model), str(table), "--json"], limits)
    apart = [
        run([*plpcf, str(model), "--json", "-q", "dead'", "-i", do, *(f"--evidence={each}" for each in seen)], limits)
        for seen, do, _ in questions[:sample]
    ]
    verdicts = [
        is_right(together, expected, is_batch=True),
        all(is_right(done, [answers]) for done, answers in zip(apart, expected, strict=False)),
    ]
    seconds = count * fmean(done.seconds for done in apart)
    how = f"{len(apart):,} were run" + ", and their time scaled" * (len(apart) < count)
    say(heading(f"{count:,} different questions to a squad of {SQUAD}", "Time", "Speed-up", "Answers"))
    say(line([f"Separate runs ({how})", f"{seconds:.2f} s", "1", _verdict(verdicts[1])]))
    speed_up = f"{seconds / together.seconds:.1f}" if all(verdicts) else "-"
    say(line([f"One batch, one process (median of {REPEATS})", cost(together), speed_up, _verdict(verdicts[0])]))
    return all(verdicts)


def _verdict(is_right: bool) -> str:
    return "right" if is_right else "WRONG or missing"
