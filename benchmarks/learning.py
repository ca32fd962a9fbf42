"""Learning beside `problog lfi`, and a sweep beside one question: `python -m benchmarks.learning`.

Each log-likelihood is checked here by enumeration or by the forward algorithm, from the numbers that a tool printed.
"""

import argparse
import itertools
import json
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from .process import Limits, Run, measure, run
from .report import heading, line

PLPCF = [sys.executable, "-m", "plpcf"]
PROBLOG = [sys.executable, "-m", "problog", "lfi"]
LIMIT, SLOW = 120, 60  # Seconds. ProbLog counts as having taken the limit if it is stopped there.
MEGABYTES = 4000

Example = dict[str, bool]


class Task(NamedTuple):
    name: str
    model: str
    examples: list[Example]
    log_likelihood: Callable[[list[float]], float]  # Of the model's parameters, in their order.


def network(size: int, rows: int, blanks: float) -> Task:
    """Each variable is a noisy or of a leak and two earlier ones."""
    random = Random(size)
    causes = [
        (child, parent) for child in range(size) for parent in [None, *random.sample(range(child), min(child, 2))]
    ]
    worlds = np.array([*itertools.product((0, 1), repeat=size)])

    def joint(chances: list[float]) -> np.ndarray:
        misses = np.ones(worlds.shape)
        for (child, parent), chance in zip(causes, chances, strict=True):
            misses[:, child] *= 1 - chance * (1 if parent is None else worlds[:, parent])
        return np.where(worlds, 1 - misses, misses).prod(axis=1)

    truth = [random.uniform(0.1, 0.3) if parent is None else random.uniform(0.3, 0.8) for _, parent in causes]
    drawn = random.choices(worlds.tolist(), joint(truth).tolist(), k=rows)
    cells = [[value if random.random() >= blanks else None for value in world] for world in drawn]

    def log_likelihood(chances: list[float]) -> float:
        table = joint(chances).reshape((2,) * size)
        slices = (tuple(slice(None) if value is None else value for value in row) for row in cells)
        return sum(math.log(table[part].sum()) for part in slices)

    clauses = [f"t(0.5)::v{child}{'' if parent is None else f' :- v{parent}'}." for child, parent in causes]
    examples = [{f"v{at}": bool(value) for at, value in enumerate(row) if value is not None} for row in cells]
    name = f"{size} variables, {rows:,} rows, {blanks:.0%} blank"
    return Task(name, "\n".join(clauses), examples, log_likelihood)


def hidden_chain(steps: int, sequences: int) -> Task:
    """A hidden Markov model whose probabilities are tied over time."""
    random, truth = Random(steps), [0.8, 0.1, 0.9, 0.2]
    model = f"""0.5::on(0).
t(0.7)::on(T) :- step(S, T), on(S).
t(0.3)::on(T) :- step(S, T), \\+on(S).
t(0.7)::seen(T) :- time(T), on(T).
t(0.3)::seen(T) :- time(T), \\+on(T).
time(T) :- step(_, T).
{" ".join(f"step({time}, {time + 1})." for time in range(steps))}"""

    def drawn() -> Iterator[bool]:
        is_on = random.random() < 0.5
        for _ in range(steps):
            is_on = random.random() < truth[0 if is_on else 1]
            yield random.random() < truth[2 if is_on else 3]

    observed = Counter(tuple(drawn()) for _ in range(sequences))

    def log_likelihood(chances: list[float]) -> float:
        stays, starts, hit, false_alarm = chances
        total = 0.0
        for sequence, count in observed.items():
            on, off = 0.5, 0.5
            for is_seen in sequence:
                on, off = on * stays + off * starts, on * (1 - stays) + off * (1 - starts)
                on, off = (on * hit, off * false_alarm) if is_seen else (on * (1 - hit), off * (1 - false_alarm))
            total += count * math.log(on + off)
        return total

    examples = [{f"seen({time})": value for time, value in enumerate(each, 1)} for each in observed.elements()]
    return Task(f"hidden chain, {sequences} sequences of {steps}", model, examples, log_likelihood)


