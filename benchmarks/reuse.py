"""What later questions to one walk model cost, next to the first."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from .case import Case, agree
from .process import Limits, measure, run
from .question import Question, split
from .report import cost, heading, line

ASK = [sys.executable, str(Path(__file__).with_name("ask.py"))]
COUNT = 20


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
