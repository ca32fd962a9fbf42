"""Estimates, beside a simulator written by hand in NumPy and beside `problog sample`: `python -m benchmarks.sampling`.

Times are those of the processor for rates, and of the clock for whole processes.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

import plpcf
from plpcf.base import progress

from . import outbreaks
from .outbreaks import Outbreak
from .process import Limits, Run, run
from .report import cost, heading, line

LIMITS = Limits(seconds=60, megabytes=4000)
PLPCF = [sys.executable, "-m", "plpcf"]
SIMULATOR_SECONDS = 2
PROBLOG_SAMPLES = 3
PRECISION = 0.01


class Stopwatch:
    """Listens for the stage in which samples are drawn. It includes laying the circuit out."""

    def begin(self, stage: str) -> None:
        self.start = time.process_time()

    def update(self, state: str) -> None:
        pass

    def end(self, stage: str, seconds: float, size: str) -> None:
        if stage == "sample":
            self.rate = int(size.split()[0].replace(",", "")) / (time.process_time() - self.start)


def our_rate(outbreak: Outbreak, precision: float) -> float:
    token = progress.listener.set(watch := Stopwatch())
    try:
        plpcf.parse(outbreak.program(), engine="sample", precision=precision).query()
    finally:
        progress.listener.reset(token)
    return watch.rate


def simulator_rate(outbreak: Outbreak) -> float:
    rng, samples, start = np.random.default_rng(0), 0, time.process_time()
    while (seconds := time.process_time() - start) < SIMULATOR_SECONDS:
        samples += outbreaks.rejection(outbreak, rng).shape[1]
    return samples / seconds


def problog_rate(outbreak: Outbreak, folder: Path) -> tuple[float, bool]:
    """On the ready-made twin, start-up included, and whether it finished. If not, the rate is an upper bound."""
    model, twin = folder / "rate.pl", folder / "twin.pl"
    model.write_text(outbreak.program().replace(outbreaks.QUANTITY, "query(case'(_))."))
    twin.write_text(subprocess.run([*PLPCF, "twin", str(model)], capture_output=True, text=True, check=True).stdout)
    command = [sys.executable, "-m", "problog", "sample", str(twin), "-N", str(PROBLOG_SAMPLES)]
    done = run(command, replace(LIMITS, seconds=10))
    if done.status not in ("done", "stopped"):
        raise RuntimeError(f"problog sample failed: {done.complaint or done.output}")
    return PROBLOG_SAMPLES / done.seconds, done.status == "done"


def rates(folder: Path) -> Iterator[str]:
    for outbreak, precision in ((Outbreak(100, 20), 0.002), (Outbreak(1000, 30), 0.004)):
        ours, by_hand = our_rate(outbreak, precision), simulator_rate(outbreak)
        problog, is_measured = problog_rate(outbreak, folder)
        name, more = f"Samples a second, {outbreak.people:,} people", "" if is_measured else "over "
        yield line([name, f"{ours:,.0f}: {ours / by_hand:.1f} times the simulator's {by_hand:,.0f}", "5 times"])
        yield line([name, f"{more}{ours / problog:,.0f} times `problog sample`", "10,000 times"])


def estimated(outbreak: Outbreak, precision: float, folder: Path) -> Run:
    path = folder / "outbreak.pl"
    path.write_text(outbreak.program())
    return run([*PLPCF, "--estimate", "--precision", str(precision), "--json", str(path)], LIMITS)


def verdict(ours: Run, reference: list[list[float]]) -> str:
    """The reference has each answer with the half-width of its own interval."""
    if ours.status != "done":
        return "NO ANSWER"
    found = json.loads(ours.output)["answers"].values()
    is_right = all(
        abs(figure["estimate"] - value) <= figure["upper"] - figure["lower"] + 2 * half
        for figure, (value, half) in zip(found, reference, strict=True)
    )
    return "right" if is_right else "WRONG"


def whole_processes(folder: Path) -> Iterator[str]:
    small, large = (estimated(outbreaks.with_one_test(people, 30), PRECISION, folder) for people in (100, 1000))
    by_hand = run([sys.executable, outbreaks.__file__, "1000", "30", str(PRECISION)], LIMITS)
    answer = verdict(large, list(json.loads(by_hand.output).values())) if by_hand.status == "done" else "unchecked"
    more = "over " if by_hand.status == "stopped" else ""
    speed = f"{more}{by_hand.seconds / large.seconds:.1f} times as fast as the simulator ({cost(by_hand)})"
    yield line([f"Whole process to ±{PRECISION}, 1,000 people", f"{cost(large)}, {answer}: {speed}", "2 times"])
    growth = f"{large.seconds / small.seconds:.1f} times the time, {large.megabytes / small.megabytes:.1f} the memory"
    yield line(["From 100 to 1,000 people", growth, "At most 12 times"])


def rare_evidence(folder: Path) -> Iterator[str]:
    chance = Random(0)
    daily = [(person, day) for person in chance.sample(range(2, 50), 8) for day in range(1, 16)]
    scattered = [(chance.randrange(50), chance.randint(1, 15)) for _ in range(60)]
    for name, places in (("8 of 50 people tested daily", daily), ("60 scattered tests on 50 people", scattered)):
        outbreak = Outbreak(50, 15).tested(places)
        ours = estimated(outbreak, 0.015, folder)
        reference = outbreaks.filtered(outbreak, 30_000, 12) * [1, 2.2]
        yield line([f"{name}, to ±0.015", f"{cost(ours)}, {verdict(ours, reference.tolist())}", "20 s, 2,000 MB"])


def few_tests(folder: Path) -> Iterator[str]:
    outbreak = outbreaks.with_five_tests(1000, 30)
    ours = estimated(outbreak, 0.015, folder)
    reference = outbreaks.filtered(outbreak, 3000, 8) * [1, 2.4]
    yield line(["5 tests on 1,000 people, to ±0.015", f"{cost(ours)}, {verdict(ours, reference.tolist())}", "20 s"])


def main() -> None:
    print(heading("On", "Measured", "Target"))
    with TemporaryDirectory() as folder:
        for rows in (rates, whole_processes, rare_evidence, few_tests):
            for row in rows(Path(folder)):
                print(row, flush=True)


if __name__ == "__main__":
    main()
