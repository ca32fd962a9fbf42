"""A question as a function of the model's parameters, and of the probabilities of its ground facts."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from plpcf.analyses import query
from plpcf.analyses.results import Result
from plpcf.analyses.semantics import open_session
from plpcf.base.arrays import Floats
from plpcf.base.errors import Error, Source, did_you_mean
from plpcf.base.options import Options
from plpcf.circuit.weights import first_unknown
from plpcf.measures.derivatives import Calculator, Dual, stated_values
from plpcf.measures.reweighing import checked_weights
from plpcf.measures.symbolic import Evaluated, SymbolicSemantics, Unevaluated
from plpcf.questions import arguments
from plpcf.questions.pipeline import Session
from plpcf.questions.resolver import Setting
from plpcf.syntax.printer import key
from plpcf.syntax.terms import NOT, Clause, Goal, Struct, Term, is_ground
from plpcf.transform import Program
from plpcf.transform.annotations import named, parameters_in
from plpcf.transform.parameters import LEARNT, parameters_of

Inputs: TypeAlias = Mapping[str, ArrayLike]  # Anything that prints as a name will do as one.


class Arrays(Result, Mapping[str, "float | Floats"]):
    """A read-only mapping to numbers, or to arrays in the shape of the inputs."""

    def __init__(self, arrays: Mapping[str, Floats], shape: tuple[int, ...]) -> None:
        self._arrays, self._shape = arrays, shape

    def __getitem__(self, name: object) -> float | Floats:
        array = self._arrays[_known(name, self._arrays)].reshape(self._shape)
        return array if self._shape else float(array)

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def parts(self) -> dict[str, object]:
        return dict(self)

    def rows(self) -> list[dict[str, object]]:
        columns = [array.tolist() for array in self._arrays.values()]
        return [dict(zip(self, row, strict=True)) for row in zip(*columns, strict=True)]

    def _table(self) -> list[list[object]]:
        return [list(self), *(list(row.values()) for row in self.rows())]


class ModelFunction:
    """It is compiled once. `inputs` has the model's own value for each input, and `outputs` names the answers."""

    def __init__(self, session: Session, goals: Sequence[Goal], setting: Setting, in_every_world: bool) -> None:
        self._session, self._goals, self._setting = session, goals, setting
        self._semantics = SymbolicSemantics(session.options, session.semantics)
        symbolic = session.with_program(session.program, lambda _: self._semantics)
        self._formulas = cast("Mapping[str, Unevaluated]", query.answer(symbolic, goals, setting, in_every_world))
        self._clauses = {each.weights: each.span for each in session.program.clauses if _has_ground_parameters(each)}
        written = [*itertools.chain(*self._clauses), *(each.target for each in setting.interventions)]
        sites = [site for problem in self._semantics.problems for site in problem.sites]
        stated = stated_values(*written, *(annotation for site in sites for annotation in site.annotations))
        self._names = {key(name): name for name in stated if not name.name.startswith("$")}
        self.inputs = {text: stated[name] for text, name in self._names.items()}
        self.outputs = list(self._formulas)

    def __call__(self, inputs: Inputs | None = None, /, **more: ArrayLike) -> Arrays:
        """Each answer. Arrays are broadcast together, and an answer is nan where the evidence is impossible."""
        with self._session.working():
            values, shape = self._values({**(inputs or {}), **more})
            evaluated = self._evaluated({name: Dual(value) for name, value in values.items()}, shape)
            return Arrays({name: evaluated.value(formula) for name, formula in self._formulas.items()}, shape)

    def gradient(self, inputs: Inputs | None = None, /, **more: ArrayLike) -> dict[str, Arrays]:
        """For each answer, its derivative by each input that is given, or by all if none is."""
        with self._session.working():
            values, shape = self._values({**(inputs or {}), **more} or self.inputs)
            evaluated = self._evaluated({name: Dual.parameter(name, value) for name, value in values.items()}, shape)

            def slopes(formula: Unevaluated) -> Arrays:
                found, is_undefined = evaluated.gradient(formula), np.isnan(evaluated.value(formula))
                return Arrays({key(name): np.where(is_undefined, np.nan, found.get(name, 0)) for name in values}, shape)

            return {name: slopes(formula) for name, formula in self._formulas.items()}

    def __reduce__(self) -> tuple[Callable[..., ModelFunction], tuple[object, ...]]:
        """As with a model, the text travels, and is compiled again where it arrives."""
        options = self._session.options._replace(executor=None)
        return _compiled_again, (self._session.sources, options, self._goals, self._setting)

    def __repr__(self) -> str:
        return f"<a function from {len(self.inputs)} inputs to {', '.join(self.outputs)}>"

    def _values(self, inputs: Inputs) -> tuple[dict[Struct, Floats], tuple[int, ...]]:
        """Flat arrays of one length, and the shape that they stand for."""
        arrays = {}
        for given, value in inputs.items():
            place = Source("<input>", str(given)).whole()
            try:
                name = self._names[_known(given, self._names)]
                arrays[name] = np.asarray(value, float)
            except KeyError:
                hint = did_you_mean(str(given), {name: name for name in self._names})
                hint = hint or "a fact is an input if it is written once, ground, with a number and no body"
                raise Error(f"{given} is neither a parameter nor a ground probabilistic fact", place, hint) from None
            except (TypeError, ValueError):
                raise Error(f"the value of {given} is neither a number nor an array of numbers", place) from None
        try:
            shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
        except ValueError:
            shapes = ", ".join(dict.fromkeys(str(array.shape) for array in arrays.values()))
            raise Error(f"the inputs' shapes do not broadcast together: {shapes}") from None
        if not math.prod(shape):
            raise Error("an array of inputs is empty")
        return {name: np.broadcast_to(array, shape).ravel() for name, array in arrays.items()}, shape

    def _evaluated(self, values: Mapping[Struct, Dual], shape: tuple[int, ...]) -> Evaluated:
        calculator, size = Calculator(values), math.prod(shape)
        for weights, span in self._clauses.items():  # Also those that shared noise has replaced.
            if calculator.varies(*weights):
                checked_weights(calculator, weights, span, size)
        return Evaluated(self._semantics, calculator, size)


