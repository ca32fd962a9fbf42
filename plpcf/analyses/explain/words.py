"""An explanation in words that need no logic programming."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from plpcf.analyses.explain.influence import Influences
from plpcf.analyses.explain.names import is_settled
from plpcf.analyses.explain.parts import Difference, ProofStep, Sensitivity, Story, Subject
from plpcf.analyses.results import columns
from plpcf.base.figures import Number, text_of
from plpcf.questions.resolver import Setting
from plpcf.syntax.goals import is_control
from plpcf.syntax.printer import key, show
from plpcf.syntax.terms import AND, FALSE, NOT, TRUE, Struct, Term
from plpcf.transform import Intervention
from plpcf.transform.parameters.soft import SET

Item = TypeVar("Item")

_FEW, _FEW_STEPS = 5, 8
_LONGEST_CLAUSE = 60
_UNMOVED = 1e-9
_INDENT = "  "


class Writer:
    """Each method gives the lines of one section."""

    def __init__(self, everything: bool) -> None:
        self._everything = everything
        self._has_left_out = False

    def question(self, subject: Subject, setting: Setting, answer: Number) -> list[str]:
        lines = []
        if setting.evidence:
            lines.append(f"Seen: {self._listed([_phrase(each.term) for each in setting.evidence])}.")
        worlds = sorted({each.world for each in setting.interventions})
        for world in worlds:
            own = [_supposition(each) for each in setting.interventions if each.world == world]
            primes = "'" * world
            lines.append(f"What if: {self._listed(own)}. Names that end in {primes} belong to that what-if world.")
        return [*lines, f"The {subject.noun} of {subject.quantity or _phrase(subject.term)} is {text_of(answer)}."]

    def abduction(self, chances: Mapping[str, Sensitivity]) -> list[str]:
        moved = {name: each for name, each in chances.items() if is_moved(each)}
        if not moved:
            return ["What was seen changes none of the chances."]
        ranked = self._few(sorted(moved, key=lambda name: -_rounded(abs(moved[name].posterior - moved[name].prior))))
        rows = [[in_words(name), *_apart(moved[name].prior, moved[name].posterior)] for name in ranked]
        return ["What was seen changes these chances most:", *_table(["chance", "before", "after"], rows)]

    def dependence(self, influences: Influences) -> list[str]:
        """The ranking is by what a change of the odds would do, since rare chances have steep but short slopes."""
        felt = {name: each for name, each in influences.choices.items() if each.influence}
        if not felt:
            return ["The answer hangs on none of the chances."]

        def weight(name: str) -> tuple[float, float]:
            _, prior, _, influence = felt[name]
            return _rounded(abs(influence) * prior * (1 - prior)), _rounded(abs(influence))

        ranked = self._few(sorted(felt, key=weight, reverse=True))
        rows = [[in_words(name), f"{felt[name].prior:.3g}", f"{felt[name].influence:+.3g}"] for name in ranked]
        lines = [
            "The answer hangs most on these chances (influence: its change, divided by a small rise in the chance):",
            *_table(["chance", "probability", "influence"], rows),
        ]
        shared = {name: slope for name, slope in influences.clauses.items() if slope and name not in influences.choices}
        for title, slopes in (("parameter", influences.parameters), ("all instances of", shared)):
            if slopes:
                rows = [[in_words(name), f"{slopes[name]:+.3g}"] for name in self._few(_steepest_first(slopes))]
                lines += ["", *_table([title, "influence"], rows)]
        return lines

    def story(self, subject: Subject, setting: Setting, story: Story | None) -> list[str]:
        if subject.quantity:
            return ["A quantity has no story. For one, explain a goal that it is made of."]
        goal = subject.term
        if story is None:
            return [f"There is no story in which {_phrase(goal)} holds."]
        surprises = [in_words(name) if story.choices[name] else f"not {_grouped(name)}" for name in story.surprises]
        share = f"{100 * float(story.probability):.3g}%" if story.probability > 1e-4 else "under 0.01%"
        lines = ["Nothing goes against the odds."]
        if surprises:
            lines = [f"Against the odds: {self._listed(surprises, '; ')}."]
        if setting.interventions:
            lines += self._differences(story.differences)
        if story.literals != (goal,) or not story.proof:
            lines.append(f"It holds that {_joined(story.literals)}.")
        steps = self._few([step for step in story.proof if step.atom == goal or not _is_data(step)], _FEW_STEPS)
        lines += columns([[_sentence(step), _source(step)] for step in steps]).splitlines()
        return [f"The likeliest story of {_phrase(goal)} ({share} of its probability):", *_indented(lines)]

    def omissions(self) -> list[str]:
        return ["--all shows what is left out (in_full() in Python)."] if self._has_left_out else []

    def _differences(self, differences: Sequence[Difference]) -> list[str]:
        if not differences:
            return ["The what-if changes nothing that this story needs."]
        lines = []
        for is_target, lead in ((True, "The worlds part at"), (False, "That changes")):
            if own := [_change(each) for each in differences if each.is_target == is_target]:
                lines.append(f"{lead} {self._listed(own)}.")
        return lines

    def _few(self, items: Sequence[Item], count: int = _FEW) -> Sequence[Item]:
        if self._everything or len(items) <= count + 1:
            return items
        self._has_left_out = True
        return items[:count]

    def _listed(self, phrases: Sequence[str], separator: str = ", ") -> str:
        shown = self._few(phrases)
        rest = len(phrases) - len(shown)
        return separator.join([*shown, f"and {rest:,} more"] if rest else shown)


def is_moved(chance: Sensitivity) -> bool:
    return abs(chance.posterior - chance.prior) > _UNMOVED * max(chance.prior, chance.posterior)


def _phrase(goal: Term) -> str:
    if type(goal) is not Struct:
        return key(goal)
    if not is_control(goal):
        is_operator = not goal.name.isalnum() and "_" not in goal.name
        return show(goal) if is_operator else key(goal)
    parts = [f"({_phrase(part)})" if _is_compound(part) else _phrase(part) for part in goal.args]
    if goal.name == NOT:
        return f"not {parts[0]}"
    return (" and " if goal.name == AND else " or ").join(parts)


def _is_compound(goal: Term) -> bool:
    return type(goal) is Struct and is_control(goal) and goal.name != NOT


def _joined(literals: Iterable[Term]) -> str:
    return " and ".join(map(_phrase, literals)) or "true"


def _supposition(intervention: Intervention) -> str:
    _, target, goal, *_ = intervention
    if target.name == SET:
        return f"{key(target.args[0])} = {key(target.args[1])}"
    if goal in (TRUE, FALSE):
        return key(target) if goal == TRUE else f"not {key(target)}"
    return f"{key(target)} exactly when {_phrase(goal)}"


def in_words(name: str) -> str:
    """The name of a choice, with no symbols."""
    return re.sub(r"(^| )\\\+", r"\1not ", name.replace(" :- ", " if "))


def _grouped(name: str) -> str:
    return f"({in_words(name)})" if " " in name else name


def _change(difference: Difference) -> str:
    name = key(difference.atom.within(0))
    return f"{name} (from false to true)" if difference.what_if else f"{name} (from true to false)"


def _is_data(step: ProofStep) -> bool:
    return step.kind in ("fact", "rule") and all(map(is_settled, step.because))


def _sentence(step: ProofStep) -> str:
    name = key(step.atom)
    because = f" because {_joined(step.because)}" if step.because else ""
    if step.kind == "intervention":
        return f"{name} is supposed{because}"
    if step.kind == "chance":
        chance = "by chance" if step.probability is None else f"by a chance of {step.probability:.3g}"
        return f"{name}{because}, {chance}" if because else f"{name} happens {chance}"
    return f"{name}{because}" if because else f"{name} holds"


def _source(step: ProofStep) -> str:
    if step.span is None or step.clause is None or step.kind == "intervention":
        return ""
    clause = step.clause if len(step.clause) <= _LONGEST_CLAUSE else step.clause[: _LONGEST_CLAUSE - 3] + "..."
    return f"line {step.span.line}: {clause}"


def _steepest_first(slopes: Mapping[str, float]) -> list[str]:
    return sorted(slopes, key=lambda name: -_rounded(abs(slopes[name])))


def _apart(before: float, after: float) -> list[str]:
    """With enough digits to tell the two apart."""
    digits = next((digits for digits in range(3, 12) if f"{before:.{digits}g}" != f"{after:.{digits}g}"), 12)
    return [f"{before:.{digits}g}", f"{after:.{digits}g}"]


def _rounded(number: float) -> float:
    """So that rounding errors do not decide the order of equals."""
    return float(f"{number:.9g}")


def _table(header: list[str], rows: list[list[str]]) -> list[str]:
    return _indented(columns([header, *rows]).splitlines())


def _indented(lines: Iterable[str]) -> list[str]:
    return [_INDENT + line for line in lines]
