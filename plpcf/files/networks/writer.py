"""A checked network as the text of a model, under one of four assumptions about its noise."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction

from plpcf.base.progress import check_time
from plpcf.files.networks.names import PredicateNames, value_text
from plpcf.files.networks.network import Chances, NetworkVariable, Setting
from plpcf.syntax import tokens
from plpcf.syntax.printer import key, show_name
from plpcf.transform.annotations import number

ASSUMPTIONS = {
    "independent": ["each row of a table makes a random choice of its own."],
    "monotone": [
        "all the rows of a table share one threshold, uniform between 0 and 1.",
        "A variable takes the first of its values at which the row's running sum passes the threshold.",
    ],
    "gumbel": [
        "all the rows of a table share one Gumbel draw for each value.",
        "A variable takes the value for which that draw, plus the logarithm of the row's chance, is largest.",
    ],
    "unknown": [
        "each variable is an unknown function of its parents and of noise of its own.",
        "The tables only constrain these functions, so answers are bounds.",
    ],
}


def model_text(variables: list[NetworkVariable], noise: str, origin: str) -> str:
    names = PredicateNames([variable.name for variable in variables])
    first, *more = ASSUMPTIONS[noise]
    header = [f"Imported from {origin!r} with --noise {noise}.", f"Assumed beyond the tables: {first}", *more]
    sections = ["\n".join(f"% {line}" for line in header)]
    sections += ["\n".join(_Section(variable, names).lines(noise)) for variable in variables]
    return "\n\n".join(sections) + "\n"


class _Section:
    """The lines of one variable."""

    def __init__(self, variable: NetworkVariable, names: PredicateNames) -> None:
        self._variable, self._names = variable, names
        self._predicate = names.predicates[variable.name]
        self._parents = [names.predicates[parent] for parent in variable.parents]
        self._atoms = [_atom(self._predicate, value_text(state)) for state in variable.states]

    def lines(self, noise: str) -> Iterator[str]:
        variable, name = self._variable, show_name(self._predicate)
        if self._predicate != variable.name:
            yield f"% The network calls this {show_name(variable.name)}, which already has a meaning in a model."
        yield _declaration(self._predicate, variable.states)
        # With one row, or no chance in any row, the assumptions all come to the same.
        is_settled = len(variable.rows) == 1 or all(1 in row.chances for row in variable.rows.values())
        if noise != "unknown":
            yield f":- noise({name}, {noise})."
            yield from self._disjunctions()
        elif is_settled:
            yield from self._disjunctions()
        else:
            yield f":- mechanism({name}, [{', '.join(map(show_name, self._parents))}])."
            yield from self._constraints()

    def _disjunctions(self) -> Iterator[str]:
        for setting, row in self._variable.rows.items():
            pairs = [(atom, chance) for atom, chance in zip(self._atoms, row.chances, strict=True) if chance]
            heads = [atom if chance == 1 else f"{_number(chance)}::{atom}" for atom, chance in pairs]
            yield from _remark(row)
            yield _clause("; ".join(heads), self._conditions(setting))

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


def _remark(row: Chances) -> list[str]:
    return [] if row.written_sum == 1 else [f"% The next row summed to {_number(row.written_sum)}, and is rescaled."]


def _number(value: Fraction) -> str:
    return key(number(value))
