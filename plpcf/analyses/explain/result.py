"""What `explain` returns."""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Callable
from typing import NamedTuple

from plpcf.analyses.explain import words
from plpcf.analyses.explain.influence import Influences
from plpcf.analyses.explain.marks import marked
from plpcf.analyses.explain.parts import Story, Subject
from plpcf.analyses.graph.result import Graph
from plpcf.analyses.results import Result
from plpcf.base.figures import Number, Provenance
from plpcf.questions.resolver import Setting


class Account(NamedTuple):
    subject: Subject
    answer: Number
    influences: Influences
    story: Story | None
    has_others: bool  # Whether further questions were asked.


class Explanation(Result):
    """It prints the few things that matter most. `in_full()` and `to_dict()` have the rest."""

    def __init__(
        self, account: Account, setting: Setting, network: Callable[[], Graph], provenance: Provenance
    ) -> None:
        self._subject, self.answer, self._influences, self.story, self._has_others = account
        self.query = self._subject.name
        self.choices = self._influences.choices
        self.parameters = self._influences.parameters | self._influences.clauses
        self.provenance = provenance
        self._setting, self._network = setting, network
        self._is_in_full = False

    def parts(self) -> dict[str, object]:
        return {
            "query": self.query,
            "answer": self.answer,
            "choices": {name: chance.to_dict() for name, chance in self.choices.items()},
            "parameters": self.parameters,
            "story": self.story.to_dict() if self.story else None,
            "notes": self.notes(),
        }

    def rows(self) -> list[dict[str, object]]:
        taken = self.story.choices if self.story else {}
        return [{"choice": name, **each.to_dict(), "in_story": taken.get(name)} for name, each in self.choices.items()]

    def notes(self) -> list[str]:
        notes = []
        if self._has_others:
            notes.append("This is the first of several questions; -q picks another.")
        if count := self._influences.left_out:
            notes.append(f"{count:,} probabilities of 0 or 1 are taken as certain, and are not listed.")
        return notes

    def text(self, everything: bool = False) -> str:
        writer = words.Writer(everything)
        sections = [
            writer.question(self._subject, self._setting, self.answer),
            writer.abduction(self.choices) if self._setting.evidence else [],
            writer.dependence(self._influences),
            writer.story(self._subject, self._setting, self.story),
            [*writer.omissions(), *self.notes(), *self.provenance.notes],
        ]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def in_full(self) -> Explanation:
        """A copy that prints everything, as `--all` does."""
        full = object.__new__(Explanation)  # `copy.copy` would draw the network, as pickling does.
        vars(full).update(vars(self), _is_in_full=True)
        return full

    def graph(self) -> Graph:
        """The twin network, with the posteriors on it and the story marked."""
        return marked(self._network(), self._subject, self.answer, self.choices, self.story)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `graph()` in the format that the suffix names."""
        self.graph().save(path)

    def __getstate__(self) -> dict[str, object]:
        """The model stays behind, so the network is drawn now. Each picture marks a copy of it."""
        return {**vars(self), "_network": functools.partial(copy.deepcopy, self._network())}

    def __str__(self) -> str:
        return self.text(self._is_in_full)

    def _repr_html_(self) -> str:
        from html import escape

        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(str(self))}</pre>'
