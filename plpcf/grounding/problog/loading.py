"""Loading a file while the program runs. Only ProbLog's own libraries, and Python files that the caller allows."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable

from problog import library_paths, logic

from plpcf.base.errors import Error
from plpcf.grounding.problog.convert import Call, Database, ProblogTerm, from_problog
from plpcf.grounding.problog.tabling import TablingEngine
from plpcf.syntax.printer import show
from plpcf.syntax.terms import Signature

# ProbLog's builtins that load a file, each with the argument that names it. An argument before that is a scope.
LOADERS = {
    **dict.fromkeys([("_use_module", 2), ("_use_module", 3), ("_consult", 2)], 1),
    **dict.fromkeys([("use_module", 1), ("use_module", 2), ("consult", 1), (".", 2)], 0),
}


def loaders(engine: TablingEngine) -> dict[Signature, Callable[..., bool]]:
    scoped = functools.partial(_load, engine)
    unscoped = functools.partial(_load, engine, None)
    table = {signature: scoped if position else unscoped for signature, position in LOADERS.items()}
    return {**table, (".", 2): lambda file, _, **call: unscoped(file, **call)}


def _load(
    engine: TablingEngine, scope: ProblogTerm, file: ProblogTerm, selection: ProblogTerm = None, /, **call: Call
) -> bool:
    database: Database = call["database"]
    check_file(file, database, engine.options.allow_python)
    database.use_module(file, selection, my_scope=None if str(scope) == "None" else str(scope))
    directives = database.find(logic.Term("_directive"))
    while directives is not None and (pending := database.get_node(directives).children):
        engine.solve(pending.pop(0), [], database, engine.place(call["current_clause"], call["parent"]))
    return True


def check_file(file: ProblogTerm, database: Database, allow_python: bool) -> None:
    path, name = os.path.realpath(database.resolve_filename(file)), show(from_problog(file))
    if not os.path.isfile(path):
        raise Error(f"cannot find {name}")
    is_library = any(path.startswith(os.path.realpath(folder) + os.sep) for folder in library_paths)
    if not is_library and not (path.endswith(".py") and allow_python):
        hint = "load it with a directive of its own, such as :- consult('file.pl'). A Python file needs --allow-python"
        raise Error(f"{name} cannot be loaded while the program runs", None, hint)
    if is_library and os.path.basename(path) == "aproblog.py":
        raise Error("library(aproblog) is not supported: plpcf computes probabilities only")
