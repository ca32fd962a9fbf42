"""Time exact majorities, whole process. Prints Markdown.

Run it as `python -m benchmarks.counts [SEED]`. The answers come from convolving the voters' chances.
"""

import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

from .case import agree
from .process import Limits, measure
from .report import cost, heading, line
from .tools import read_json

LIMITS = Limits(seconds=60, megabytes=2048)
TASKS = [(501, False, "10 s and 2 GB"), (501, True, "10 s and 2 GB"), (2001, False, "-"), (2001, True, "-")]


def majority(chances: list[float]) -> float:
    totals = np.ones(1)
    for chance in chances:
        totals = np.convolve(totals, [1 - chance, chance])
    return float(totals[len(chances) // 2 + 1 :].sum())


def vote(size: int, shares_coins: bool, rng: Random) -> tuple[str, float]:
    """A motion passed. Would it have without the campaign, which either adds votes or makes all think afresh?"""
    usual = [rng.randint(46, 52) / 100 for _ in range(size)]
    swayed = [rng.randint(2, 8) / 100 if shares_coins else rng.randint(48, 56) / 100 for _ in range(size)]
    clauses = ["0.5::campaign.", f"passes :- count(yes(_)) > {size // 2}."]
    for voter, (own, extra) in enumerate(zip(usual, swayed, strict=True)):
        clauses.append(f"{own}::yes({voter})." if shares_coins else f"{own}::yes({voter}) :- \\+campaign.")
        clauses.append(f"{extra}::yes({voter}) :- campaign.")
    without = majority(usual)
    if shares_coins:
        despite = majority([own + extra - own * extra for own, extra in zip(usual, swayed, strict=True)])
        answer = 2 * without / (without + despite)
    else:
        answer = without * (1 + majority(swayed)) / (without + majority(swayed))
    return "\n".join([*clauses, "evidence(passes). do(\\+campaign). query(passes')."]), answer


def main() -> int:
    print(heading("Majority", "Target", "Measured", "Answer"))
    rng, verdicts = Random(sys.argv[1] if sys.argv[1:] else "0"), []
    with TemporaryDirectory(prefix="plpcf-counts-") as folder:
        model = Path(folder, "vote.pl")
        for size, shares_coins, target in TASKS:
            text, answer = vote(size, shares_coins, rng)
            model.write_text(text, encoding="utf-8")
            done = measure([sys.executable, "-m", "plpcf", str(model), "--json"], LIMITS)
            verdicts.append(agree(read_json(done), {"passes'": answer}))
            name = f"{size:,} voters, with {'the same' if shares_coins else 'other'} coins in both worlds"
            print(line([name, target, cost(done), "right" if verdicts[-1] else "WRONG or missing"]), flush=True)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
