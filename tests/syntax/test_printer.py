"""Printing and then parsing gives the same terms."""

import random
from decimal import Decimal

from plpcf.base.errors import Source
from plpcf.syntax.operators import INFIX, PREFIX
from plpcf.syntax.parser import parse_clauses, parse_goal
from plpcf.syntax.printer import key, show, show_clause
from plpcf.syntax.terms import CHAINS, LIST, NIL, Real, String, Struct, Var, chain

WORDS = ["a", "é", "P", "New York", "it's", "", "\\", "\n", "[]", "!", "1", "_x", "%", "/*", "e", "x1", "dynamic"]
LEAVES = [0, -1, 12, Var("X"), Var("_Y"), NIL, String('a"\\'), *(Real(Decimal(x)) for x in ("0.5", "-2.0", "1e-30"))]
OPERATORS = sorted({*INFIX, *PREFIX, LIST})


def random_term(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice([*LEAVES, *map(Struct, rng.sample(WORDS + OPERATORS, 8))])
    is_word = rng.random() < 0.3
    name = rng.choice(WORDS if is_word else rng.choice([OPERATORS, sorted({*CHAINS, *PREFIX})]))
    args = tuple(random_term(rng, depth - 1) for _ in range(rng.choice([1, 2, 2, 2, 3])))
    if name in CHAINS and len(args) > 1:
        return chain(name, args)
    return Struct(name, args, rng.choice([0, 0, 1, 2]) * is_word)


def test_random_terms():
    for seed in range(3000):
        term = random_term(random.Random(seed), 3)
        for text in (key(term), show(term)):
            assert parse_goal(Source("", text)).term == term, text


def test_the_example_programs(root):
    for path in sorted((root / "programs").glob("*.pl")):
        clauses = parse_clauses(Source("", path.read_text(encoding="utf-8")))
        again = parse_clauses(Source("", "\n".join(map(show_clause, clauses))))
        assert [clause[:3] for clause in again] == [clause[:3] for clause in clauses]
