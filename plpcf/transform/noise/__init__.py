"""Tables whose rows share their noise, as `:- noise(Variable, Kind)` declares.

Each row is split into its body and its pick. How the picks are made depends on the rows that a question meets, and is
written by monotone.py and gumbel.py.

0.8::pass :- coached.           pass_row(1, []) :- coached.
                                pass :- pass_row(1, []), pass_pick(1, true).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from plpcf.base.errors import Error, Span, did_you_mean
from plpcf.syntax.arithmetic import rational
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    LIST,
    NOT,
    TRUE,
    Clause,
    Signature,
    Struct,
    Term,
    Var,
    is_ground,
    is_primed,
    make_list,
    variables,
)
from plpcf.syntax.unify import Bindings, match, overlap, substitute, subsumes
from plpcf.transform.annotations import RACE, RESPONSE, applied, named, parameters_in, total
from plpcf.transform.parameters import parameters_of
from plpcf.transform.program import Program, atom_of
from plpcf.transform.values import name_of, valued
from plpcf.transform.worlds.choices import choice_variables

KINDS = ("independent", "monotone", "gumbel")
NO_VALUE = Struct("$none")
_ANY_VALUE = Var("_#value")
_PARTS = ("row", "pick", "band", "below", "moved", "move", "seen")


class Noise(NamedTuple):
    """One declaration."""

    pattern: Struct
    kind: str
    is_boolean: bool
    span: Span

    def atom(self, variable: Struct, value: Term) -> Struct:
        return variable if self.is_boolean else valued(variable, value)

    def variable_of(self, atom: Struct) -> Struct:
        return atom if self.is_boolean else name_of(atom)


class WrittenRow(NamedTuple):
    """One clause of a table."""

    noise: Noise
    clause: Clause
    variable: Struct
    values: tuple[Term, ...]  # One for each head.
    label: Term  # The row's number, with any variables from which its values or its probabilities come.


class GroundRow(NamedTuple):
    label: Term
    chances: dict[Term, Term]  # The annotation of each value. It is empty if the row is certain.
    span: Span

    def outcomes(self) -> dict[Term, Term]:
        """The chances, and that of no value at all. An outcome is left out if it can never happen."""
        outcomes = self.chances | {NO_VALUE: applied("max", 0, applied("-", 1, total(self.chances.values())))}
        return {value: chance for value, chance in outcomes.items() if parameters_in(chance) or rational(chance)}


def has_two_values(rows: Iterable[GroundRow]) -> bool:
    """Or fewer. Then monotone and Gumbel-max noise are the same."""
    return len({value for row in rows for value in row.outcomes()}) <= 2


class NoiseTables:
    """The tables of a program whose noise is not independent."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._suffixes = {part: program.fresh(f"_{part}") for part in _PARTS}
        self._declared: dict[Signature, list[Noise]] = defaultdict(list)  # By the predicate of their atoms.
        for declaration in _declarations(program):
            self._declare(declaration)
        self.rows: list[WrittenRow] = []
        self._rows_at: dict[int, WrittenRow] = {}  # By the position of the clause.
        self._orders: dict[Noise, dict[Term, None]] = defaultdict(dict)
        self._unknown = {name for name, parameter in parameters_of(program).items() if parameter.interval}
        for position, clause in enumerate(program.clauses):
            if noise := self._noise_of_clause(clause):
                self._rows_at[position] = row = self._row(noise, clause)
                self.rows.append(row)
                self._orders[noise].update(dict.fromkeys(filter(is_ground, row.values)))

    def helper(self, part: str, variable: Struct, *more: Term) -> Struct:
        """A generated atom about a variable."""
        return Struct(variable.name + self._suffixes[part], (*variable.args, *more))

    def noise_of(self, variable: Struct) -> Noise:
        arities = (len(variable.args), len(variable.args) + 1)
        candidates = (noise for arity in arities for noise in self._declared.get((variable.name, arity), ()))
        return next(noise for noise in candidates if subsumes(noise.pattern, variable))

    def order(self, variable: Struct) -> list[Term]:
        """The values that are declared, and then the others as they are first written."""
        return list(dict.fromkeys([*self._program.values.get(variable, ()), *self._orders[self.noise_of(variable)]]))

    def ground_row(self, variable: Struct, label: Term) -> GroundRow:
        position = label.args[0] if type(label) is Struct else label
        assert type(position) is int
        row = self.rows[position - 1]
        bindings: Bindings = {}
        match(Struct("row", (row.variable, row.label)), Struct("row", (variable, label)), bindings)
        if not is_ground(label):
            raise Error(f"this row of {key(variable)} leaves its value or its probability unbound", row.clause.span)
        parts = defaultdict(list)
        for value, weight in zip(row.values, row.clause.weights, strict=False):
            parts[substitute(value, bindings)].append(substitute(weight, bindings))
        return GroundRow(label, {value: total(weights) for value, weights in parts.items()}, row.clause.span)

    def probe(self) -> Program:
        """The program with independent picks, each marked with its variable. Grounding it shows which rows matter."""
        picks = [
            self.pick(row.variable, row.label, zip(row.values, row.clause.weights, strict=True), row.clause.span, True)
            for row in self.rows
            if row.clause.weights
        ]
        return self.with_picks({row.noise for row in self.rows}, picks)

    def pick(
        self, variable: Struct, label: Term, chances: Iterable[tuple[Term, Term]], span: Span, is_marked: bool = False
    ) -> Clause:
        """The choice that a row makes by itself."""
        heads, weights = [], []
        for value, weight in chances:
            heads.append(self.helper("pick", variable, label, value))
            weights.append(named(Struct(RACE, (variable, value)), weight) if is_marked else weight)
        return Clause(tuple(heads), tuple(weights), (), span)

    def with_picks(self, split: Collection[Noise], picks: list[Clause]) -> Program:
        """The program with the rows of some declarations split, and clauses that define their picks."""
        clauses: list[Clause] = []
        for position, clause in enumerate(self._program.clauses):
            row = self._rows_at.get(position)
            clauses += self._split(row) if row and row.noise in split else [clause]
        names = [self.helper(part, noise.pattern).name for noise in split for part in _PARTS]
        return self._program.rewritten(clauses + picks, names)

    def _split(self, row: WrittenRow) -> Iterator[Clause]:
        heads, weights, body, span = row.clause
        bound = variables(row.variable, row.label)
        others = [variable for variable in choice_variables(row.clause) if variable not in bound] if weights else []
        holds = self.helper("row", row.variable, row.label, make_list(others))
        yield Clause.rule(holds, body, span)
        for head, value in dict(zip(heads, row.values, strict=True)).items():
            picked = [self.helper("pick", row.variable, row.label, value)] if weights else []
            yield Clause.rule(head, (holds, *picked), span)

    def _declare(self, noise: Noise) -> None:
        others = self._declared[noise.atom(noise.pattern, TRUE).signature]
        for other in others:
            if overlap(other.atom(other.pattern, _ANY_VALUE), noise.atom(noise.pattern, _ANY_VALUE)):
                raise Error(f"the noise of {key(noise.pattern)} is declared twice", noise.span, f"see {other.span}")
        others.append(noise)

    def _noise_of_clause(self, clause: Clause) -> Noise | None:
        for atom in map(atom_of, clause.heads):
            for noise in self._declared.get(atom.signature, ()):
                if noise.kind != "independent" and overlap(noise.pattern, noise.variable_of(atom)):
                    return noise
        return None

    def _row(self, noise: Noise, clause: Clause) -> WrittenRow:
        variable = noise.variable_of(atom_of(clause.heads[0]))
        if fault := self._fault(noise, clause, variable):
            hint = f"the noise is declared at {noise.span}"
            raise Error(f"this is no row for the noise of {key(noise.pattern)}: {fault}", clause.span, hint)
        values = tuple(TRUE if noise.is_boolean else head.args[-1] for head in clause.heads)
        computed = [each for each in variables(*values, *clause.weights) if each not in variables(variable)]
        number = len(self.rows) + 1
        return WrittenRow(noise, clause, variable, values, Struct("row", (number, *computed)) if computed else number)

    def _fault(self, noise: Noise, clause: Clause, variable: Struct) -> str:
        if any(head.name == NOT for head in clause.heads):
            return "it has a negated head"
        signature = clause.heads[0].signature
        if any(head.signature != signature or noise.variable_of(head) != variable for head in clause.heads):
            return "its heads are not all values of one variable"
        if not subsumes(noise.pattern, variable):
            return f"it defines {key(variable)}, of which the declaration covers only a part"
        is_unknown = any(type(weight) is Struct and weight.name in (RESPONSE, LIST) for weight in clause.weights)
        if is_unknown or self._unknown.intersection(parameters_in(*clause.weights)):
            return "its probabilities are unknown"
        return ""


