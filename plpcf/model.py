"""`Model`: the Python interface, on which the command line is a thin layer."""

from __future__ import annotations

import decimal
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from plpcf import arguments
from plpcf.analysis import query
from plpcf.analysis.posterior import Session
from plpcf.analysis.question import Setting
from plpcf.arguments import Literals
from plpcf.errors import Error, LimitError, Source
from plpcf.options import Options
from plpcf.progress import stage, time_limit
from plpcf.results import Answers, Figure
from plpcf.syntax import files
from plpcf.syntax.terms import Goal
from plpcf.transform import desugar

_ARITHMETIC = decimal.Context(prec=34, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def load(path: str | PathLike[str], *more_paths: str | PathLike[str], **options: Any) -> Model:
    """Read a model from one or more files. The options are the fields of `Options`."""
    settings = Options(**options)
    return Model([files.read(Path(each), settings) for each in (path, *more_paths)], settings)


def parse(text: str, **options: Any) -> Model:
    """Read a model from text. Files that it names are looked for in the current folder."""
    return Model([Source("<text>", text.removeprefix("\ufeff"))], Options(**options))


class Model:
    """A program that can be asked many times, from any thread. Later questions reuse the work of earlier ones.

    In every method, `evidence` and `do` add to the file's. Each is a mapping such as `{"s2": False, "weather": "sun"}`,
    or literals such as `["\\+s2", "weather = sun"]`.
    """

    def __init__(self, sources: list[Source], options: Options) -> None:
        self.sources = sources
        self.options = options.checked()
        self._lock = threading.RLock()
        with self._working(), stage("read") as report:
            clauses = files.gather(sources, options)
            self._session = Session(desugar(clauses, sources), options)
            report(f"{len(clauses)} clauses")

    def query(
        self, *goals: object, evidence: Literals = None, do: Literals = None, every_world: bool = False
    ) -> Answers:
        """Answer the goals, or else the file's queries. With `every_world`, a goal with no prime is answered in each."""
        with self._working():
            return query.answer(self._session, self._goals(goals), self._setting(evidence, do), every_world)

    def quantity(self, expression: object, *, evidence: Literals = None, do: Literals = None) -> Figure:
        """The value of a declared quantity, or of an expression such as `prob(y') - prob(y'')`."""
        with self._working():
            (goal,) = self._goals([expression])
            query.require_quantity(self._session, goal)
            (figure,) = query.answer(self._session, [goal], self._setting(evidence, do), False).values()
            return figure

    def twin(self, *goals: object, evidence: Literals = None, do: Literals = None) -> str:
        """The transformed program, as plain ProbLog."""
        from plpcf.analysis.listing import twin_text

        with self._working():
            return twin_text(self._session, self._goals(goals), self._setting(evidence, do))

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.sources, self.options)

    def _goals(self, goals: Any) -> list[Goal]:
        return [arguments.goal(goal, "query", self.options.max_depth) for goal in goals]

    def _setting(self, evidence: Literals, do: Literals = None, with_file: bool = True) -> Setting:
        depth = self.options.max_depth
        given = arguments.literals(evidence, "evidence", depth), arguments.literals(do, "do", depth)
        return self._session.resolver.setting(*given, with_file=with_file)

    @contextmanager
    def _working(self) -> Iterator[None]:
        """One call at a time, under the time limit. Every fault leaves as a located `Error`."""
        start = self.sources[0].whole()
        with self._lock, time_limit(self.options.timeout), decimal.localcontext(_ARITHMETIC):
            # The passes make millions of tuples and no cycles, so collecting meanwhile would only cost time.
            was_collecting = gc.isenabled()
            gc.disable()
            try:
                yield
            except Error as error:
                error.locate(start)
                raise
            except RecursionError:
                raise LimitError.passed("a term is too deep for the recursion limit", "max_depth", start) from None
            except MemoryError:
                raise LimitError("the machine's memory ran out", start, "lower the limit with --max-memory") from None
            finally:
                if was_collecting:
                    gc.enable()
