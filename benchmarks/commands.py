"""Every command on a small and a large input, through the command line and through Python.

The other benchmarks check each command's answers. This one checks that both ways give the same document.
"""

import json
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

from . import learning, relational, search
from .generators import Recipe, analyses, network
from .process import Limits, measure
from .report import cost, heading, line

LIMITS = Limits(seconds=60, megabytes=4096)
SEED = 7
CASES = "expect(count(case'(_)))"


class Job(NamedTuple):
    name: str
    write: Callable[[int], dict[str, str]]  # The files for a size, by name. The first is the model.
    sizes: tuple[int, int]
    unit: str
    words: list[str]  # On the command line, in which {folder} is where the files are.
    call: str  # The same in Python, as an expression for the JSON document.


def family(name: str) -> Callable[[int], dict[str, str]]:
    return lambda size: {"model.pl": Recipe(name, size, first_order=True).generate(SEED)[0]}


def task(make: Callable[[int], analyses.Task]) -> Callable[[int], dict[str, str]]:
    return lambda size: {"model.pl": make(size).text}


def epidemic(people: int) -> dict[str, str]:
    return {"model.pl": relational.epidemic(people, 14, SEED)}


def outbreak(levers: int) -> dict[str, str]:
    return {"model.pl": search.Outbreak(levers, Random(SEED)).text()}


def relay(links: int) -> dict[str, str]:
    rules = f"""
        :- parameter(rate, 0.999).
        rate::works(I) :- between(1, {links}, I).
        reached(0).
        reached(I) :- I > 0, works(I), J is I - 1, reached(J).
        evidence(\\+reached({links})).  do(works(1)).  query(reached'({links})).
    """
    return {"model.pl": rules}


def survey(rows: int) -> dict[str, str]:
    examples = learning.network(9, rows, 0.2)
    return {"model.pl": f"{examples.model}\n:- data('rows.csv').", "rows.csv": learning.table_text(examples)}


def questions(count: int) -> dict[str, str]:
    text, asked = analyses.questions(20, count, Random(SEED))
    rows = [f"dead',{'; '.join(evidence)},{do}" for evidence, do, _ in asked]
    return {"model.pl": text, "rows.csv": "\n".join(["query,evidence,do", *rows])}


def bif(size: int) -> dict[str, str]:
    """Each variable has four states, and the two before it as parents."""
    random, states, blocks = Random(SEED), "abcd", []
    for child in range(size):
        parents = [f"v{parent}" for parent in range(max(0, child - 2), child)]
        settings = [f"({', '.join(each)})" if each else "table" for each in product(states, repeat=len(parents))]
        rows = [f"{setting} {', '.join(map(str, network.distribution(4, random)))};" for setting in settings]
        blocks.append(f"variable v{child} {{ type discrete [4] {{ {', '.join(states)} }}; }}")
        blocks.append(f"probability ({', '.join([f'v{child}', *parents])}) {{ {' '.join(rows)} }}")
    return {"network.bif": "\n".join(blocks)}


JOBS = [
    Job("query", family("chain"), (5, 3000), "steps", [], "load(path).query().to_dict()"),
    Job(
        "--estimate",
        epidemic,
        (20, 300),
        "people",
        ["--estimate", "-q", CASES],
        f"load(path, estimate=True).query({CASES!r}).to_dict()",
    ),
    Job("bounds", task(analyses.mechanisms), (2, 100), "mechanisms", [], "load(path).query().to_dict()"),
    Job(
        "--sweep",
        relay,
        (5, 3000),
        "links",
        ["--sweep", "rate=0.9:0.999:0.001"],
        "load(path).sweep('rate', '0.9:0.999:0.001').to_dict()",
    ),
    Job("explain", family("chain"), (5, 1000), "steps", ["explain"], "load(path).explain().to_dict()"),
    Job(
        "search",
        outbreak,
        (5, 500),
        "levers",
        ["search", "--minimize", search.CASES, "--budget", "3"],
        f"load(path).search(minimize={search.CASES!r}, budget=3).to_dict()",
    ),
    Job("harm", task(analyses.ward), (5, 300), "patients", ["harm"], "load(path).harm().to_dict()"),
    Job(
        "blame",
        task(analyses.shooters),
        (3, 50),
        "shooters",
        ["blame", "--outcome", "dead", "--variable", "fires(_)"],
        "load(path).blame('dead', variables=['fires(_)']).to_dict()",
    ),
    Job("learn", survey, (100, 100_000), "rows", ["learn"], "load(path).learn().to_dict()"),
    Job("twin", family("network"), (5, 2000), "variables", ["twin"], "{'program': load(path).twin()}"),
    Job("graph", family("chain"), (5, 3000), "steps", ["graph"], "load(path).graph().to_dict()"),
    Job("import", bif, (5, 1000), "variables", ["import"], "{'program': import_network(path)}"),
    Job(
        "batch",
        questions,
        (2, 1000),
        "questions",
        ["batch", "{folder}/rows.csv"],
        "[each.to_dict() for each in load(path).batch(folder + '/rows.csv')][-1]",
    ),
]


def last_document(output: str) -> object:
    """A batch prints one on each line. Python's gives the evidence's probability as text if no float can hold it."""
    document = json.loads(output[output.rfind("\n{") + 1 :])
    return document | {"evidence_probability": None}


def row(job: Job, size: int, folder: Path) -> tuple[str, bool]:
    files = job.write(size)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    path = str(folder / next(iter(files)))
    words = [word.replace("{folder}", str(folder)) for word in job.words]
    words.insert(0 if not words or words[0].startswith("-") else 1, path)
    by_command = measure([sys.executable, "-m", "plpcf", *words, "--json"], LIMITS)
    script = "import json, sys; from plpcf import {}; path, folder = sys.argv[1:]; print(json.dumps({}))"
    function = "import_network" if job.name == "import" else "load"
    by_python = measure([sys.executable, "-c", script.format(function, job.call), path, str(folder)], LIMITS)
    print(by_command.complaint, by_python.complaint, sep="", end="", file=sys.stderr)
    is_done = by_command.status == by_python.status == "done"
    is_same = is_done and last_document(by_command.output) == last_document(by_python.output)
    cells = [f"`{job.name}`", f"{size:,} {job.unit}", cost(by_command), cost(by_python), "yes" if is_same else "NO"]
    return line(cells), is_same


def main() -> int:
    print(heading("Command", "Input", "Command line", "Python", "Same result"))
    failures = 0
    for job in JOBS:
        for size in job.sizes:
            with TemporaryDirectory() as folder:
                text, is_same = row(job, size, Path(folder))
            print(text, flush=True)
            failures += not is_same
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
