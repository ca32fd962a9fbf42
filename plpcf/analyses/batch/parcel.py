"""A session, packed so that a worker builds the very same one or refuses."""

from __future__ import annotations

import hashlib
import itertools
from pathlib import Path
from typing import NamedTuple

from plpcf import __version__
from plpcf.analyses.semantics import open_session
from plpcf.base.errors import Error, Source
from plpcf.base.options import Options
from plpcf.questions.pipeline import Session
from plpcf.syntax import files
from plpcf.syntax.terms import Struct

_SAME_FILES = (
    "workers need the files that the model consults, and its data tables, at the same paths; "
    "after changing one, load the model again"
)


class Parcel(NamedTuple):
    version: str
    folder: Path
    sources: list[Source]
    options: Options
    fingerprint: list[bytes]

    @classmethod
    def of(cls, session: Session) -> Parcel:
        options = session.options._replace(jobs=1, executor=None)  # A worker starts no workers.
        return cls(__version__, Path.cwd(), session.sources, options, _fingerprint(session))

    def opened(self) -> Session:
        start = self.sources[0].whole()
        if self.version != __version__:
            raise Error(f"a worker has plpcf {__version__}, not {self.version}", start, "install the same on each")
        sources = self.sources if self.folder == Path.cwd() else list(map(self._anchored, self.sources))
        try:
            session = open_session(sources, self.options)
            is_same = _fingerprint(session) == self.fingerprint
        except Error as error:
            raise Error(f"on a worker, {error.message}", error.span, error.hint or _SAME_FILES) from None
        if not is_same:
            raise Error("a worker finds other text in the model's files", start, _SAME_FILES)
        return session

    def _anchored(self, source: Source) -> Source:
        is_file = not source.name.startswith("<")
        name = str(self.folder / source.name) if is_file else source.name
        return Source(name, source.text, self.folder / source.folder)


def _fingerprint(session: Session) -> list[bytes]:
    """A digest of each file that gave the model a clause or a table."""
    program, options = session.program, session.options
    parts = itertools.chain(program.clauses, program.directives, *program.questions.values())
    spans = [part.span for part in parts] + [goal.span for goals in program.declarations.values() for goal in goals]
    sources = list({span.source for span in spans})
    for term, span in program.declarations["data"]:
        assert type(term) is Struct
        name = files.file_name(term.args[0], span)
        if name not in (options.tables or ()):
            sources.append(files.read(span.source.folder / name, options, span))
    return sorted(hashlib.sha256(source.text.encode(errors="backslashreplace")).digest() for source in sources)
