"""What a model costs once it has been asked: the same question, other questions, other weights, and posteriors.

`python -m benchmarks.reuse [MODEL...]` measures one compiled question, by default on generated models.
"""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np

import plpcf
from plpcf import engines
from plpcf.analyses.semantics import open_session
from plpcf.base.errors import Source
from plpcf.base.options import Options
from plpcf.circuit.simplify import Problem
from plpcf.questions.pipeline import pose
from plpcf.questions.sorting import twin_questions

from .case import Case, agree
from .generators import Recipe
from .process import Limits, measure, run
from .question import Question, split
from .report import cost, heading, line

ASK = [sys.executable, str(Path(__file__).with_name("ask.py"))]
Result = TypeVar("Result")

COUNT = 20
KINDS = [Recipe("walk", 100, first_order=True), Recipe("network", 37), Recipe("chain", 1000)]
BATCH = 1000
TRIES = 3


class ReuseError(Exception):
    """The measurement could not be made, or its answers disagree."""


def reuse(case: Case, seed: int, limits: Limits) -> str:
    """Time one question and many, each in a fresh process, and give a Markdown table."""
    parts = split(case.path.read_text(encoding="utf-8-sig"))
    if parts is None or not parts[1].goals:
        raise ReuseError(f"{case.name} is not a walk with a simple question")
    model, goal = parts[0], parts[1].goals[0]
    questions = list(invent(model, goal, Random(seed)))
    with TemporaryDirectory(prefix="plpcf-reuse-") as folder:
        path = Path(folder, "model.pl")
        path.write_text(model, encoding="utf-8")

        def command(asked: list[Question]) -> list[str]:
            return [*ASK, str(path), json.dumps([asdict(question) for question in asked])]

        one, many = measure(command(questions[:1]), limits), measure(command(questions), limits)
        fresh = run(command(questions[-1:]), limits)
    for each in (one, many, fresh):
        if each.status != "done":
            raise ReuseError(f"{case.name}: {cost(each)}\n{each.complaint}".strip())
    first, every, last = (json.loads(each.output) for each in (one, many, fresh))
    if not (agree(every["answers"][0], first["answers"][0]) and agree(every["answers"][-1], last["answers"][0])):
        raise ReuseError(f"{case.name}: a model that is reused answers differently from a fresh one")
    rows = [
        heading(f"Questions to {case.name}", "Whole process", "Load and ask"),
        line(["1", cost(one), f"{first['seconds']:.2f} s"]),
        line([str(COUNT), cost(many), f"{every['seconds']:.2f} s"]),
        line(["Ratio", f"{many.seconds / one.seconds:.1f}", f"{every['seconds'] / first['seconds']:.1f}"]),
    ]
    return "\n".join([*rows, "", "The first and last answers were compared with a fresh model's."])


def invent(model: str, goal: str, rng: Random) -> Iterator[Question]:
    """Ask different questions about the places of a walk, which are the ground atoms of the goal's predicate.

    The evidence is always possible: a walker can get to any one place, and can fail to leave the start.
    """
    predicate = re.split(r"['(]", goal)[0]
    place = rf"\b{predicate}\([a-z0-9_]+\)"
    starts = re.findall(rf"(?m)^({place})\.", model)
    places = sorted(set(re.findall(place, model)) - {*starts, goal.replace("'", "")})
    if len(places) < 5:
        raise ReuseError(f"too few places like {goal} for {COUNT} different questions")
    chosen: dict[tuple[str, ...], None] = {}
    while len(chosen) < COUNT:
        chosen[tuple(rng.sample(places, 3))] = None
    for i, (seen, opened, closed) in enumerate(chosen):
        evidence = {seen: True} if i % 2 else {seen: False, goal.replace("'", ""): False}
        yield Question([goal], evidence, do={opened: True, closed: False})


def seconds(job: Callable[[], object]) -> float:
    """The least processor time of a few tries."""
    spent = []
    for _ in range(TRIES):
        start = time.process_time()
        job()
        spent.append(time.process_time() - start)
    return min(spent)


def with_problem(text: str, job: Callable[[Problem], Result]) -> Result:
    """Go from a model's text to the circuit of its first question, and do a job on that."""
    session = open_session([Source("<text>", text)], Options())
    with session.working():
        question = twin_questions(session, [], session.resolver.setting([], []))[0]
        measure = pose(session, question.setting, question.goals)
        gates = [gate for goal in question.goals for _, gate in measure.worlds.instances(goal)]
        return job(Problem(measure.circuit, measure.evidence, gates))


def compiled_once(name: str, text: str) -> str:
    """A row of ratios to one whole question. Each job but the first also starts from the text."""
    options, model = Options(), plpcf.parse(text)
    answers = [float(answer) for answer in model.query().values()]
    problem = with_problem(text, lambda problem: problem)
    rng = np.random.default_rng(0)
    weights = {}
    for choice in engines.compile(problem, options).choices:
        prior = np.array(problem.circuit.choices[choice], float)[:, np.newaxis]
        weights[choice] = np.hstack([prior, prior * rng.uniform(0.5, 2, (len(prior), BATCH - 1))])

    def reweigh(problem: Problem) -> None:
        found = engines.compile(problem, options).evaluate(weights).probabilities
        if not np.allclose(found[:, 0], answers):
            raise ReuseError(f"{name}: a batch of weights gives other answers than the question")

    whole = seconds(lambda: plpcf.parse(text).query())
    again = seconds(lambda: [model.query() for _ in range(100)]) / 100
    batch = seconds(lambda: with_problem(text, reweigh))
    posteriors = seconds(lambda: with_problem(text, lambda own: engines.compile(own, options).evaluate().posteriors()))
    ratios = f"{whole / again:,.0f}", f"{batch / whole:.1f}", f"{posteriors / whole:.1f}"
    return line([name, f"{whole:.3f} s", *ratios, marginals(text, whole)])


def marginals(text: str, whole: float) -> str:
    """Every atom of a network's actual world, given the evidence."""
    names = sorted(set(re.findall(r"::((?:x\d+|v_\w+))\(", text)))
    if not names:
        return "-"
    observed = re.sub(r"(?m)^(do|query)\(.*$", "", text)
    return f"{seconds(lambda: plpcf.parse(observed).query(*(f'{name}(_)' for name in names))) / whole:.1f}"


def main(paths: list[str]) -> None:
    models = {Path(path).stem: Path(path).read_text(encoding="utf-8-sig") for path in paths}
    print(
        heading(
            "Model",
            "One whole question",
            "Again, times cheaper (at least 100)",
            f"{BATCH:,} sets of weights (at most 10)",
            "Every posterior (at most 3)",
            "Every marginal (at most 3)",
        )
    )
    for name, text in (models or {recipe.name: recipe.generate(seed=1)[0] for recipe in KINDS}).items():
        print(compiled_once(name, text), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
