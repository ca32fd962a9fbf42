"""`%%plpcf`: the command line in a notebook, with the cell as its model."""

from __future__ import annotations

import argparse
import contextlib
import contextvars
import io
import os
import re
import sys
from pathlib import Path
from typing import Any

from plpcf.base import progress
from plpcf.base.errors import Error, Source
from plpcf.cli import commands, usage
from plpcf.cli.asking import Product, ask
from plpcf.model import Model
from plpcf.syntax import files

_CELL = "<cell>"
_IN_PYTHON = {"batch": "Model.batch", "import": "plpcf.import_network"}
# Unlike a shell's, these words keep their backslashes, and an apostrophe inside one is a prime.
_WORD = re.compile(r"""(--[\w-]+=)?(?:"([^"]*)"|'([^']*)')(?!\S)|\S+""")


class CellError(Error):
    """IPython shows it with no traceback, and it still stops a run of all cells."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def load_ipython_extension(shell: Any) -> None:
    shell.register_magic_function(magic, "line_cell", "plpcf")


def magic(line: str, cell: str | None = None) -> Product:
    """Run a command of plpcf on the cell's model, as in `%%plpcf harm --lambda 2`. `%plpcf --help` lists them."""
    words = words_of(line)
    try:
        arguments = _parse(words if cell is None else [*words, _CELL])
        if arguments is None:
            return None
        return contextvars.copy_context().run(_run, arguments, cell)
    except Error as error:
        raise CellError(error.message, error.span, error.hint) from None


def words_of(line: str) -> list[str]:
    def unquoted(word: re.Match[str]) -> str:
        """As in a shell, a leading ~ is the home folder unless it is quoted."""
        if word.lastindex:
            return "".join(filter(None, word.groups()))
        option, sign, value = word[0].partition("=") if word[0].startswith("--") else ("", "", word[0])
        return option + sign + os.path.expanduser(value)

    return [unquoted(word) for word in _WORD.finditer(line)]


def _parse(words: list[str]) -> argparse.Namespace | None:
    """None after --help or --version."""
    with contextlib.redirect_stderr(io.StringIO()) as complaint:
        try:
            return usage.parse(words)
        except SystemExit as end:
            if end.code:
                raise Error(complaint.getvalue().rstrip()) from None
            return None


def _run(arguments: argparse.Namespace, cell: str | None) -> Product:
    if function := _IN_PYTHON.get(arguments.command):
        raise Error(f"%plpcf has no command {arguments.command}", None, f"in a notebook, call {function}")
    if cell is not None and _CELL not in arguments.files:
        raise Error("the line's last option needs a value")
    options = arguments.options
    progress.listener.set(commands.Stages(None, arguments.verbose))
    if arguments.command == "learn" and cell is not None:  # The cell is the model, so every file holds examples.
        arguments.models, arguments.examples = [_CELL], arguments.files[:-1]
    # The cell's first line is the magic's, so errors have the line numbers that the notebook shows.
    sources = [
        Source(_CELL, f"\n{cell}") if name == _CELL else files.read(Path(name), options) for name in arguments.models
    ]
    with commands.options_in_force(arguments) as given:
        result = ask(Model(sources, given), arguments)
    if arguments.json or arguments.output or isinstance(result, str):
        commands.show(result, arguments, sys.stdout)
        return None
    return result
