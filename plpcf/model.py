"""`Model`: the Python interface, on which the command line is a thin layer."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from plpcf.analyses import query
from plpcf.analyses.results import Answers
from plpcf.analyses.semantics import open_session
from plpcf.base.errors import Source
from plpcf.base.figures import Figure
from plpcf.base.options import Options
from plpcf.questions import arguments, sorting
from plpcf.questions.arguments import Literals
from plpcf.questions.resolver import Setting
from plpcf.syntax import files
from plpcf.syntax.terms import Goal

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from plpcf.analyses.batch import Reply
    from plpcf.analyses.batch.questions import QuestionTable
    from plpcf.analyses.blame.result import Blame
    from plpcf.analyses.explain.result import Explanation
    from plpcf.analyses.function import ModelFunction
    from plpcf.analyses.graph.result import Graph
    from plpcf.analyses.harm.result import Harm
    from plpcf.analyses.learn.result import Examples, Learnt
    from plpcf.analyses.search.result import Findings
    from plpcf.analyses.sweep import Sweep
    from plpcf.grounding.problog.literal import LogicProgram


def load(path: str | PathLike[str], *more_paths: str | PathLike[str], **options: Any) -> Model:
    """Read a model from one or more files. The options are the fields of `Options`."""
    settings = Options(**options)
    return Model([files.read(Path(each), settings) for each in (path, *more_paths)], settings)


def parse(text: str | LogicProgram, **options: Any) -> Model:
    """Read a model from text, or from ProbLog's `PrologString` or `PrologFile`.

    Files that a text names are looked for in the current folder.
    """
    if not isinstance(text, str):
        from plpcf.grounding.problog.literal import source_of

        return Model([source_of(text)], Options(**options))
    return Model([Source("<text>", text.removeprefix("\ufeff"))], Options(**options))


class Model:
    """A program that can be asked many times, from any thread. Later questions reuse the work of earlier ones.

    In every method, `evidence` and `do` add to the file's. Each is a mapping such as `{"s2": False, "weather": "sun"}`,
    or literals such as `["\\+s2", "weather = sun"]`.
    """

    def __init__(self, sources: list[Source], options: Options) -> None:
        self.sources = sources
        self.options = options.checked()
        self._session = open_session(sources, options)
        self._asker = query.Asker(self._session)

    def query(
        self, *goals: object, evidence: Literals = None, do: Literals = None, every_world: bool = False
    ) -> Answers:
        """Answer the goals, or else the file's queries. With `every_world`, an unprimed goal is answered in each."""
        with self._session.working():
            return self._asker.answers(goals, evidence, do, every_world)

    def quantity(self, expression: object, *, evidence: Literals = None, do: Literals = None) -> Figure:
        """The value of a declared quantity, or of an expression such as `prob(y') - prob(y'')`."""
        with self._session.working():
            goal = self._goal(expression, "quantity")
            sorting.require_quantity(self._session, goal)
            (figure,) = query.answer(self._session, [goal], self._setting(evidence, do), False).values()
            return figure

    def compile(self, *goals: object, evidence: Literals = None, do: Literals = None) -> ModelFunction:
        """The answers as a function of the parameters and of the ground facts' probabilities, with its gradient."""
        from plpcf.analyses.function import compile_question

        with self._session.working():
            return compile_question(self._session, self._goals(goals), self._setting(evidence, do))

    def sweep(
        self,
        parameter: object,
        values: str | Iterable[object],
        *goals: object,
        evidence: Literals = None,
        do: Literals = None,
        every_world: bool = False,
    ) -> Sweep:
        """Answer the goals for each value of a parameter. With a prime, it is the value in that what-if world."""
        from plpcf.analyses.sweep import sweep

        with self._session.working():
            name = self._goal(parameter, "sweep")
            seen, supposed = self._literals(evidence, "evidence"), self._literals(do, "do")
            return sweep(self._session, name, values, self._goals(goals), seen, supposed, every_world)

    def learn(self, *examples: Examples) -> Learnt:
        """Fit each t(...) to the model's tables, and to examples: files in ProbLog's format, or lists of evidence."""
        from plpcf.analyses.learn.result import learn

        with self._session.working():
            return learn(self._session, examples)

    def twin(self, *goals: object, evidence: Literals = None, do: Literals = None) -> str:
        """The transformed program, as plain ProbLog."""
        from plpcf.analyses.listing import twin_text

        with self._session.working():
            return twin_text(self._session, self._goals(goals), self._setting(evidence, do))

    def twin_program(self, *goals: object, evidence: Literals = None, do: Literals = None) -> LogicProgram:
        """The same, as a program that ProbLog's own functions take."""
        with self._session.working():
            from plpcf.grounding.problog.literal import program_of

            return program_of(self.twin(*goals, evidence=evidence, do=do))

    def harm(
        self,
        *,
        aversion: float | Fraction | str = 1,
        measure: Literal["expected", "summed"] = "expected",
        default: object = None,
        outcome: object = None,
        evidence: Literals = None,
    ) -> Harm:
        """Compare the model's options. `aversion` is lambda, the weight of harm in an option's value."""
        from plpcf.analyses.harm import harm

        with self._session.working():
            weight = arguments.non_negative(aversion, "lambda")
            arguments.require_one_of(measure, "measure", ("expected", "summed"))
            baseline = None if default is None else self._goal(default, "default")
            pattern = None if outcome is None else self._goal(outcome, "outcome")
            return harm(self._session, self._context(evidence), weight, measure, baseline, pattern)

    def blame(
        self,
        outcome: object,
        *,
        variables: Iterable[object] = (),
        causes: Iterable[object] = (),
        evidence: Literals = None,
    ) -> Blame:
        """Rank the causes of an outcome. `variables` are patterns for the causal model's; `causes` selects rows."""
        from plpcf.analyses.blame import blame

        with self._session.working():
            patterns, selected = self._goals(variables, "variable"), self._goals(causes, "cause")
            return blame(self._session, self._context(evidence), self._goal(outcome, "outcome"), patterns, selected)

    def search(
        self,
        *,
        maximize: object = None,
        minimize: object = None,
        levers: Iterable[object] = (),
        budget: float | Fraction | str | None = None,
        reach: float | Fraction | str | None = None,
        evidence: Literals = None,
        do: Literals = None,
    ) -> Findings:
        """The best levers within a `budget`, the cheapest that `reach` a value, or else a ranking of single ones."""
        from plpcf.analyses.search import Brief, search

        with self._session.working():
            brief = Brief.of(maximize, minimize, levers, budget, reach, self.options.max_depth)
            return search(self._session, self._setting(evidence, do), brief)

    def graph(
        self,
        *goals: object,
        evidence: Literals = None,
        do: Literals = None,
        by: Literal["auto", "atom", "predicate"] = "auto",
    ) -> Graph:
        """The twin network of a question, with a node for each ground atom or for each predicate."""
        from plpcf.analyses.graph import graph

        with self._session.working():
            arguments.require_one_of(by, "by", ("auto", "atom", "predicate"))
            return graph(self._session, self._goals(goals), self._setting(evidence, do), by)

    def explain(self, *goals: object, evidence: Literals = None, do: Literals = None) -> Explanation:
        """Why the answer to one goal, or else to the file's first query, is what it is."""
        from plpcf.analyses.explain import explain

        with self._session.working():
            return explain(self._session, self._goals(goals), self._setting(evidence, do))

    def batch(
        self,
        questions: str | PathLike[str] | Iterable[Mapping[str, Any]] | QuestionTable,
        *,
        jobs: int | None = None,
        executor: Executor | None = None,
    ) -> Generator[Reply, None, None]:
        """A reply to each question, in order, as it comes. Questions are a CSV file, or mappings with its columns."""
        from plpcf.analyses.batch import batch

        return batch(self._session, questions, jobs, executor)

    @property
    def figure_type(self) -> type:
        """`Interval` or `Estimate` if this model's answers may be such, and otherwise `float`."""
        with self._session.working():
            return self._session.semantics.figure_type

    def __repr__(self) -> str:
        return f"<plpcf.Model of {', '.join(source.name for source in self.sources)}>"

    def __reduce__(self) -> tuple[type[Model], tuple[list[Source], Options]]:
        return Model, (self.sources, self.options._replace(executor=None))

    def _goal(self, given: object, role: str) -> Goal:
        return arguments.goal(given, role, self.options.max_depth)

    def _goals(self, given: Iterable[object], role: str = "query") -> list[Goal]:
        return [self._goal(each, role) for each in arguments.several(given)]

    def _literals(self, given: Literals, role: str) -> list[Goal]:
        return arguments.literals(given, role, self.options.max_depth)

    def _setting(self, evidence: Literals, do: Literals) -> Setting:
        return self._session.resolver.setting(self._literals(evidence, "evidence"), self._literals(do, "do"))

    def _context(self, evidence: Literals) -> Setting:
        return self._session.resolver.context(self._literals(evidence, "evidence"))
