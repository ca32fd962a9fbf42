"""Time plpcf beside WhatIf and stock ProbLog, whole process, and check every answer. Prints Markdown."""

import argparse
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from . import report
from .analyses import QUESTIONS, time_analyses, time_batch
from .case import Case, read_case, write_case
from .generators import REUSE, SUITE, Recipe, at_sizes
from .process import Limits
from .race import race
from .reuse import COUNT, ReuseError, reuse
from .tools import Tools


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument_group("cases").add_argument
    add("paths", nargs="*", type=Path, help="case files, or folders of them (default: the generated suite)")
    add("--only", action="append", metavar="PATTERN", help="keep the cases whose name holds this glob; repeatable")
    add("--size", action="append", type=int, metavar="N", help="generate every family at this size; repeatable")
    add("--seed", type=int, default=0, help="seed of the generators (default: 0)")
    add("--write", type=Path, metavar="DIR", help="only write the generated cases")
    add("--reuse", action="store_true", help=f"only time {COUNT} questions against one, on each walk given")
    add("--analyses", action="store_true", help=f"only time harm, bounds, blame and a batch of {QUESTIONS} questions")
    add("--separate", type=int, default=QUESTIONS, metavar="N", help="with --analyses, ask only N of those one by one")
    add = parser.add_argument_group("tools").add_argument
    add("--plpcf", default="plpcf", metavar="COMMAND")
    add("--problog", default="problog", metavar="COMMAND")
    add("--whatif", default="WhatIf", metavar="COMMAND")
    add("--whatif-compilers", default="d4", metavar="A,B", help="each runs as a peer of its own (default: d4)")
    add("--no-peers", action="store_true", help="run plpcf alone")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="limit for one run (default: 60)")
    add("--memory", type=float, default=4096, metavar="MB", help="limit for one run (default: 4096)")
    add = parser.add_argument_group("output").add_argument
    add("--markdown", type=Path, metavar="FILE", help="also write the report here")
    add("--plot", type=Path, metavar="FILE", help="draw the times, as SVG or PNG (needs matplotlib)")
    options = parser.parse_args()
    if options.paths and (options.write or options.size):
        parser.error("--write and --size are for generated cases, and take no paths")
    if options.analyses and any(
        (options.paths, options.only, options.size, options.write, options.reuse, options.plot)
    ):
        parser.error("--analyses has its own cases, and draws no plot")
    if options.separate < 1:
        parser.error("--separate must be at least 1")
    if min(options.size or [3]) < 3:
        parser.error("--size must be at least 3")
    for path in [*options.paths, *(file.parent for file in (options.markdown, options.plot) if file)]:
        if not path.exists():
            parser.error(f"{path} does not exist")
    return options


def collect(options: argparse.Namespace, folder: Path) -> list[Case]:
    def wanted(name: str) -> bool:
        return any(fnmatch(name, f"*{pattern}*") for pattern in options.only or [""])

    if options.paths:
        files = [file for path in options.paths for file in (sorted(path.rglob("*.pl")) if path.is_dir() else [path])]
        cases = [case for file in files if wanted(file.stem) and (case := read_case(file))]
    else:
        recipes = at_sizes(options.size) if options.size else [REUSE] if options.reuse else SUITE
        recipes = [recipe for recipe in recipes if recipe.family == "walk" or not options.reuse]
        cases = [generate(recipe, options.seed, folder) for recipe in recipes if wanted(recipe.name)]
    return cases or sys.exit("no cases")


def generate(recipe: Recipe, seed: int, folder: Path) -> Case:
    folder.mkdir(parents=True, exist_ok=True)
    return write_case(folder / f"{recipe.name}.pl", *recipe.generate(seed))


def locate(command: str) -> list[str] | None:
    """Look for the program beside this Python, then on the PATH."""
    program, *arguments = shlex.split(command) or [""]
    found = shutil.which(program, path=os.path.dirname(sys.executable)) or shutil.which(program)
    if not found:
        print(f"{program}: not found, so it is left out", file=sys.stderr)
    return [os.path.abspath(found), *arguments] if found else None


def find_tools(options: argparse.Namespace) -> Tools:
    plpcf = locate(options.plpcf) or sys.exit("nothing to measure")
    problog, whatif = (None if options.no_peers else locate(peer) for peer in (options.problog, options.whatif))
    return Tools(plpcf, problog, whatif, options.whatif_compilers.split(","))


def printer(options: argparse.Namespace) -> Callable[[str], None]:
    """Prints the report as it grows."""
    printed: list[str] = []

    def say(text: str) -> None:
        print(text, flush=True)
        printed.append(text + "\n")
        if options.markdown:
            options.markdown.write_text("".join(printed), encoding="utf-8")

    return say


def analyses(options: argparse.Namespace, folder: Path) -> bool:
    plpcf, say = locate(options.plpcf) or sys.exit("nothing to measure"), printer(options)
    limits = Limits(options.timeout, options.memory)
    is_right = time_analyses(plpcf, limits, folder, say)
    say("")
    return time_batch(plpcf, limits, folder, say, QUESTIONS, options.separate, options.seed) and is_right


def benchmark(cases: list[Case], options: argparse.Namespace) -> bool:
    """Print the report, and say whether plpcf was right throughout."""
    limits, say = Limits(options.timeout, options.memory), printer(options)
    rows = []
    if not options.reuse:
        tools = find_tools(options)
        say(report.header(tools.peers))
        for row in race(cases, tools, limits):
            rows.append(row)
            say(report.row_line(row, tools.peers))
            print(row.plpcf.run.complaint, end="", file=sys.stderr)
        for paragraph in report.summary(rows):
            say("\n" + paragraph)
    if options.plot and rows:
        from .plot import plot  # matplotlib is optional.

        plot(rows, options.plot)
    for case in cases:
        if options.reuse or (case.name == REUSE.name and not options.paths):
            say("\n" + reuse(case, options.seed, limits))
    return all(row.plpcf.right for row in rows)


def main() -> int:
    options = parse_options()
    # Runs have sessions of their own, so they would outlive a harness that died without unwinding.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    with TemporaryDirectory(prefix="plpcf-cases-") as folder:
        if options.analyses:
            return 0 if analyses(options, Path(folder)) else 1
        cases = collect(options, options.write or Path(folder))
        try:
            return 0 if options.write or benchmark(cases, options) else 1
        except ReuseError as error:
            sys.exit(f"reuse: {error}")


if __name__ == "__main__":
    sys.exit(main())
