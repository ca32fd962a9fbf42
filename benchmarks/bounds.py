"""Bounds from samples, each as a whole process: `python -m benchmarks.bounds`.

The ends are checked against linear programs and Fréchet's bounds, computed here from the tables.
"""

import itertools
import json
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from .process import Limits, Run, measure
from .report import heading, line

PLPCF = [sys.executable, "-m", "plpcf"]
FIRING_SQUAD = Path(__file__).parent.parent / "programs/firing_squad.pl"
LIMITS = Limits(60, 4000)
NETWORKS, DENSE_NETWORKS = 100, 10
TARGET_SECONDS = 5

# Bickel, Hammel and O'Connell (1975): admitted and rejected, in the six largest departments.
BERKELEY = {
    "male": [(512, 313), (353, 207), (120, 205), (138, 279), (53, 138), (22, 351)],
    "female": [(89, 19), (17, 8), (202, 391), (131, 244), (94, 299), (24, 317)],
}


class Network(NamedTuple):
    parents: list[list[int]]
    rows: np.ndarray
    cause: int


def ask(*arguments: object) -> tuple[Run, dict]:
    done = measure([*PLPCF, *map(str, arguments), "--json"], LIMITS)
    return done, json.loads(done.output) if done.status == "done" else {}


def write(folder: Path, name: str, model: str, header: list[str], rows: list) -> Path:
    (folder / f"{name}.csv").write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]))
    (folder / f"{name}.pl").write_text(f"{model}\n:- data('{name}.csv').\n")
    return folder / f"{name}.pl"


def verdict(found: dict, lower: float, upper: float) -> str:
    is_right = abs(found["lower"] - lower) < 1e-6 and abs(found["upper"] - upper) < 1e-6
    return f"{found['kind']}, {'right' if is_right else 'WRONG'}"


def admissions(folder: Path) -> Path:
    model = """:- values(dept, [0, 1, 2, 3, 4, 5]). :- values(gender, [male, female]).
:- mechanism(gender, []). :- mechanism(dept, [gender]). :- mechanism(admitted, [gender, dept]).
evidence(gender = female). evidence(\\+admitted). do(gender = male). query(admitted')."""
    rows = [
        (gender, dept, admitted, count)
        for gender, depts in BERKELEY.items()
        for dept, counts in enumerate(depts)
        for admitted, count in zip((1, 0), counts, strict=True)
    ]
    return write(folder, "admissions", model, ["gender", "dept", "admitted", "count"], rows)


def admissions_ends() -> tuple[float, float]:
    """Each end is a transport problem, from the department that a woman chose to the one that she would have."""
    men, women = (np.array(BERKELEY[gender], float) for gender in ("male", "female"))
    rejected, admitted = women[:, 1:] / women.sum(axis=1, keepdims=True), men[:, 0] / men.sum(axis=1)
    margins = np.vstack([np.kron(np.eye(6), np.ones(6)), np.kron(np.ones(6), np.eye(6))])
    shares = np.concatenate([each.sum(axis=1) / each.sum() for each in (women, men)])
    least = linprog(np.maximum(rejected + admitted - 1, 0).ravel(), A_eq=margins, b_eq=shares).fun
    most = -linprog(-np.minimum(rejected, admitted).ravel(), A_eq=margins, b_eq=shares).fun
    evidence = women[:, 1].sum() / women.sum()
    return least / evidence, most / evidence


def ancestors_of_the_last(parents: list[list[int]]) -> list[int]:
    ancestors: list[set[int]] = []
    for own in parents:
        ancestors.append(set(own).union(*(ancestors[parent] for parent in own)))
    return sorted(ancestors[-1])


def network(seed: int, is_dense: bool) -> Network:
    """Ten variables with one to three parents each. The cause is any ancestor of the last.

    In a dense network it is the first, and all the others lie between.
    """
    random, generator = Random(seed), np.random.default_rng(seed)
    while True:
        parents = [sorted(random.sample(range(child), min(child, random.randint(1, 3)))) for child in range(10)]
        ancestors = ancestors_of_the_last(parents)
        cause = random.choice(ancestors)
        if not is_dense or len(ancestors) == 9:
            break
    rows = np.zeros((100_000, 10), int)
    for child, own in enumerate(parents):
        chances = generator.uniform(0.1, 0.9, 2 ** len(own))
        rows[:, child] = generator.random(len(rows)) < chances[rows[:, own] @ 2 ** np.arange(len(own))]
    return Network(parents, rows, 0 if is_dense else cause)


def necessity_with_one_threshold(found: Network) -> float:
    """In the fitted model whose rows share one uniform draw. It fits as well as any, so it must lie inside."""
    states = {((), ()): 1.0}
    for child, own in enumerate(found.parents):
        places = 2 ** np.arange(len(own))
        settings = found.rows[:, own] @ places
        rates = np.bincount(settings, found.rows[:, child]) / np.bincount(settings)
        grown = {}
        for worlds, weight in states.items():
            one, other = (rates[np.array(world, int)[own] @ places] for world in worlds)
            other = 0.0 if child == found.cause else other
            shares = {(1, 1): min(one, other), (1, 0): one - other, (0, 1): other - one, (0, 0): 1 - max(one, other)}
            for (actual, supposed), share in shares.items():
                if share > 0:
                    grown[(*worlds[0], actual), (*worlds[1], supposed)] = weight * share
        states = grown
    seen = {worlds: weight for worlds, weight in states.items() if worlds[0][found.cause] and worlds[0][-1]}
    return sum(weight for worlds, weight in seen.items() if not worlds[1][-1]) / sum(seen.values())


