"""Refusing `lost(EGFR)` in a clause of the model, where `lost('EGFR')` was meant. As a variable it means every gene.

A programmer may call a variable anything, so this takes evidence from the rest of the model.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from plpcf.base.errors import Error
from plpcf.syntax.goals import mentions
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Clause, Struct, Var
from plpcf.syntax.unify import instance
from plpcf.transform.program import Program, atom_of
from plpcf.transform.slips.domains import Place, compared_with, places_of
from plpcf.transform.slips.names import without_digits
from plpcf.transform.slips.sorts import Sorts

_SHORTEST = 3  # `X1` is a variable, also in a model with a node 'X1'.


def refuse_unquoted_names(program: Program) -> None:
    sorts = Sorts(program)
    first_with_shape: dict[Struct, Struct] = {}
    for clause in program.intricate:
        counts = {variable: count for variable, count in mentions(*clause.terms).items() if _is_word(variable)}
        for variable, count in counts.items():
            for name, place in _readings(variable, count == 1, program.atoms_in(clause)):
                if place.signature in program.definitions and sorts.has_by_rules(place, name):
                    raise _unquoted(variable, clause, f"write {key(name)}")
        lone = [variable for variable, count in counts.items() if count == 1]
        suspects = [variable for variable in lone if not clause.body or _is_acronym(variable)]
        _refuse_equal_heads(clause, suspects, first_with_shape)


def _is_word(variable: Var) -> bool:
    return len(variable.name) >= _SHORTEST and variable.name[0] != "_"


def _is_acronym(variable: Var) -> bool:
    """`EGFR` and `TP53`, but neither `Source` nor `ID1`."""
    letters = len(without_digits(variable.name))
    return variable.name.isupper() and (letters >= _SHORTEST or len(variable.name) - letters > 1)


def _readings(variable: Var, is_lone: bool, mentioned: list[Struct]) -> Iterator[tuple[Struct, Place]]:
    """Each name that it may stand for, with a place that would then have that name.

    `Source` may well join two goals in a model with a node 'Source', and `Coin` be left unused beside a `coin`.
    """
    quoted, lowered = Struct(variable.name), Struct(variable.name.lower())
    places = places_of(variable, mentioned)
    if is_lone or _is_acronym(variable):
        yield from itertools.product([quoted], places)
    if is_lone and _is_acronym(variable):
        yield from itertools.product([lowered], places)
    for other in compared_with(variable, mentioned) if is_lone else ():  # As a variable, it would compare nothing.
        yield from itertools.product([quoted, lowered], places_of(other, mentioned))


def _refuse_equal_heads(clause: Clause, suspects: list[Var], first_with_shape: dict[Struct, Struct]) -> None:
    """Where nothing is quoted, `lost(EGFR)` and `lost(KRAS)` give each other away: both say the same of everything."""
    for head in map(atom_of, clause.heads):
        if own := [variable for variable in suspects if variable in head.args]:
            other = first_with_shape.setdefault(instance(head, dict.fromkeys(own, Var("_"))), head)
            for variable in own:
                if variable not in other.args:
                    hint = f"{key(head)} and {key(other)} would be the same. Write {key(Struct(variable.name))}"
                    raise _unquoted(variable, clause, hint)


def _unquoted(variable: Var, clause: Clause, hint: str) -> Error:
    message = f"{variable.name} is a variable, and would stand for everything"
    return Error(
        message, clause.span.at(variable.name), f"{hint} for the name; a variable may be called _{variable.name}"
    )
