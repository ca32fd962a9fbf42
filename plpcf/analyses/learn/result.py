"""What learning returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from plpcf.analyses.learn.fitted import rounded_values
from plpcf.analyses.learn.fitting import Fit
from plpcf.analyses.learn.measure import LearntSemantics, with_confidence
from plpcf.analyses.learn.text import learnt_text, written_clause
from plpcf.analyses.results import Result
from plpcf.base.errors import Error, Source
from plpcf.base.figures import Estimate, Figure, Provenance
from plpcf.files.examples import read_examples
from plpcf.files.reports import tables_document
from plpcf.questions import arguments
from plpcf.questions.pipeline import Session
from plpcf.syntax import files
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.printer import key, show_clause, show_name
from plpcf.syntax.terms import Clause, Struct, make_list
from plpcf.syntax.unify import Bindings, clause_instance, match
from plpcf.transform.parameters import Parameter, declared_name, is_learnt

Examples: TypeAlias = "str | PathLike[str] | Iterable[arguments.Literals]"

_PRINTED_DIGITS = 8
_MAX_NAMED = 12


class Learnt(Result):
    """It prints as the model with its numbers, which `plpcf.parse` reads.

    `parameters` has each value, under its name or its clause, and None where no row bears on it. Those in `unsettled`
    have other values in equally good fits.
    """

    def __init__(self, fit: Fit) -> None:
        level, values = fit.session.options.confidence, rounded_values(fit)
        self.log_likelihood = fit.optimum.log_likelihood
        self.converged = fit.optimum.is_converged
        self.parameters: dict[str, Figure | None] = {}
        self.unsettled: list[str] = []
        for name, label in _labels(fit).items():
            self.parameters[label] = float(rational(values[name])) if name in values else None
            if not fit.is_settled(name):
                self.unsettled.append(label)
            elif level:
                resamples = [*map(Decimal, fit.resampled[name].tolist())]
                self.parameters[label] = with_confidence(Decimal(float(rational(values[name]))), resamples, level)
        self._effort = {"starts": fit.optimum.starts, "steps": fit.optimum.steps}
        self.provenance = Provenance(tables_document(dataset.report for dataset in fit.datasets))
        intervals = [f"{label}: {each}" for label, each in self.parameters.items() if isinstance(each, Estimate)]
        comments = "".join(f"% {' '.join(line.splitlines())}\n" for line in (*self.notes(), *intervals))
        self.program = f"{learnt_text(fit, rounded_values(fit, _PRINTED_DIGITS))}\n{comments}"

    def parts(self) -> dict[str, Any]:
        return {
            "log_likelihood": self.log_likelihood,
            "converged": self.converged,
            **self._effort,
            "parameters": self.parameters,
            "unsettled": self.unsettled,
            "program": self.program,
        }

    def rows(self) -> list[dict[str, Any]]:
        unsettled = set(self.unsettled)
        return [
            {"parameter": label, "value": value, "settled": label not in unsettled}
            for label, value in self.parameters.items()
        ]

    def notes(self) -> list[str]:
        outcome = "converged" if self.converged else "did NOT converge"
        notes = [f"Learning {outcome}, at the log-likelihood {self.log_likelihood:.8g}."]
        if self.unsettled:
            more = ["..."] if len(self.unsettled) > _MAX_NAMED else []
            notes.append(f"The data do not settle: {'; '.join([*self.unsettled[:_MAX_NAMED], *more])}.")
            notes.append("Other values fit as well, so ask questions of the model with its t(...) and its data.")
        return notes

    def __str__(self) -> str:
        return self.program


def learn(session: Session, given: Iterable[Examples]) -> Learnt:
    """Fit the model to its tables, and to any examples."""
    end, options = session.sources[0].end(), session.options
    if not isinstance(session.semantics, LearntSemantics):
        raise Error("the model has nothing to learn", end, "mark a probability as in t(_)::rain.")
    fit, examples = session.semantics.fit, []
    for each in given:
        if isinstance(each, str | PathLike):
            if Path(each).suffix.lower() in (".csv", ".tsv"):
                hint = f"name it in the model: :- data({show_name(str(each))})."
                raise Error("this is a table, and no file of examples", Source(str(each), "").whole(), hint)
            examples += read_examples(files.read(Path(each), options), options)
        elif isinstance(each, Mapping) or hasattr(each, "columns"):
            hint = "for a data frame, write :- data('name'). and pass tables={'name': frame} with the model"
            raise Error("examples are a file, or a list with the evidence of each", None, hint)
        else:
            examples += [arguments.literals(example, "evidence", options.max_depth) for example in each]
    if examples:
        fit = Fit(fit.session, examples)
    if not fit.has_data:
        hint = "name a table with :- data('file.csv')., or give a file of examples after the model"
        raise Error("there are no data to learn from", end, hint)
    return Learnt(fit)


def _labels(fit: Fit) -> dict[Struct, str]:
    """Clauses that read alike are told apart by a number."""
    labels, uses = {}, Counter[str]()
    for name in fit.learnt_names():
        label = _label(name, fit.learnt[declared_name(name)], fit.session.options.max_depth)
        uses[label] += 1
        labels[name] = label if uses[label] == 1 else f"{label} ({uses[label]})"
    return labels


def _label(name: Struct, parameter: Parameter, max_depth: int) -> str:
    if parameter.is_named:
        return key(name)
    clause, head = written_clause(parameter.span, max_depth), name.args[1]
    assert type(head) is int and is_learnt(annotation := clause.weights[head])
    bindings: Bindings = {}
    match(make_list(annotation.args[1:]), make_list(name.args[2:]), bindings)
    return show_clause(clause_instance(Clause((clause.heads[head],), (), clause.body, clause.span), bindings))[:-1]
