"""A plain Prolog interpreter with the cut, and random programs for it. It shares only the parser with plpcf."""

import contextlib
import itertools
from collections import Counter
from fractions import Fraction

from plpcf.base.errors import Source
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.terms import Struct, Var, conjunction

COINS = ["c(1)", "c(2)", "c(3)", "k"]
_NESTED_CUTS = [
    "({}, !, {} ; {})",
    "({} ; {}, ! ; {})",
    "({} -> {}, ! ; {})",
    "({} -> {} ; ({}, ! ; {}))",
    "{}, !, ({}, ! ; {})",
    "\\+(({}, !, {}))",
    "(({}, !, {}) -> {} ; {})",
]
_fresh = itertools.count()


class Cut(Exception):
    """Raised on backtracking into a cut, and caught by the call whose clause holds it."""


def walk(term, bindings):
    while type(term) is Var and term in bindings:
        term = bindings[term]
    return term


def unify(lefts, rights, bindings):
    """Arguments are variables and integers."""
    for left, right in zip(lefts, rights, strict=True):
        left, right = walk(left, bindings), walk(right, bindings)
        if left != right:
            if type(left) is not Var and type(right) is not Var:
                return
            bindings = bindings | ({left: right} if type(left) is Var else {right: left})
    yield bindings


def renamed(term, suffix):
    if type(term) is Struct:
        return Struct(term.name, tuple(renamed(argument, suffix) for argument in term.args))
    return Var(f"{term.name}.{suffix}") if type(term) is Var else term


def solve(goal, bindings, clauses):
    name, args, _ = goal

    def run(part, given=bindings):
        return solve(part, given, clauses)

    def first(part):
        """A cut in there acts only on the part."""
        with contextlib.suppress(Cut):
            return next(run(part), None)

    if name == "true":
        yield bindings
    elif name == "!":
        yield bindings
        raise Cut
    elif name == ",":
        for found in run(args[0]):
            yield from run(conjunction(args[1:]), found)
    elif name == "->":
        yield from run(Struct(";", (goal, Struct("fail"))))
    elif name == ";":
        rest = args[1] if len(args) == 2 else Struct(";", args[1:])
        if args[0].name != "->":
            yield from itertools.chain(run(args[0]), run(rest))
        elif (found := first(args[0].args[0])) is not None:
            yield from run(args[0].args[1], found)
        else:
            yield from run(rest)
    elif name == "once":
        if (found := first(args[0])) is not None:
            yield found
    elif name == "\\+":
        if first(args[0]) is None:
            yield bindings
    elif name == "=":
        yield from unify(args[:1], args[1:], bindings)
    else:
        yield from call(goal, bindings, clauses)


def call(goal, bindings, clauses):
    try:
        for (head,), _, body, _ in clauses:
            if head.signature == goal.signature:
                suffix = next(_fresh)
                for found in unify(goal.args, renamed(head, suffix).args, bindings):
                    yield from solve(renamed(conjunction(body), suffix), found, clauses)
    except Cut:
        return


def answers(rules, coins):
    """The values of X for which top(X) is proved, in order, when these coins are true."""
    clauses = parse_clauses(Source("", "".join(f"{coin}. " for coin in COINS if coin in coins) + rules))
    return tuple(walk(Var("X"), found) for found in call(Struct("top", (Var("X"),)), {}, clauses))


QUESTIONS = """
first(X) :- once(top(X)).
proofs(X, N) :- d(X), findall(x, (top(Y), Y = X), L), length(L, N).
"""


def expected(rules, imposed):
    """The answers to QUESTIONS given `k`: in the actual world, and where one coin is made true."""
    shares = Counter()
    for values in itertools.product([True, False], repeat=len(COINS) - 1):
        coins = {"k", *itertools.compress(COINS, values)}
        for prime, found in (("", answers(rules, coins)), ("'", answers(rules, coins | {imposed}))):
            labels = [f"first{prime}({value})" for value in found[:1]]
            labels += [f"proofs{prime}({value},{found.count(value)})" for value in (1, 2, 3)]
            shares.update(dict.fromkeys(labels, Fraction(1, 2 ** len(values))))
    return shares


def random_rules(rng):
    """Predicates p, q and top, each calling earlier ones. Every answer is ground."""

    def term():
        return rng.choice("XXYY123")

    def goal(callable_names, depth):
        shapes = ["({}, {})", "({} ; {})", "({} -> {} ; {})", "({} -> {} ; {} -> {} ; {})", "({} -> {})"]
        if depth and rng.random() < 0.55:
            shape = rng.choice([*shapes, "once(({}))", "\\+({})"])
            return shape.format(*(goal(callable_names, depth - 1) for _ in range(5)))
        return rng.choice(["k", f"{term()} = {term()}", *[f"{rng.choice(callable_names)}({term()})"] * 5])

    lines, names = ["d(2). d(1). d(3)."], ["c", "c", "d"]
    for name in ("p", "q", "top"):
        for _ in range(rng.randint(1, 3)):
            body = [goal(names, 2) for _ in range(rng.randint(1, 2))]
            if rng.random() < 0.4:
                body.insert(rng.randint(0, len(body)), "!")
            elif rng.random() < 0.5:
                body.insert(0, rng.choice(_NESTED_CUTS).format(*(goal(names, 1) for _ in range(4))))
            argument = rng.choice("XXX123")
            lines.append(f"{name}({argument}) :- {', '.join(body)}, once(d({argument})).")
        names.append(name)
    return "\n".join(lines)