def examples_text(task: Task) -> str:
    def text(example: Example) -> str:
        return "".join(f"evidence({atom}, {str(value).lower()}).\n" for atom, value in example.items())

    return "---\n".join(map(text, task.examples))


def table_text(task: Task) -> str:
    columns = sorted({atom for example in task.examples for atom in example})
    rows = ([str(int(example[atom])) if atom in example else "" for atom in columns] for example in task.examples)
    return "\n".join(map(",".join, [columns, *rows]))


def learn(task: Task, files: list[Path]) -> tuple[Run, float]:
    done = measure([*PLPCF, "learn", "--json", *map(str, files)], Limits(LIMIT, MEGABYTES))
    if done.status != "done":
        return done, -math.inf
    document = json.loads(done.output)
    checked = task.log_likelihood(list(document["parameters"].values()))
    return done, checked if math.isclose(checked, document["log_likelihood"], rel_tol=1e-8) else math.nan


def race(task: Task, folder: Path, limit: float) -> str:
    files = [folder / "model.pl", folder / "examples.ev"]
    files[0].write_text(task.model)
    files[1].write_text(examples_text(task))
    ours, our_fit = learn(task, files)
    theirs = run([*PROBLOG, *map(str, files)], Limits(limit, MEGABYTES))
    printed = re.search(r"\[([-+.\de, ]+)\]", theirs.output) if theirs.status == "done" else None
    their_fit = f"{task.log_likelihood([*map(float, printed[1].split(','))]):.3f}" if printed else "-"
    their_time = f"{theirs.seconds:.2f} s" if theirs.status == "done" else f"{theirs.status} at {theirs.seconds:.0f} s"
    target = "at least 100" if theirs.seconds > SLOW else "at least 1"
    speed_up = f"{theirs.seconds / ours.seconds:.1f}"
    return line([task.name, f"{ours.seconds:.2f} s", their_time, speed_up, target, f"{our_fit:.3f}", their_fit])


def large_table(folder: Path) -> str:
    task = network(12, 20_000, 0.3)
    (folder / "rows.csv").write_text(table_text(task))
    (folder / "model.pl").write_text(task.model + "\n:- data('rows.csv').")
    done, fit = learn(task, [folder / "model.pl"])
    return line([f"Learning: {task.name}", f"{done.seconds:.2f} s", "10 s", "right" if math.isfinite(fit) else "WRONG"])


def sweep(folder: Path, length: int) -> str:
    """Along a chain, a lower rate keeps each link that held with the ratio of the rates."""
    links = " ".join(f"link({at}, {at + 1})." for at in range(length))
    path = folder / "chain.pl"
    path.write_text(
        f":- parameter(rate, 0.999). ill(0). rate::ill(Y) :- link(X, Y), ill(X). {links}\n"
        f"evidence(ill({length})). do(rate = 0.99). query(ill'({length}))."
    )
    command, limits = [*PLPCF, str(path), "--json"], Limits(LIMIT, MEGABYTES)
    one, many = measure(command, limits), measure([*command, "--sweep", "rate=0.9901:1:0.0001"], limits)
    document = json.loads(many.output)
    expected = [(0.99 / rate) ** length for rate in document["values"]]
    is_right = len(expected) == 100 and np.allclose(document["answers"][f"ill'({length})"], expected, atol=0)
    figure = f"{many.seconds / one.seconds:.2f} times one question ({one.seconds:.2f} s)"
    return line(
        [f"A sweep of 100 values, on a chain of {length:,}", figure, "2 times", "right" if is_right else "WRONG"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=LIMIT, help="seconds for each run of ProbLog")
    limit = parser.parse_args().limit
    with TemporaryDirectory() as name:
        folder = Path(name)
        print(heading("Examples", "plpcf", "problog lfi", "Speed-up", "Target", "Log-likelihood", "ProbLog's"))
        for task in (network(3, 20, 0), network(4, 100, 0.2), hidden_chain(4, 50), network(10, 300, 0.3)):
            print(race(task, folder, limit), flush=True)
        print(f"\n{heading('Case', 'Measured', 'Target', 'Answer')}")
        print(large_table(folder), flush=True)
        for length in (10, 1000):
            print(sweep(folder, length), flush=True)


if __name__ == "__main__":
    main()
