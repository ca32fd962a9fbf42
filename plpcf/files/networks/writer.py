"""A checked network as the text of a model, under one of three assumptions about its noise."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from decimal import Context
from fractions import Fraction

from plpcf.base.progress import check_time
from plpcf.files.networks.names import Names, value_text
from plpcf.files.networks.network import Row, Setting, Variable
from plpcf.syntax import tokens
from plpcf.syntax.printer import show_name

ASSUMPTIONS = {
    "independent": ["each row of a table makes a random choice of its own."],
    "monotone": [
        "all the rows of a table share one threshold, uniform between 0 and 1.",
        "A variable takes the first of its values at which the row's running sum passes the threshold.",
        "For a variable x, x_band says between which two sums it lies, and x_below(T) that it is below T.",
    ],
    "unknown": [
        "each variable is an unknown function of its parents and of noise of its own.",
        "The tables only constrain these functions, so answers are bounds.",
    ],
}


def model_text(variables: list[Variable], noise: str, origin: str) -> str:
    names = Names([variable.name for variable in variables])
    first, *more = ASSUMPTIONS[noise]
    header = [f"Imported from {origin!r} with --noise {noise}.", f"Assumed beyond the tables: {first}", *more]
    sections = ["\n".join(f"% {line}" for line in header)]
    sections += ["\n".join(_Section(variable, names).lines(noise)) for variable in variables]
    return "\n\n".join(sections) + "\n"


class _Section:
    """The lines of one variable."""

    def __init__(self, variable: Variable, names: Names) -> None:
        self._variable, self._names = variable, names
        self._predicate = names.predicates[variable.name]
        self._parents = [names.predicates[parent] for parent in variable.parents]
        self._atoms = [_atom(self._predicate, value_text(state)) for state in variable.states]

    def lines(self, noise: str) -> Iterator[str]:
        variable, name = self._variable, show_name(self._predicate)
        if self._predicate != variable.name:
            yield f"% The network calls this {show_name(variable.name)}, which already has a meaning in a model."
        yield _declaration(self._predicate, variable.states)
        # With one row, or no chance in any row, the three assumptions come to the same.
        is_settled = len(variable.rows) == 1 or all(1 in row.chances for row in variable.rows.values())
        if noise == "independent" or is_settled:
            yield from self._disjunctions()
        elif noise == "monotone":
            yield from self._thresholds()
        else:
            yield f":- mechanism({name}, [{', '.join(map(show_name, self._parents))}])."
            yield from self._constraints()

    def _disjunctions(self) -> Iterator[str]:
        for setting, row in self._variable.rows.items():
            pairs = [(atom, chance) for atom, chance in zip(self._atoms, row.chances, strict=True) if chance]
            heads = [atom if chance == 1 else f"{_number(chance)}::{atom}" for atom, chance in pairs]
            yield from _remark(row)
            yield _clause("; ".join(heads), self._conditions(setting))

    def _thresholds(self) -> Iterator[str]:
        rows = self._variable.rows
        band, under = (self._names.fresh(f"{self._predicate}_{suffix}") for suffix in ("band", "below"))
        sums = {setting: [Fraction(0), *itertools.accumulate(row.chances)] for setting, row in rows.items()}
        levels = sorted({level for levels in sums.values() for level in levels})
        widths = {str(at): upper - lower for at, (lower, upper) in enumerate(itertools.pairwise(levels), 1)}
        below = {level: _atom(under, _number(level)) for level in levels[1:-1]}
        yield _declaration(band, widths)
        yield _clause("; ".join(f"{_number(width)}::{_atom(band, at)}" for at, width in widths.items()), [])
        narrower: list[str] = []
        for at, atom in zip(widths, below.values(), strict=False):
            yield _clause(atom, ["; ".join([*narrower, _atom(band, at)])])
            narrower = [atom]
        for setting, row in rows.items():
            yield from _remark(row)
            for atom, (lower, upper) in zip(self._atoms, itertools.pairwise(sums[setting]), strict=True):
                if lower < upper:
                    limits = [sign + below[level] for sign, level in (("\\+", lower), ("", upper)) if level in below]
                    yield _clause(atom, [*self._conditions(setting), *limits])

    def _constraints(self) -> Iterator[str]:
        for setting, row in self._variable.rows.items():
            given = ", ".join(self._conditions(setting))
            yield from _remark(row)
            for atom, chance in zip(self._atoms[:-1], row.chances, strict=False):  # The last one follows.
                yield f":- assume(prob({atom} | {given}) = {_number(chance)})."

    def _conditions(self, setting: Setting) -> list[str]:
        check_time()
        return [_atom(parent, value_text(state)) for parent, state in zip(self._parents, setting, strict=True)]


def _atom(predicate: str, argument: str) -> str:
    name = show_name(predicate)
    return f"{name if tokens.is_plain(name) else tokens.quote(predicate)}({argument})"


def _declaration(predicate: str, states: Iterable[str]) -> str:
    return f":- values({show_name(predicate)}, [{', '.join(map(value_text, states))}])."


def _clause(head: str, body: list[str]) -> str:
    return f"{head} :- {', '.join(body)}." if body else f"{head}."


def _remark(row: Row) -> list[str]:
    return [] if row.written_sum == 1 else [f"% The next row summed to {_number(row.written_sum)}, and is rescaled."]


def _number(value: Fraction) -> str:
    """Exactly: as a decimal if one ends, and otherwise as a ratio."""
    numerator, denominator = value.as_integer_ratio()
    places = denominator.bit_length()
    if pow(10, places, denominator):
        return f"{numerator}/{denominator}"
    quotient = Context(prec=places + 2).divide(numerator, denominator)
    return f"{quotient:f}" if quotient.adjusted() > -10 else f"{quotient:e}"
