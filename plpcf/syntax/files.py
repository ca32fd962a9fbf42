"""Reading files, and the files that they consult."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from plpcf.errors import Error, LimitError, Source, Span
from plpcf.options import Options
from plpcf.syntax.modules import Module, link, module_of
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.terms import LIST, Clause, String, Struct, Term, list_items, matches

_LOADERS = {("consult", 1), ("include", 1), ("ensure_loaded", 1), ("use_module", 1), ("use_module", 2)}


def read(path: Path, options: Options, asked_at: Span | None = None) -> Source:
    """The text of a UTF-8 file; `-` is standard input."""
    is_stdin, limit = str(path) == "-", options.max_file_size * 10**6
    name = "<stdin>" if is_stdin else str(path)
    asked_at = asked_at or Source(name, "").whole()
    try:
        with open(sys.stdin.fileno() if is_stdin else path, encoding="utf-8-sig", closefd=not is_stdin) as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError as fault:
        before = Source(name, fault.object[: fault.start].decode("utf-8", "replace") + "?")
        raise Error("this is not UTF-8 text", before.end(), "save the file with the encoding UTF-8") from None
    except (OSError, ValueError) as fault:
        raise Error(f"cannot read {name}: {getattr(fault, 'strerror', None) or fault}", asked_at) from None
    if len(text) > limit:
        message = f"{name} is larger than the limit of {options.max_file_size} MB"
        raise LimitError.passed(message, "max_file_size", asked_at)
    return Source(name, text, path.parent)


def gather(sources: list[Source], options: Options) -> list[Clause]:
    """The clauses of the sources and of every file that they load. Libraries are left for ProbLog to load."""
    main = Module(None, [], [])
    modules: dict[Path, Module] = {}

    def add(source: Source, importer: Module) -> Module:
        clauses = parse_clauses(source, options.max_depth)
        module = modules[Path(source.name).resolve()] = module_of(clauses) or importer
        for clause in clauses[module is not importer :]:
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
                    loaded = modules.get(path.resolve()) or add(read(path, options, clause.span), module)
                    module.imports.append((loaded, directive))
        return module

    for source in sources:
        if Path(source.name).resolve() not in modules:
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
    path = next((found for suffix in ("", ".pl", ".py") if _is_file(found := Path(f"{path}{suffix}"))), path)
    if path.suffix == ".py" and not options.allow_python:
        hint = "if you trust the file, pass --allow-python (allow_python=True in Python)"
        raise Error(f"loading {path.name} would run Python code", directive.span, hint)
    return path


def _is_file(path: Path) -> bool:
    import os.path

    return os.path.isfile(path)  # Unlike Path.is_file, it never raises.


def _with_file(directive: Clause, path: Path) -> Clause:
    goal = directive.body[0]
    assert type(goal) is Struct
    return directive._replace(body=(Struct("use_module", (Struct(str(path.resolve())), *goal.args[1:])),))


def file_name(term: Term, span: Span) -> str:
    if type(term) is String:
        return term.text
    if type(term) is Struct and not term.args:
        return term.name
    if matches(term, "/", 2):
        return "/".join(file_name(part, span) for part in term.args)
    raise Error("a file is named by an atom, such as 'model.pl'", span)