def compile_question(session: Session, goals: Sequence[Goal], setting: Setting) -> ModelFunction:
    program = session.program
    if session.reasoner.is_partly_known:
        hint = "give each unknown probability a number, or a parameter with one"
        raise Error("a partly known model cannot be compiled", first_unknown(program.clauses), hint)
    return ModelFunction(session.with_program(_with_facts_as_parameters(program)), goals, setting, False)


def _compiled_again(sources: list[Source], options: Options, goals: Sequence[Goal], setting: Setting) -> ModelFunction:
    session = open_session(sources, options)
    with session.working():
        return compile_question(session, goals, setting)


def _with_facts_as_parameters(program: Program) -> Program:
    """Each ground probabilistic fact becomes a parameter that is named after it, unless that name is taken."""
    facts = [clause for clause in program.clauses if clause.weights and not clause.body and clause.is_ground()]
    uses = Counter([*(head for clause in facts for head in clause.heads), *parameters_of(program)])

    def is_tied(weight: Term) -> bool:
        return any(name.name != LEARNT for name in parameters_in(weight))

    def marked(fact: Clause) -> Clause:
        weights = [
            named(head, weight) if uses[head] == 1 and head.name != NOT and not is_tied(weight) else weight
            for head, weight in zip(fact.heads, fact.weights, strict=True)
        ]
        return fact._replace(weights=tuple(weights))

    replaced = {fact: marked(fact) for fact in facts}
    return program.rewritten([replaced.get(clause, clause) for clause in program.clauses])


def _has_ground_parameters(clause: Clause) -> bool:
    return bool(parameters_in(*clause.weights)) and all(map(is_ground, clause.weights))


def _known(name: object, names: Mapping[str, object]) -> str:
    """Any spelling of a name will do."""
    try:
        return str(name) if str(name) in names else key(arguments.goal(name, "input", len(str(name)) + 1).term)
    except Error:
        raise KeyError(name) from None