def _declarations(program: Program) -> Iterator[Noise]:
    for term, span in program.declarations["noise"]:
        assert type(term) is Struct
        pattern, kind = term.args
        if key(kind) not in KINDS:
            hint = did_you_mean(key(kind), {name: name for name in KINDS}) or f"the kinds are {', '.join(KINDS)}"
            raise Error(f"{key(kind)} is no kind of noise", span.at(key(kind)), hint)
        if type(pattern) is not Struct or is_primed(pattern) or pattern.name in (LIST, "/"):
            raise Error("noise needs the name of one variable, with no prime", span, "write :- noise(pass, monotone).")
        yield Noise(pattern, key(kind), _is_boolean(pattern, program, span), span)


def _is_boolean(pattern: Struct, program: Program, span: Span) -> bool:
    with_value = valued(pattern, _ANY_VALUE)
    is_atom, is_name = _is_defined(pattern, program), _is_defined(with_value, program)
    if is_atom and is_name and not any(subsumes(pattern, name) for name in program.values):
        raise Error(f"{key(pattern)} is both an atom and a variable with values", span, "rename one of them")
    if not is_atom and not is_name:
        if pattern.signature in program.definitions or with_value.signature in program.definitions:
            raise Error(f"no clause defines {key(pattern)}", span)
        _refuse_too_few_arguments(pattern, program, span)
        raise program.unknown(pattern.signature, span)
    if not is_name and pattern.args:
        _refuse_value_as_variable(pattern, program, span)
    return not is_name


def _is_defined(atom: Struct, program: Program) -> bool:
    return any(overlap(atom, head) for head in program.heads_of(atom.signature))


def _refuse_too_few_arguments(pattern: Struct, program: Program, span: Span) -> None:
    def written(count: int) -> str:
        return f"{key(Struct(pattern.name))}({', '.join('_' for _ in range(count))})"

    for name, arity in program.definitions:
        if name == pattern.name and arity > len(pattern.args):
            hint = f"write {written(arity - 1)} if its last argument is the value, or else {written(arity)}"
            raise Error(f"{key(pattern)} has too few arguments to be a variable of {name}/{arity}", span, hint)


def _refuse_value_as_variable(pattern: Struct, program: Program, span: Span) -> None:
    """`sky(_)` would make a Boolean variable of each value of `sky`."""
    for clause in program.definitions[pattern.signature]:
        alike = [head for head in clause.heads if head.signature == pattern.signature and overlap(pattern, head)]
        if alike and len(clause.heads) > 1 and len({head.args[:-1] for head in clause.heads}) == 1:
            raise Error(f"{key(pattern)} includes the value", span, f"name the variable alone: {key(name_of(pattern))}")