def necessity(folder: Path, found: Network) -> Path:
    names = [f"v{at}" for at in range(10)]
    lines = [
        f":- mechanism(v{at}, [{', '.join(names[each] for each in own)}])." for at, own in enumerate(found.parents)
    ]
    lines.append(f"do(\\+v{found.cause}). :- quantity(necessity, prob(\\+v9' | v{found.cause}, v9)).")
    return write(folder, "network", "\n".join(lines), names, found.rows.tolist())


def necessities(folder: Path, count: int, is_dense: bool) -> str:
    """Each has twice the time of the target, since a limit keeps some of it in reserve."""
    seconds, gaps, is_inside = [], [], True
    for seed in range(count):
        drawn = network(seed, is_dense)
        done, document = ask(necessity(folder, drawn), "-t", 2 * TARGET_SECONDS)
        found = document["answers"]["necessity"]
        is_inside &= found["lower"] - 1e-6 <= necessity_with_one_threshold(drawn) <= found["upper"] + 1e-6
        if found["kind"] == "sharp":
            seconds.append(done.seconds)
        else:
            inner = found.get("inner", {"lower": found["upper"], "upper": found["lower"]})
            gaps.append(max(inner["lower"] - found["lower"], found["upper"] - inner["upper"]))
    measured = f"{sum(each <= TARGET_SECONDS for each in seconds)} of {count} sharp in time"
    if seconds:
        measured += f"; the slowest sharp one in {max(seconds):.2f} s"
    if gaps:
        measured += f"; {len(gaps)} outer, by up to {max(gaps):.2g}"
    subject = f"Necessity on {'dense' if is_dense else 'random'} networks of ten variables, 100,000 rows"
    answer = "a fitting model lies inside each" if is_inside else "WRONG"
    return line([subject, f"Sharp, in {TARGET_SECONDS} s", measured, answer])


def blame(folder: Path) -> tuple[Path, float, float]:
    """Each mechanism has all earlier ones as parents. The ends are those of the necessity of `late`, the last cause."""
    counts = np.random.default_rng(0).integers(5, 200, (2, 4, 2, 2))
    model = """:- values(grade, [0, 1, 2, 3]).
:- mechanism(old, []). :- mechanism(grade, [old]). :- mechanism(late, [old, grade]).
:- mechanism(lost, [old, grade, late])."""
    rows = [(*cell, counts[cell]) for cell in itertools.product(*map(range, counts.shape))]
    late, rates = counts[:, :, 1].sum(axis=-1), counts[..., 1] / counts.sum(axis=-1)
    least = (late * np.maximum(rates[..., 1] - rates[..., 0], 0)).sum()
    most = (late * np.minimum(rates[..., 1], 1 - rates[..., 0])).sum()
    path = write(folder, "blame", model, ["old", "grade", "late", "lost", "count"], rows)
    return path, least / counts[:, :, 1, 1].sum(), most / counts[:, :, 1, 1].sum()


def resamples(name: str, path: Path, one: Run) -> str:
    done, document = ask(path, "--confidence", 0.95)
    (found,) = document["answers"].values()
    lower, upper = found["confidence"]["lower"], found["confidence"]["upper"]
    times = f"{done.seconds:.2f} s, {done.seconds / one.seconds:.1f} times"
    return line([f"200 resamples of {name}", "At most 20 times one run", times, f"[{lower:.3f}, {upper:.3f}]"])


def main() -> None:
    print(heading("On", "Target", "Measured", "Answer"))
    with TemporaryDirectory() as name:
        folder = Path(name)
        squad, _ = ask(FIRING_SQUAD)
        path = admissions(folder)
        done, document = ask(path)
        times = f"{done.seconds:.2f} s, {done.seconds / squad.seconds:.1f} times"
        answer = verdict(document["answers"]["admitted'"], *admissions_ends())
        print(line(["The Berkeley admissions", "Sharp, in at most 5 times the firing squad", times, answer]))
        print(resamples("the admissions", path, done), flush=True)

        path, lower, upper = blame(folder)
        done, document = ask("blame", path, "--outcome", "lost")
        figures = [each for row in document["causes"].values() for each in row.values() if "kind" in each]
        sharp = f"{sum(each['kind'] == 'sharp' for each in figures)} of {len(figures)} sharp"
        answer = f"{sharp}; the one checked is {verdict(document['causes']['late']['necessity'], lower, upper)}"
        print(line(["Blame for four mechanisms, 32 cells", "5 s", f"{done.seconds:.2f} s", answer]), flush=True)

        path = necessity(folder, network(0, is_dense=False))
        print(resamples("the first network", path, ask(path)[0]), flush=True)
        print(necessities(folder, NETWORKS, is_dense=False), flush=True)
        print(necessities(folder, DENSE_NETWORKS, is_dense=True))


if __name__ == "__main__":
    main()
