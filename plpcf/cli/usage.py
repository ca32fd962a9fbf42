"""The commands, and reading a command line."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from typing import NamedTuple

from plpcf import __version__
from plpcf.base.errors import Error, did_you_mean
from plpcf.base.options import Options
from plpcf.cli import flags


class Command(NamedTuple):
    purpose: str
    flags: tuple[Callable[[argparse.ArgumentParser], None], ...]
    operands: str = "FILE..."


_ASKING = (flags.question, flags.evidence, flags.model)
_FIGURES = (flags.fractions, flags.data, flags.estimates)

COMMANDS = {
    "query": Command("answer the queries (the default)", (*_ASKING, flags.sweep, flags.witnesses, *_FIGURES)),
    "harm": Command(
        "compare options by utility and counterfactual harm",
        (flags.harm, flags.evidence, flags.model, flags.witnesses, *_FIGURES),
    ),
    "blame": Command(
        "rank the causes of an outcome", (flags.blame, flags.evidence, flags.model, flags.witnesses, *_FIGURES)
    ),
    "explain": Command("say why an answer is what it is", (*_ASKING, flags.explain)),
    "search": Command(
        "find what to change", (flags.search, flags.interventions, flags.evidence, flags.model, *_FIGURES)
    ),
    "learn": Command(
        "fit the model's t(...) to its data", (flags.model, flags.confidence, flags.seed), "FILE [EXAMPLES...]"
    ),
    "twin": Command("print the transformed program as plain ProbLog", _ASKING),
    "graph": Command("draw the twin network", (*_ASKING, flags.graph)),
    "import": Command("turn a Bayesian network into a model", (flags.network,), "NETWORK"),
    "batch": Command("answer a table of questions", (flags.model, *_FIGURES), "FILE... QUESTIONS.csv"),
}


def parse(words: list[str]) -> argparse.Namespace:
    """The options. `command` is the command's name, `models` are the model's files, and `options` are its options."""
    command, words = _split_command(words)
    parser = _parser(command)
    if command == "query":
        _refuse_misspelt_command(parser, words)
    arguments = parser.parse_intermixed_args(words)
    arguments.command = command
    arguments.parameters = _parameters(parser, vars(arguments).get("set", []))
    given = {name: value for name, value in vars(arguments).items() if name in Options._fields}
    try:
        arguments.options = Options(**given).checked()
    except Error as error:
        parser.error(error.message.replace("_", "-"))
    if command == "batch" and len(arguments.files) < 2:
        parser.error("batch needs a model and a table of questions")
    if command == "blame" and arguments.outcome is None:
        parser.error("the following arguments are required: --outcome")
    if command == "query":
        _check_sweep(parser, arguments)
    _sort_files(arguments)
    return arguments


def _sort_files(arguments: argparse.Namespace) -> None:
    """Tell the model's files from the others, and a drawing's name from that of the text's file."""
    files = arguments.files
    arguments.models, arguments.examples = files, []
    if arguments.command == "batch":
        arguments.models = files[:-1]
    elif arguments.command == "learn":
        arguments.models, arguments.examples = files[:1], files[1:]
    arguments.drawing = None
    if arguments.output and _names_drawing(arguments):
        arguments.drawing, arguments.output = arguments.output, None


def _names_drawing(arguments: argparse.Namespace) -> bool:
    if arguments.command == "explain":
        from plpcf.draw.pictures import is_drawing

        return is_drawing(arguments.output)
    return arguments.command == "graph" and not arguments.json


def _check_sweep(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.sweep is None:
        if arguments.plot:
            parser.error("--plot draws a sweep, so it needs --sweep")
        return
    name, _, values = (part.strip() for part in arguments.sweep.partition("="))
    if not name or not values:
        parser.error(f"--sweep takes NAME=VALUES, as in rate=0:1:0.05, and not {arguments.sweep}")
    if name in (arguments.parameters or ()):
        parser.error(f"{name} cannot be both set and swept")
    if arguments.witness:
        parser.error("--witness needs one model, so give --set in place of --sweep")
    arguments.sweep = name, values


def _refuse_misspelt_command(parser: argparse.ArgumentParser, words: list[str]) -> None:
    """This comes before parsing, since the words after it may be the intended command's own options."""
    operands = words[:1] if words and not words[0].startswith("-") else _operands("query", words)
    if len(words) > 1 and operands and operands[0].isalpha() and not os.path.exists(operands[0]):
        hint = did_you_mean(operands[0].lower(), {name: name for name in COMMANDS})
        if hint or (len(words) > 1 and os.path.exists(words[1])):
            hint = hint or f"the commands are {', '.join(COMMANDS)}"
            parser.error(f"{operands[0]} is neither a command nor a file; {hint}")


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
        if word in COMMANDS and not os.path.exists(word) and _operands(word, [*words[:position], "FILE"]) == ["FILE"]:
            return word, words[:position] + words[position + 1 :]
    return "query", words


def _operands(command: str, words: list[str]) -> list[str]:
    """The words that are no options of a command; none if it does not know them all."""
    arguments, unknown = _parser(command, needs_files=False).parse_known_intermixed_args(words)
    return [] if unknown else arguments.files


def _parser(name: str, needs_files: bool = True) -> argparse.ArgumentParser:
    command = COMMANDS[name]
    parser = argparse.ArgumentParser(
        prog=f"plpcf {name}",
        usage=f"%(prog)s [options] {command.operands}",
        description=f"{command.purpose[0].upper()}{command.purpose[1:]}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if name == "query":
        overview = "\n".join(f"  {each:9}{COMMANDS[each].purpose}" for each in COMMANDS)
        parser.prog = "plpcf"
        parser.usage = "%(prog)s [COMMAND] [options] FILE..."
        parser.description = "Counterfactuals for ProbLog models."
        parser.epilog = f"commands:\n{overview}\n\n`plpcf COMMAND --help` lists a command's options."
    count: int | str = 1 if name == "import" else "+"
    parser.add_argument("files", nargs=count if needs_files else "*", metavar="FILE", help="- is standard input")
    parser.add_argument("--version", action="version", version=f"plpcf {__version__}")
    for add_flags in (*command.flags, flags.output, flags.limits):
        add_flags(parser)
    return parser
