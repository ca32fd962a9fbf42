"""The builtins that depend on neither chance nor the program, with Prolog's meaning. Both grounders call these.

A test binds nothing. A relation gives its solutions in Prolog's order, each as a tuple that the caller unifies with
the arguments. So a relation need not check an argument that it only computes.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator

from plpcf.base.errors import Error, LimitError
from plpcf.syntax import tokens
from plpcf.syntax.arithmetic import COMPARISONS, evaluate
from plpcf.syntax.numbers import Number, as_term
from plpcf.syntax.order import Rank, rank
from plpcf.syntax.printer import key
from plpcf.syntax.terms import (
    CHAINS,
    LIST,
    NIL,
    Real,
    Signature,
    String,
    Struct,
    Term,
    Var,
    chain,
    is_ground,
    links,
    list_items,
    make_list,
    matches,
    variables,
)
from plpcf.syntax.unify import substitute, subsumes, unify

Solution = tuple[Term, ...]
Test = Callable[..., bool]
Relation = Callable[..., Iterable[Solution]]

REFUSE = "$refuse"  # '$refuse'(Message, Hint) stands for what we cannot run, and is an error only if it is reached.
_MAX_NEW_VARIABLES = 10**6
_new_variables = (Var(f"_#new{number}") for number in itertools.count())


def refusal(message: str, hint: str = "") -> Struct:
    return Struct(REFUSE, (String(message), String(hint)))


def _refuse(message: String, hint: String) -> bool:
    raise Error(message.text, None, hint.text)


def _misuse(builtin: str, needed: str, found: Term) -> Error:
    if type(found) is Var:
        return Error(f"{builtin} needs {needed}, but has an unbound variable", None, "bind it earlier in the body")
    return Error(f"{builtin} needs {needed}, not {key(found)[:80]}")


def _integer(builtin: str, term: Term) -> int:
    if type(term) is not int:
        raise _misuse(builtin, "an integer", term)
    return term


def _natural(builtin: str, term: Term) -> int:
    if type(term) is not int or term < 0:
        raise _misuse(builtin, "an integer that is not negative", term)
    return term


def _items(builtin: str, term: Term) -> tuple[Term, ...]:
    items = list_items(term)
    if items is None:
        raise _misuse(builtin, "a list", term)
    return items


def _text(builtin: str, term: Term) -> str:
    if type(term) is String:
        return term.text
    if not _is_atomic(term):
        raise _misuse(builtin, "a name, a string or a number", term)
    return term.name if type(term) is Struct else key(term)


def _unbound(count: int) -> list[Term]:
    if count > _MAX_NEW_VARIABLES:
        raise LimitError(f"a new term would have more than the limit of {_MAX_NEW_VARIABLES} variables")
    return [next(_new_variables) for _ in range(count)]


def _is_atom(term: Term) -> bool:
    return type(term) is Struct and not term.args


def _is_compound(term: Term) -> bool:
    return type(term) is Struct and bool(term.args)


def _is_atomic(term: Term) -> bool:
    return type(term) is not Var and not _is_compound(term)


def _copy(term: Term) -> Term:
    old = variables(term)
    return substitute(term, dict(zip(old, _unbound(len(old)), strict=True)))


def _is_variant(left: Term, right: Term) -> bool:
    return subsumes(_copy(left), right) and subsumes(_copy(right), left)


def _subsumes_term(general: Term, specific: Term) -> bool:
    """The variables of `specific` must stay as they are, also where `general` shares them."""
    own = make_list(variables(specific))
    return subsumes(Struct("-", (general, own)), Struct("-", (specific, own)))


def _between(low: Term, high: Term, value: Term) -> Iterable[Solution]:
    first = _integer("between/3", low)
    last = None if high in (Struct("inf"), Struct("infinite")) else _integer("between/3", high)
    if type(value) is not Var:
        number = _integer("between/3", value)
        return [(low, high, value)] if first <= number and (last is None or number <= last) else []
    numbers = itertools.count(first) if last is None else range(first, last + 1)
    return ((low, high, number) for number in numbers)


def _succ(before: Term, after: Term) -> list[Solution]:
    if type(before) is not Var:
        return [(before, _natural("succ/2", before) + 1)]
    number = _natural("succ/2", after)
    return [(number - 1, after)] if number else []


def _plus(left: Term, right: Term, total: Term) -> list[Solution]:
    if type(left) is Var:
        return [(_integer("plus/3", total) - _integer("plus/3", right), right, total)]
    if type(right) is Var:
        return [(left, _integer("plus/3", total) - _integer("plus/3", left), total)]
    return [(left, right, _integer("plus/3", left) + _integer("plus/3", right))]


def _length(listed: Term, length: Term) -> list[Solution]:
    *items, tail = links(LIST, listed)
    if tail == NIL:
        return [(listed, len(items))]
    if type(tail) is not Var:
        raise _misuse("length/2", "a list", listed)
    missing = _integer("length/2", length) - len(items)
    return [(make_list(items + _unbound(missing)), length)] if missing >= 0 else []


def _parts(term: Term) -> tuple[Term, tuple[Term, ...]]:
    """The name and the arguments of a term, as Prolog sees them: a list is a first item and a tail."""
    if type(term) is not Struct or not term.args:
        return term, ()
    name = Struct("." if term.name == LIST else term.name, (), term.world)
    if term.name in CHAINS and len(term.args) > 2:
        return name, (term.args[0], Struct(term.name, term.args[1:]))
    return name, term.args


def _built(builtin: str, name: Term, args: Iterable[Term]) -> Term:
    args = tuple(args)
    if not args and _is_atomic(name):
        return name
    if type(name) is not Struct or name.args:
        raise _misuse(builtin, "a name", name)
    functor = LIST if name.name == "." and len(args) == 2 else name.name
    return chain(functor, args) if functor in CHAINS and len(args) == 2 else Struct(functor, args, name.world)


def _functor(term: Term, name: Term, arity: Term) -> list[Solution]:
    if type(term) is Var:
        return [(_built("functor/3", name, _unbound(_natural("functor/3", arity))), name, arity)]
    found, args = _parts(term)
    return [(term, found, len(args))]


def _arg(position: Term, term: Term, _: Term) -> list[Solution]:
    if type(term) is Var:
        raise _misuse("arg/3", "a compound term", term)
    numbered = enumerate(_parts(term)[1], 1)
    wanted = None if type(position) is Var else _integer("arg/3", position)
    return [(number, term, argument) for number, argument in numbered if wanted in (None, number)]


def _univ(term: Term, listed: Term) -> list[Solution]:
    if type(term) is not Var:
        name, args = _parts(term)
        return [(term, make_list((name, *args)))]
    items = _items("=../2", listed)
    if not items:
        raise _misuse("=../2", "a list that starts with a name", listed)
    return [(_built("=../2", items[0], items[1:]), listed)]


def _compare(_: Term, left: Term, right: Term) -> list[Solution]:
    first, second = rank(left), rank(right)
    return [(Struct("<" if first < second else ">" if first > second else "="), left, right)]


def _sort(listed: Term, _: Term) -> list[Solution]:
    return [(listed, make_list(sorted(set(_items("sort/2", listed)), key=rank)))]


def _msort(listed: Term, _: Term) -> list[Solution]:
    return [(listed, make_list(sorted(_items("msort/2", listed), key=rank)))]


def _keysort(listed: Term, _: Term) -> list[Solution]:
    def rank_of_key(pair: Term) -> Rank:
        if not matches(pair, "-", 2):
            raise _misuse("keysort/2", "pairs Key-Value", pair)
        return rank(pair.args[0])

    return [(listed, make_list(sorted(_items("keysort/2", listed), key=rank_of_key)))]


def _atom_number(atom: Term, number: Term) -> list[Solution]:
    if type(atom) is Var:
        if not isinstance(number, int | Real):
            raise _misuse("atom_number/2", "a name or a number", number)
        return [(Struct(key(number)), number)]
    found = tokens.signed_number(_text("atom_number/2", atom))
    return [] if found is None else [(atom, found)]


def _atom_chars(atom: Term, letters: Term) -> list[Solution]:
    if type(atom) is not Var:
        return [(atom, make_list(map(Struct, _text("atom_chars/2", atom))))]
    return [(Struct("".join(_text("atom_chars/2", letter) for letter in _items("atom_chars/2", letters))), letters)]


def _atom_concat(left: Term, right: Term, whole: Term) -> Iterator[Solution]:
    if type(left) is not Var and type(right) is not Var:
        joined = _text("atom_concat/3", left) + _text("atom_concat/3", right)
        yield left, right, _spelt(joined, whole)
        return
    text = _text("atom_concat/3", whole)
    for cut in range(len(text) + 1):
        yield _spelt(text[:cut], left), _spelt(text[cut:], right), whole


def _spelt(text: str, given: Term) -> Term:
    """The atom of that text, or `given` if that is a number or a string with the same spelling."""
    return given if _is_atomic(given) and _text("atom_concat/3", given) == text else Struct(text)


def _atomic_list_concat(listed: Term, separator: Term, whole: Term) -> list[Solution]:
    builtin = "atomic_list_concat"
    between = _text(builtin, separator)
    if between and not is_ground(listed):
        return [(make_list(map(Struct, _text(builtin, whole).split(between))), separator, whole)]
    return [(listed, separator, Struct(between.join(_text(builtin, item) for item in _items(builtin, listed))))]


def _comparing_numbers(holds: Callable[[Number, Number], bool]) -> Test:
    return lambda left, right: holds(evaluate(left), evaluate(right))


def _comparing_terms(holds: Callable[[Rank, Rank], bool]) -> Test:
    return lambda left, right: holds(rank(left), rank(right))


_ORDERS = {"@<": operator.lt, "@>": operator.gt, "@=<": operator.le, "@>=": operator.ge}

TESTS: dict[Signature, Test] = {
    **{(name, 2): _comparing_numbers(holds) for name, holds in COMPARISONS.items()},
    **{(name, 2): _comparing_terms(holds) for name, holds in _ORDERS.items()},
    ("\\=", 2): lambda left, right: unify(left, right) is None,
    ("==", 2): operator.eq,
    ("\\==", 2): operator.ne,
    ("=@=", 2): _is_variant,
    ("\\=@=", 2): lambda left, right: not _is_variant(left, right),
    ("subsumes_term", 2): _subsumes_term,
    ("subsumes_chk", 2): _subsumes_term,
    ("var", 1): lambda term: type(term) is Var,
    ("nonvar", 1): lambda term: type(term) is not Var,
    ("ground", 1): is_ground,
    ("atom", 1): _is_atom,
    ("atomic", 1): _is_atomic,
    ("compound", 1): _is_compound,
    ("callable", 1): lambda term: type(term) is Struct,
    ("integer", 1): lambda term: type(term) is int,
    ("rational", 1): lambda term: type(term) is int,
    ("float", 1): lambda term: type(term) is Real,
    ("number", 1): lambda term: isinstance(term, int | Real),
    ("string", 1): lambda term: type(term) is String,
    ("is_list", 1): lambda term: links(LIST, term)[-1] == NIL,
    (REFUSE, 2): _refuse,
}

RELATIONS: dict[Signature, Relation] = {
    ("=", 2): lambda left, right: [(right, right)],
    ("is", 2): lambda _, expression: [(as_term(evaluate(expression)), expression)],
    ("between", 3): _between,
    ("succ", 2): _succ,
    ("plus", 3): _plus,
    ("length", 2): _length,
    ("functor", 3): _functor,
    ("arg", 3): _arg,
    ("=..", 2): _univ,
    ("copy_term", 2): lambda term, _: [(term, _copy(term))],
    ("compare", 3): _compare,
    ("sort", 2): _sort,
    ("msort", 2): _msort,
    ("keysort", 2): _keysort,
    ("atom_number", 2): _atom_number,
    ("atom_length", 2): lambda atom, _: [(atom, len(_text("atom_length/2", atom)))],
    ("atom_chars", 2): _atom_chars,
    ("atom_concat", 3): _atom_concat,
    ("atomic_list_concat", 3): _atomic_list_concat,
    ("atomic_list_concat", 2): lambda listed, whole: [(listed, _atomic_list_concat(listed, Struct(""), whole)[0][2])],
}

# ProbLog lacks these, so its programs may have predicates of the same names. A model's own clauses then come first.
REDEFINABLE = frozenset(
    [("=@=", 2), ("\\=@=", 2), ("string", 1), ("copy_term", 2), ("msort", 2), ("keysort", 2), ("atom_length", 2)]
    + [("atom_chars", 2), ("atom_concat", 3), ("atomic_list_concat", 2), ("atomic_list_concat", 3)]
)

# For each relation, the sets of argument positions which, once ground, make every solution ground.
NEEDS: dict[Signature, tuple[tuple[int, ...], ...]] = {
    **{(name, 2): ((0,), (1,)) for name in ("=", "succ", "=..", "atom_number", "atom_chars")},
    **{(name, 2): ((0,),) for name in ("length", "copy_term", "sort", "msort", "keysort", "atom_length")},
    ("is", 2): ((1,),),
    ("between", 3): ((0, 1),),
    ("plus", 3): ((0, 1), (0, 2), (1, 2)),
    ("functor", 3): ((0,),),
    ("arg", 3): ((1,),),
    ("compare", 3): ((1, 2),),
    ("atom_concat", 3): ((0, 1), (2,)),
    ("atomic_list_concat", 2): ((0,),),
    ("atomic_list_concat", 3): ((0, 1), (1, 2)),
}

# The builtins that have at most one solution.
DETERMINISTIC = frozenset(TESTS.keys() | RELATIONS.keys()) - {("between", 3), ("arg", 3), ("atom_concat", 3)}
