"""Prolog's standard order of terms: variables, numbers, strings, atoms, and then compound terms."""

from __future__ import annotations

from plpcf.syntax.terms import CHAINS, Real, String, Struct, Term, Var

Rank = list[tuple[object, ...]]


def rank(term: Term) -> Rank:
    """A key to sort by. It lists the subterms in prefix order, so that a long list needs no recursion."""
    ranks: Rank = []
    pending: list[Term | Rank] = [term]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            ranks += part
        elif type(part) is not Struct:
            ranks.append(_rank_of_constant(part))
        elif part.name in CHAINS and len(part.args) > 2:
            link: Rank = [(3, 2, part.name, part.world)]
            pending.append(part.args[-1])
            for item in reversed(part.args[:-1]):
                pending += item, link
        else:
            ranks.append((3, len(part.args), part.name, part.world))
            pending += reversed(part.args)
    return ranks


def _rank_of_constant(term: Term) -> tuple[object, ...]:
    if type(term) is Var:
        return 0, term.name
    if type(term) is String:
        return 2, term.text
    return (1, term.value, 0) if type(term) is Real else (1, term, 1)  # 1.0 comes just before 1.
