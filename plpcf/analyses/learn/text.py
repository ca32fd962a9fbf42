"""The model as it was written, with numbers in place of each t(...)."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from plpcf.analyses.learn.fitting import Fit
from plpcf.base.errors import Error, LimitError, Source, Span
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import show, show_clause
from plpcf.syntax.terms import LIST, Clause, Goal, Struct, Term, conjunction, is_ground, make_list, matches
from plpcf.syntax.unify import Bindings, clause_instance, match
from plpcf.transform.parameters import Parameter, declared_name, is_learnt, parameters_of

# In a clause: what cannot hold an annotation, or else an annotation t(...) with brackets nested up to twice.
_ANNOTATION = re.compile(
    r"""%.*|/\*[\s\S]*?\*/|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b(t\((?:[^()]|\([^()]*\))*\))(?=\s*(?:::|~))"""
)
_LOADERS = ("consult", "include", "ensure_loaded", "use_module", LIST)


class _Edit(NamedTuple):
    span: Span
    text: str


def learnt_text(fit: Fit, values: Mapping[Struct, Term]) -> str:
    """The tables are commented out, as they have been used. A probability that no row bears on stays to be learnt."""
    program = fit.session.program
    edits = [_commented(goal.span) for goal in program.declarations["data"]]
    by_clause: dict[Span, list[Parameter]] = defaultdict(list)
    for name, parameter in parameters_of(program).items():
        if not parameter.is_named:
            by_clause[parameter.span].append(parameter)
        elif name in values or (fit.session.options.parameters and not parameter.is_learnt):
            value = values.get(name, parameter.value)
            edits.append(_Edit(parameter.span, f":- parameter({show(name)}, {show(value)})."))
    instances: dict[Struct, dict[tuple[Term, ...], Term]] = defaultdict(dict)
    for name, value in values.items():
        instances[declared_name(name)][name.args[2:]] = value
    for span, parameters in by_clause.items():
        edits += _clause_edits(fit, span, [instances[declared_name(each.name)] for each in parameters])
    sources = fit.session.sources
    if any(edit.span.source not in sources for edit in edits):  # A consulted file changes, so all go into one text.
        sources = program.sources
        edits += [edit for source in sources for edit in _without_loading(source, fit.session.options.max_depth)]
    texts = [_edited(source, [edit for edit in edits if edit.span.source is source]) for source in sources]
    return "\n".join(text.rstrip("\n") + "\n" for text in texts)


def written_clause(span: Span, max_depth: int) -> Clause:
    return parse_clauses(Source(span.source.name, span.source.text[span.start : span.end]), max_depth)[0]


def _clause_edits(fit: Fit, span: Span, fitted: list[dict[tuple[Term, ...], Term]]) -> list[_Edit]:
    """`fitted` has, for each t(...) of the clause, the value of each instance."""
    if not fitted[0]:
        return []
    clause = written_clause(span, fit.session.options.max_depth)
    arguments = next(weight for weight in clause.weights if is_learnt(weight)).args[1:]
    places = [found for found in _ANNOTATION.finditer(span.source.text, span.start, span.end) if found[1]]
    if all(map(is_ground, arguments)) and len(places) == len(fitted):
        pairs = zip(places, fitted, strict=True)
        return [_Edit(Span(span.source, *place.span()), show(own[arguments])) for place, own in pairs]
    copies = []
    for instance in fitted[0]:
        numbers = (own[instance] for own in fitted)
        weights = tuple(next(numbers) if is_learnt(weight) else weight for weight in clause.weights)
        bindings: Bindings = {}
        match(make_list(arguments), make_list(instance), bindings)
        copies.append(clause_instance(clause._replace(weights=weights), bindings))
    if _has_other_instances(fit, clause._replace(span=span), arguments, set(fitted[0])):
        guards = [Struct("\\=", (_one_term(arguments), _one_term(instance))) for instance in fitted[0]]
        copies.append(clause._replace(body=(*clause.body, *guards)))
    return [_Edit(span, "\n".join(map(show_clause, copies)))]


def _has_other_instances(fit: Fit, clause: Clause, arguments: tuple[Term, ...], fitted: set[tuple[Term, ...]]) -> bool:
    goal = Goal(conjunction(clause.body), clause.span)
    try:
        found = fit.session.reasoner.worlds((), [goal]).solve(goal, Struct("instance", arguments))
    except LimitError:
        raise
    except Error:  # The body needs a variable that only its caller binds.
        return True
    return any(type(instance) is Struct and instance.args not in fitted for instance, _ in found)


def _one_term(arguments: tuple[Term, ...]) -> Term:
    return arguments[0] if len(arguments) == 1 else make_list(arguments)


def _without_loading(source: Source, max_depth: int) -> Iterator[_Edit]:
    for heads, _, body, span in parse_clauses(source, max_depth):
        goal = body[0] if not heads and type(body[0]) is Struct else None
        if goal and goal.name == "module":
            raise Error("a model with modules cannot be printed as one file", span, "put its t(...) in the main file")
        if goal and goal.name in _LOADERS and not matches(goal.args[0], "library", 1) and ".py" not in show(goal):
            yield _commented(span)


def _commented(span: Span) -> _Edit:
    text = span.source.text
    rest_of_line = text[span.end :].split("\n", 1)[0].strip()
    ending = "\n" if rest_of_line and not rest_of_line.startswith("%") else ""
    return _Edit(span, "% " + text[span.start : span.end].replace("\n", "\n% ") + ending)


def _edited(source: Source, edits: list[_Edit]) -> str:
    parts, done = [], 0
    for span, text in sorted(edits, key=lambda edit: edit.span.start):
        parts += [source.text[done : span.start], text]
        done = span.end
    return "".join([*parts, source.text[done:]])
