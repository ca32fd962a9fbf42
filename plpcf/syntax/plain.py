r"""A short cut for plain clauses: Datalog with probabilities, and the questions and declarations that go with it.

    0.3::ill(X) :- meets(X, Y), \+immune(X), X \= Y.        query(P(ill'(ann) | ill(bob), immune'(ann))).

Large generated models have little else, and many small ones nothing else. They are read many times faster here than
by the grammar, which need not even be loaded. This only ever declines a text: every error comes from the grammar.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
from decimal import Decimal

from plpcf.base.errors import Source, Span
from plpcf.syntax.operators import INFIX, PREFIX
from plpcf.syntax.terms import LIST, NOT, Clause, Real, Struct, Term, Var, conjunction, make_list, negation

# Layout, and then perhaps some text up to a full stop.
_CLAUSE = re.compile(r"(?:\s+|%.*|/\*[\s\S]*?\*/)*(?:([^.#]*(?:\.[0-9][^.#]*)*)\.(?![^\s%]))?")
_ATOM = re.compile(r"([a-z]\w*|P(?=\())('*)(?:\((.*)\))?", re.DOTALL)
_VARIABLE = re.compile(r"[A-Z_]\w*|_#[0-9]+")
_NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,3})?")
_ANONYMOUS = re.compile(r"_(?<!\w_)(?!\w)")
_OPERATORS = INFIX.keys() | PREFIX.keys()
_MAX_NESTING = 12  # A deeper term is left to the grammar, which enforces the limit on depth.


class _NotPlain(Exception):
    """The text is left to the grammar."""


class PlainReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._terms = _Terms()
        self._has_anonymous = bool(_ANONYMOUS.search(source.text))

    def read(self, position: int, clauses: list[Clause]) -> int:
        """Add the plain clauses from a position on. Returns where the first other one starts, or else the end."""
        source = self._source
        for found in _CLAUSE.finditer(source.text, position):
            text = found[1]
            if text is None:
                break
            span = Span(source, found.start(1), found.end())
            try:
                clauses.append(self._clause(_with_variables_named(text) if self._has_anonymous else text, span))
            except _NotPlain:
                return span.start
        return found.end()

    def _clause(self, text: str, span: Span) -> Clause:
        terms = self._terms
        left, neck, right = text.partition(":-")
        body = terms.listed(right) if neck else ()
        if not left and neck:
            return Clause((), (), body, span)
        if "::" not in left:
            return Clause((terms.head(left),), (), body, span)
        weights, heads = [], []
        for option in left.split(";"):
            weight, _, head = option.partition("::")
            weights.append(terms[weight])
            heads.append(terms.head(head))
        return Clause(tuple(heads), tuple(weights), body, span)


@functools.lru_cache(maxsize=128)  # The questions of a batch share their parts.
def plain_goal(text: str) -> Term | None:
    """None if the text is no plain goal."""
    if "#" not in text:
        with contextlib.suppress(_NotPlain):
            return conjunction(_Terms().listed(_with_variables_named(text)))
    return None


def _with_variables_named(text: str) -> str:
    """Each `_` gets a name that no user can write, as in the grammar."""
    numbers = itertools.count(1)
    return _ANONYMOUS.sub(lambda _: f"_#{next(numbers)}", text)


def _items(text: str) -> list[str]:
    """The parts between the commas that stand outside all brackets."""
    items, start, end, depth = [], 0, 0, 0
    for piece in text.split(","):
        end += len(piece) + 1
        depth += piece.count("(") + piece.count("[") - piece.count(")") - piece.count("]")
        if not depth:
            items.append(text[start : end - 1])
            start = end
    if depth:
        raise _NotPlain
    return items


class _Terms(dict[str, Term]):
    """The term of each text. Equal terms are built once, which saves memory, and time whenever they are compared."""

    def listed(self, text: str) -> tuple[Term, ...]:
        items = _items(text) if "," in text and ("(" in text or "[" in text) else text.split(",")
        return tuple(map(self.__getitem__, map(str.strip, items)))

    def head(self, text: str) -> Struct:
        head = self[text.strip()]
        atom = head.args[0] if type(head) is Struct and head.name == NOT else head
        if type(head) is not Struct or type(atom) is not Struct or atom.name in (NOT, LIST):
            raise _NotPlain
        return head

    def __missing__(self, text: str) -> Term:
        term = self[text] = self._new(text.strip())
        return term

    def _new(self, text: str) -> Term:
        if len(text) > _MAX_NESTING and text.count("(") + text.count("[") + text.count(NOT) > _MAX_NESTING:
            raise _NotPlain
        if text.startswith(NOT):
            return negation(self[text[len(NOT) :]])
        if "=" in text and (equation := self._equation(text)):
            return equation
        if found := _ATOM.fullmatch(text):
            name, primes, inside = found.groups()
            if name in _OPERATORS:
                raise _NotPlain
            if inside is None:
                return Struct(name, (), len(primes))
            return Struct(name, self._formula(inside) if name == "P" else self.listed(inside), len(primes))
        if found := _NUMBER.fullmatch(text):
            return Real(Decimal(text)) if found.lastindex else int(text)
        if _VARIABLE.fullmatch(text):
            return Var(text)
        if text.startswith("[") and text.endswith("]"):
            return make_list(self.listed(text[1:-1]) if text != "[]" else ())
        numerator, _, denominator = text.partition("/")
        if _NUMBER.fullmatch(numerator) and _NUMBER.fullmatch(denominator):
            return Struct("/", (self[numerator], self[denominator]))
        raise _NotPlain

    def _equation(self, text: str) -> Struct | None:
        """None if the sign belongs to an argument."""
        left, _, right = text.partition("=")
        if left.count("(") != left.count(")") or left.count("[") != left.count("]"):
            return None
        if "=" in right or NOT in right:
            raise _NotPlain
        return Struct("\\=" if left.endswith("\\") else "=", (self[left.removesuffix("\\")], self[right]))

    def _formula(self, text: str) -> tuple[Term, ...]:
        """The bar binds more tightly than the commas around it."""
        asked, _, given = text.partition("|")
        *before, left = self.listed(asked)
        right, *after = self.listed(given)
        return (*before, Struct("|", (left, right)), *after)
