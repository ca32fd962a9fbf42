"""A model, packed so that a worker builds the very same one or refuses."""

from __future__ import annotations

import functools
import hashlib
import itertools
import pickle
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from plpcf import __version__
from plpcf.base.errors import Error, Source
from plpcf.syntax import files
from plpcf.syntax.terms import Struct

if TYPE_CHECKING:
    from plpcf.model import Model

_SAME_FILES = (
    "workers need the files that the model consults, and its data tables, at the same paths; "
    "after changing one, load the model again"
)
_building = threading.Lock()


def pack(model: Model) -> bytes:
    return pickle.dumps((__version__, Path.cwd(), type(model), model.sources, model.options, _fingerprint(model)))


def unpack(parcel: bytes) -> Model:
    """Each process builds a model once, however many of its threads and tasks ask for it."""
    with _building:
        return _build(parcel)


@functools.lru_cache(maxsize=2)
def _build(parcel: bytes) -> Model:
    version, folder, build, sources, options, fingerprint = pickle.loads(parcel)
    if version != __version__:
        raise Error(f"a worker has plpcf {__version__}, not {version}", sources[0].whole(), "install the same on each")
    if folder != Path.cwd():
        sources = [_anchored(source, folder) for source in sources]
    try:
        model = build(sources, options)
        is_same = _fingerprint(model) == fingerprint
    except Error as error:
        raise Error(f"on a worker, {error.message}", error.span, error.hint or _SAME_FILES) from None
    if not is_same:
        raise Error("a worker finds other text in the model's files", sources[0].whole(), _SAME_FILES)
    return model


def _anchored(source: Source, folder: Path) -> Source:
    is_file = not source.name.startswith("<")
    return Source(str(folder / source.name) if is_file else source.name, source.text, folder / source.folder)


def _fingerprint(model: Model) -> list[bytes]:
    """A digest of each file that gave the model a clause or a table."""
    program = model._session.program
    parts = itertools.chain(program.clauses, program.directives, *program.questions.values())
    spans = [part.span for part in parts] + [goal.span for goals in program.declarations.values() for goal in goals]
    sources = list({span.source for span in spans})
    for term, span in program.declarations["data"]:
        assert type(term) is Struct
        sources.append(files.read(span.source.folder / files.file_name(term.args[0], span), model.options, span))
    return sorted(hashlib.sha256(source.text.encode(errors="backslashreplace")).digest() for source in sources)
