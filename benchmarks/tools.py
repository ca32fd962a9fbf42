"""How each tool is asked, and how its answers are read."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from . import whatif
from .case import Answers, Case
from .process import Limits, Run, run
from .question import split

TWIN_SECONDS = 300  # Making the twin is not timed, so the time limit does not bind it.
PROBLOG_ENGINES = ("sdd", "ddnnf", "fsdd")
ROW = re.compile(r"(?m)^(?:\[RESULT\] WhatIf:)?\s*(\S+):\s+([\d.]+(?:e[-+]?\d+)?)\s*$")


@dataclass(frozen=True)
class Call:
    command: list[str]
    read: Callable[[Run], Answers]


@dataclass(frozen=True)
class Tools:
    plpcf: list[str]
    problog: list[str] | None
    whatif: list[str] | None
    whatif_compilers: list[str]

    @property
    def problogs(self) -> dict[str, list[str]]:
        # ProbLog's own recursion limit would end its runs on long chains.
        options = ["--recursion-limit", "1000000", "-k"]
        return {f"ProbLog {k}": [*self.problog, *options, k] for k in PROBLOG_ENGINES} if self.problog else {}

    @property
    def whatifs(self) -> dict[str, list[str]]:
        options = ["-v", "result", "-k"]
        return {f"WhatIf {k}": [*self.whatif, *options, k] for k in self.whatif_compilers} if self.whatif else {}

    @property
    def peers(self) -> list[str]:
        return [*self.problogs, *self.whatifs]

    def ask_plpcf(self, case: Case) -> Call:
        return Call([*self.plpcf, str(case.path), "--json"], read_json)

    def ask_problog(self, case: Case, keys: list[str], folder: Path, limits: Limits) -> dict[str, Call]:
        """Hand ProbLog the ready-made twin. There is no call if the twin or its names for the keys are not known."""
        if not self.problog or not all(re.fullmatch(r"\w+'?(\([^']*\))?", key) for key in keys):
            return {}
        twin = run([*self.plpcf, "twin", str(case.path)], replace(limits, seconds=TWIN_SECONDS))
        if twin.status != "done":
            return {}
        path = folder / "twin.pl"
        path.write_text(twin.output, encoding="utf-8")
        read = row_reader({key: key.replace("'", "_prime") for key in keys})
        return {name: Call([*command, str(path)], read) for name, command in self.problogs.items()}

    def ask_whatif(self, case: Case, folder: Path) -> dict[str, Call]:
        """Hand WhatIf the bare model and flags. There is no call if its flags cannot put the question."""
        parts = split(case.path.read_text(encoding="utf-8-sig"))
        if parts is None or not whatif.fits(parts[1]):
            return {}
        model, question = parts
        path = folder / "model.pl"
        path.write_text(whatif.translate(model, question), encoding="utf-8")
        read = row_reader({goal: goal.replace("'", "") for goal in question.goals})
        arguments = [str(path), *whatif.flags(question)]
        return {name: Call([*command, *arguments], read) for name, command in self.whatifs.items()}


def read_json(done: Run) -> Answers:
    try:
        return {key: float(value) for key, value in json.loads(done.output)["answers"].items()}
    except (ValueError, LookupError, TypeError):
        return {}


def row_reader(names: dict[str, str]) -> Callable[[Run], Answers]:
    """Read `atom: value` rows, given the tool's name for each key. WhatIf logs its rows to stderr."""

    def read(done: Run) -> Answers:
        rows = dict(ROW.findall(f"{done.output}\n{done.complaint}"))
        return {key: float(rows[name]) for key, name in names.items() if name in rows}

    return read
