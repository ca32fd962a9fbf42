"""ProbLog as it is published, through its public interface: a program goes in, and probabilities come out."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from problog import get_evaluatable
from problog.engine import DefaultEngine
from problog.engine_builtin import list_elements
from problog.errors import InconsistentEvidenceError, ProbLogError
from problog.evaluator import SemiringLogProbability
from problog.formula import LogicFormula
from problog.logic import Term as ProblogAtom
from problog.program import LogicProgram, PrologFile, PrologString

from plpcf.base.errors import Error, Source
from plpcf.grounding.problog.convert import Call, ProblogTerm, from_problog
from plpcf.grounding.problog.loading import LOADERS, check_file
from plpcf.syntax import tokens
from plpcf.syntax.terms import Term


class Verdict(NamedTuple):
    answers: dict[Term, float]
    evidence: Decimal


def program_of(text: str) -> LogicProgram:
    return PrologString(text)


def source_of(program: object) -> Source:
    """The text of one of ProbLog's programs. Its own clauses will not do, since it has rounded their numbers."""
    if not isinstance(program, LogicProgram):
        raise TypeError(f"a model is text or one of ProbLog's programs, not {type(program).__name__}")
    text = vars(program)["_PrologString__string"] if isinstance(program, PrologString) else program.to_prolog()
    name = program.source_files[0] if isinstance(program, PrologFile) else "<text>"
    folder = os.path.dirname(name) if isinstance(program, PrologFile) else program.source_root
    return Source(name, text.removeprefix("\ufeff"), Path(folder))


def run(text: str, allow_python: bool) -> Verdict:
    engine = DefaultEngine()
    for name, arity in LOADERS:
        load = engine.get_builtin(engine.get_builtins()[f"{name}/{arity}"])
        engine.add_builtin(name, arity, _checked(load, name, allow_python))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Its parser has advice on style, about a text that the user has not seen.
            ground = engine.ground_all(program_of(text))
        answers = get_evaluatable().create_from(ground).evaluate()
        evidence = _probability_of_evidence(ground)
    except InconsistentEvidenceError:
        raise Error(
            "the evidence is impossible, says ProbLog", None, "without -k problog, the clash is named"
        ) from None
    except (Error, MemoryError):
        raise
    except Exception as fault:
        message = fault.base_message if isinstance(fault, ProbLogError) else f"{type(fault).__name__}: {fault}"
        raise Error(f"ProbLog cannot run the twin program: {message}", None, "plpcf twin prints it") from None
    return Verdict({from_problog(term, _unquoted): float(value) for term, value in answers.items()}, evidence)


class _Logarithms(SemiringLogProbability):
    """Long evidence is too unlikely for a float."""

    def result_in_domain(self, a: float) -> bool:
        return a <= 1e-9

    def result(self, a: float, formula: object = None) -> float:
        return a


def _probability_of_evidence(ground: LogicFormula) -> Decimal:
    """It is asked as a query, since ProbLog does not keep it. That uses up the ground program."""
    observations = [node for _, node in ground.evidence()]
    ground.clear_evidence()
    ground.clear_queries()
    if not observations or (node := ground.add_and(observations)) == ground.TRUE:
        return Decimal(1)
    ground.add_query(ProblogAtom("evidence"), node)
    (logarithm,) = get_evaluatable().create_from(ground).evaluate(semiring=_Logarithms()).values()
    return Decimal(logarithm).exp()


def _checked(load: Callable[..., object], name: str, allow_python: bool) -> Callable[..., object]:
    """A model may not run Python code here either, unless the caller allows it."""

    def checked(*args: ProblogTerm, **call: Call) -> object:
        files = [args[0], *list_elements(args[1])[0]] if name == "." else [args[LOADERS[name, len(args)]]]
        for file in files:
            check_file(file, call["database"], allow_python)
        return load(*args, **call)

    return checked


def _unquoted(functor: str) -> str:
    """ProbLog keeps a name or a string as it was spelt."""
    return tokens.unquote(functor) if functor[:1] in ("'", '"') else functor
