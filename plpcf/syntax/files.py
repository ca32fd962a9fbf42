"""Reading files, and the files that they consult."""

from __future__ import annotations

import io
import os.path
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from plpcf.base.errors import Error, LimitError, Source, Span
from plpcf.base.options import Options
from plpcf.syntax import dialect
from plpcf.syntax.modules import Module, link, module_of
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.terms import LIST, Clause, String, Struct, Term, list_items, matches

_LOADERS = {("consult", 1), ("include", 1), ("ensure_loaded", 1), ("use_module", 1), ("use_module", 2)}
_LARGEST = 2**31 - 2  # Python allocates as much as it is asked to read.


def _as_utf8(file: io.BufferedReader) -> TextIO:
    return io.TextIOWrapper(file, encoding="utf-8-sig")


def read(
    path: Path,
    options: Options,
    asked_at: Span | None = None,
    as_text: Callable[[io.BufferedReader], TextIO] = _as_utf8,
) -> Source:
    """The text of a file. `-` is standard input, unless it is a model that asks for the file."""
    is_stdin, limit = str(path) == "-" and not asked_at, int(min(options.max_file_size * 10**6, _LARGEST))
    name = "<stdin>" if is_stdin else str(path)
    asked_at = asked_at or Source(name, "").whole()
    try:
        with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as file, as_text(file) as decoded:
            text = decoded.read(limit + 1)
    except UnicodeDecodeError as fault:
        shown = Source(name, fault.object[: fault.start].decode("utf-8", "replace") + "?")
        place = Span(shown, len(shown.text) - 1, len(shown.text))
        raise Error("this is not UTF-8 text", place, "save the file with the encoding UTF-8") from None
    except (OSError, ValueError) as fault:
        raise Error(f"cannot read {name}: {getattr(fault, 'strerror', None) or fault}", asked_at) from None
    if len(text) > limit:
        message = f"{name} is larger than the limit of {options.max_file_size} MB"
        raise LimitError.passed(message, "max_file_size", asked_at)
    return Source(name, text, path.parent)


def gather(sources: list[Source], options: Options) -> list[Clause]:
    """The clauses of the sources and of every file that they load. Libraries are left for ProbLog to load."""
    main = Module(None, [], [])
    modules: dict[str, Module] = {}

    def add(source: Source, importer: Module, for_cplint: bool = False) -> Module:
        try:
            clauses = parse_clauses(source, options.max_depth)
        except Error as fault:
            raise dialect.with_cause(fault, source) from None
        for_cplint = for_cplint or dialect.is_cplint(clauses)
        if for_cplint:
            clauses = dialect.with_prolog_arithmetic(clauses)
        module = modules[_identity(source.name)] = module_of(clauses) or importer
        for clause in clauses if module is importer else clauses[1:]:
            if clause.heads:
                module.clauses.append(clause)
                continue
            for directive in _directives(clause):
                path = _path_loaded(directive, options)
                if path is None:
                    module.clauses.append(directive)
                elif path.suffix == ".py":
                    module.clauses.append(_with_file(directive, path))
                else:
                    loaded = modules.get(_identity(path)) or add(read(path, options, clause.span), module, for_cplint)
                    module.imports.append((loaded, directive))
        return module

    for source in sources:
        if _identity(source.name) not in modules:
            main.imports.append((add(source, main), None))
    return link(main, modules.values())


def _directives(clause: Clause) -> Iterator[Clause]:
    """The directive itself, or one directive for each file if all that it does is load files."""
    if not all(type(goal) is Struct and (goal.signature in _LOADERS or goal.name == LIST) for goal in clause.body):
        yield clause
        return
    for goal in clause.body:
        files = list_items(goal.args[0] if matches(goal, "consult", 1) else goal)
        for single in [Struct("consult", (file,)) for file in files] if files else [goal]:
            yield clause._replace(body=(single,))


def _path_loaded(directive: Clause, options: Options) -> Path | None:
    goal = directive.body[0]
    if len(directive.body) > 1 or type(goal) is not Struct or goal.signature not in _LOADERS:
        return None
    if matches(goal.args[0], "library", 1):
        return None
    path = directive.span.source.folder / file_name(goal.args[0], directive.span)
    path = next((found for suffix in ("", ".pl", ".py") if os.path.isfile(found := Path(f"{path}{suffix}"))), path)
    if path.suffix == ".py" and not options.allow_python:
        hint = "if you trust the file, pass --allow-python (allow_python=True in Python)"
        raise Error(f"loading {path.name} would run Python code", directive.span, hint)
    return path


def _identity(path: str | Path) -> str:
    """One name for a file, however it is reached. Unlike `Path.resolve`, this never raises."""
    return str(path) if "\0" in str(path) else os.path.realpath(path)


def _with_file(directive: Clause, path: Path) -> Clause:
    goal = directive.body[0]
    assert type(goal) is Struct
    return directive._replace(body=(Struct("use_module", (Struct(_identity(path)), *goal.args[1:])),))


def file_name(term: Term, span: Span) -> str:
    if type(term) is String:
        return term.text
    if type(term) is Struct and not term.args:
        return term.name
    if matches(term, "/", 2):
        return "/".join(file_name(part, span) for part in term.args)
    raise Error("a file is named by an atom, such as 'model.pl'", span)
