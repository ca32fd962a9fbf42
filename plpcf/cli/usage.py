"""The commands and their options."""

from __future__ import annotations

import argparse
import os

from plpcf import __version__
from plpcf.base.errors import Error, did_you_mean
from plpcf.base.options import ENGINES, Options

COMMANDS = {
    "query": "answer the queries (the default)",
    "twin": "print the transformed program as plain ProbLog",
    "harm": "compare options by utility and counterfactual harm",
    "blame": "rank the causes of an outcome",
    "graph": "draw the twin network",
    "import": "turn a Bayesian network into a model",
    "batch": "answer a table of questions",
}
_LIMITS = {
    "max_file_size": ("MB", "size of a file"),
    "max_depth": ("N", "nesting of a term"),
    "max_ground": ("N", "steps of grounding"),
    "max_memory": ("MB", "memory of an engine"),
    "max_responses": ("N", "response functions of a mechanism"),
}


def parse(words: list[str]) -> argparse.Namespace:
    """The options. `command` is the command's name, and `options` are the model's."""
    command, words = _split_command(words)
    parser = _parser(command)
    arguments = parser.parse_intermixed_args(words)
    arguments.command = command
    arguments.parameters = _parameters(parser, vars(arguments).get("set", []))
    try:
        arguments.options = Options(
            **{name: value for name, value in vars(arguments).items() if name in Options._fields}
        ).checked()
    except Error as error:
        parser.error(error.message.replace("_", "-"))
    if command == "batch" and len(arguments.files) < 2:
        parser.error("batch needs a model and a table of questions")
    first, *others = arguments.files
    may_be_command = command == "query" and others and first.isalpha() and not os.path.exists(first)
    if may_be_command and (hint := did_you_mean(first, {name: name for name in COMMANDS})):
        parser.error(f"{first} is neither a command nor a file; {hint}")
    return arguments


def _parameters(parser: argparse.ArgumentParser, settings: list[str]) -> dict[str, str] | None:
    found: dict[str, str] = {}
    for setting in settings:
        name, _, value = (part.strip() for part in setting.partition("="))
        if not name or not value:
            parser.error(f"--set takes NAME=VALUE, as in rate=0.2, and not {setting}")
        if found.setdefault(name, value) != value:
            parser.error(f"--set gives {name} two values")
    return found or None


def _split_command(words: list[str]) -> tuple[str, list[str]]:
    """The command is the first word that is neither an option nor an option's value."""
    if words and words[0] in COMMANDS:
        return words[0], words[1:]
    for position, word in enumerate(words):
        if word in COMMANDS and not os.path.exists(word):
            earlier, unknown = _parser(word, is_strict=False).parse_known_intermixed_args(
                [*words[:position], "FILE"][: position + 1]
            )
            if earlier.files == ["FILE"] and not unknown:
                return word, words[:position] + words[position + 1 :]
    return "query", words


def _parser(command: str, is_strict: bool = True) -> argparse.ArgumentParser:
    overview = "commands:\n" + "\n".join(f"  {name:8}{purpose}" for name, purpose in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="plpcf" if command == "query" else f"plpcf {command}",
        usage=f"%(prog)s {'[COMMAND] ' * (command == 'query')}[options] {_OPERANDS.get(command, 'FILE...')}",
        description="Exact counterfactuals for ProbLog models."
        if command == "query"
        else COMMANDS[command].capitalize() + ".",
        epilog=f"{overview}\n\n`plpcf COMMAND --help` lists a command's options." if command == "query" else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add(
        "files",
        nargs="*" if not is_strict else 1 if command == "import" else "+",
        metavar="FILE",
        help="- is standard input",
    )
    if command in ("query", "twin", "graph"):
        add(
            "-q", "--query", action="append", default=[], metavar="GOAL", help="ask this in place of the file's queries"
        )
        add("-i", "--do", "--intervene", action="append", metavar="ATOM", help="add an intervention, such as s2=false")
    if command not in ("import", "batch"):
        add("-e", "--evidence", action="append", metavar="ATOM", help="add evidence; false is a=false, \\+a or a,False")
    _add_own_options(parser, command, is_strict)
    if command in ("query", "harm", "blame"):
        add("--witness", metavar="DIR", help="write a precise model for each end of each sharp interval")
    if command in ("query", "harm", "blame", "batch"):
        add("--fractions", action="store_true", help="give exact rationals")
        add("--tolerance", type=float, default=0.0, metavar="T", help="let each frequency of a data table move by T")
        add("--fit", action="store_true", help="take the nearest model, even if the data reject its shape")
        add("--confidence", type=float, metavar="LEVEL", help="add a bootstrap interval to figures that rest on data")
        add("--estimate", action="store_true", help="sample, where an exact answer would take longer")
        add(
            "--precision",
            type=float,
            default=Options().precision,
            metavar="E",
            help="half-width of an estimate's 95%% interval (default: %(default)s)",
        )
        add("--seed", type=int, default=Options().seed, metavar="N", help="for estimates and bootstraps")
        add("-j", "--jobs", type=int, default=1, metavar="N", help="use N processes")
        add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    if command != "import":
        add("--set", action="append", default=[], metavar="NAME=VALUE", help="give a named parameter another value")
    add("--json", action="store_true", help="print JSON")
    add("-o", "--output", metavar="FILE", help="write here in place of standard output")
    add(
        "-t",
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="time limit" + " for each question" * (command == "batch"),
    )
    add("-v", "--verbose", action="store_true", help="show each stage's time and size")
    add("--version", action="version", version=f"plpcf {__version__}")
    if command != "import":
        add(
            "-k",
            "--engine",
            choices=ENGINES,
            default="auto",
            help="sdd and ddnnf are ProbLog's compilers (default: auto)",
        )
        add("--allow-python", action="store_true", help="let the model load Python files, which runs them")
    limits = parser.add_argument_group("limits")
    for name, (unit, what) in _LIMITS.items():
        default = getattr(Options(), name)
        limits.add_argument(
            f"--{name.replace('_', '-')}", type=int, default=default, metavar=unit, help=f"{what} (default: {default})"
        )
    return parser


_OPERANDS = {"import": "NETWORK", "batch": "FILE... QUESTIONS.csv"}


def _add_own_options(parser: argparse.ArgumentParser, command: str, is_strict: bool) -> None:
    add = parser.add_argument
    if command == "harm":
        add(
            "--lambda",
            dest="aversion",
            default="1",
            metavar="L",
            help="the weight of harm in an option's value (default: 1)",
        )
        add(
            "--measure",
            choices=("expected", "summed"),
            default="expected",
            help="how harm is totalled (default: expected)",
        )
        add("--default", metavar="NAME", help="the option that harm is measured against")
        add("--outcome", metavar="PATTERN", help="condition on which of these atoms hold, in place of on the utility")
        add("--plot", metavar="FILE", help="draw value against lambda")
    if command == "blame":
        add("--outcome", required=is_strict, metavar="GOAL", help="what is to be explained")
        add(
            "--variable",
            action="append",
            default=[],
            metavar="PATTERN",
            help="name some of the causal model's variables",
        )
        add("-c", "--cause", action="append", default=[], metavar="ATOM", help="show only these rows")
    if command == "graph":
        add(
            "--by",
            choices=("auto", "atom", "predicate"),
            default="auto",
            help="what a node is (default: atom, unless there are many)",
        )
    if command == "import":
        add(
            "--noise",
            choices=("independent", "monotone", "unknown"),
            default="independent",
            help="what is assumed beyond the tables",
        )
