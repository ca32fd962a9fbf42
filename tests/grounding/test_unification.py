"""Calls and returns bind exactly what Prolog's do, on programs with repeated variables and open answers."""

import itertools
import random

import pytest

import plpcf

# Here a variable is an integer, and any other term a tuple of its name and its arguments.
FRESH = itertools.count(100)


class Cyclic(Exception):
    pass


def value(term, env):
    if isinstance(term, int):
        return value(env[term], env) if term in env else term
    return term[0], *(value(part, env) for part in term[1:])


def holds(term, variable):
    return term == variable or (isinstance(term, tuple) and any(holds(part, variable) for part in term[1:]))


def unify(left, right, env):
    left, right = value(left, env), value(right, env)
    if left == right:
        return env
    if isinstance(right, int):
        left, right = right, left
    if isinstance(left, int):
        if holds(right, left):
            raise Cyclic
        return env | {left: right}
    if left[0] != right[0]:
        return None
    for pair in zip(left[1:], right[1:], strict=True):
        env = None if env is None else unify(*pair, env)
    return env


def prove(goals, env, clauses):
    if not goals:
        yield env
        return
    goal, *rest = goals
    match value(goal, env):
        case ("'='", left, right):
            found = [unify(left, right, env)]
        case ("'\\\\='", left, right):
            found = [env] * (unify(left, right, env) is None)
        case ("'=='", left, right):
            found = [env] * (left == right)
        case ("var", term):
            found = [env] * isinstance(term, int)
        case ("not", inner):
            found = [env] * (not list(prove([inner], env, clauses)))
        case ("call", inner):
            found = prove([inner], env, clauses)
        case _:
            found = []
            for clause in clauses:
                head, *body = value(("", *clause), {variable: next(FRESH) for variable in range(3)})[1:]
                if (entered := unify(goal, head, env)) is not None:
                    found += prove(body, entered, clauses)
    for each in found:
        yield from () if each is None else prove(rest, each, clauses)


def text(term, variable="X{}"):
    if isinstance(term, int):
        return variable.format(term)
    return term[0] + (f"({','.join(text(part, variable) for part in term[1:])})" if term[1:] else "")


def random_clauses(rng):
    def term(depth=2):
        if rng.random() < 0.65:
            return rng.randrange(3)
        name, arity = rng.choice([("a", 0), ("1", 0), ("f", 1), ("g", 2)][: 4 if depth else 2])
        return name, *(term(depth - 1) for _ in range(arity))

    def goal(level):
        if not level or rng.random() < 0.3:
            return rng.choice([("var", term()), *((name, term(), term()) for name in ("'='", "'\\\\='", "'=='"))])
        atom = f"p{rng.randrange(level)}", term(), term()
        return rng.choice([atom, atom, atom, ("not", atom), ("call", atom)])

    return [
        ((f"p{level}", term(), term()), *(goal(level) for _ in range(rng.randint(bool(level), 2))))
        for level in (0, 0, 1, 1, 2, 2)
    ]


def test_agrees_with_a_plain_prolog():
    compared = 0
    for seed in range(400):
        clauses, goal = random_clauses(random.Random(seed)), ("p2", 10, 11)
        source = "".join(f"{text(head)} :- {', '.join(map(text, body)) or 'true'}.\n" for head, *body in clauses)
        try:
            expected = {text(value(goal, env), "_") for env in prove([goal], {}, clauses)}
        except Cyclic:
            continue
        answers = plpcf.parse(source).query("p2(_,_)")
        assert {name for name, chance in answers.items() if chance} == expected, source
        compared += bool(expected)
    assert compared > 100


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"0.5::d(2). q(1,X) :- \+d(X). a :- q(X,X).", 1),
        ("q(1,X) :- X > 0. a :- q(X,X).", 1),
        ("0.1::c. 0.5::d(2). q(1,2) :- c. q(1,X) :- d(X). r :- q(X,X). a :- (r ; q(1,2)).", 0.55),
        ("a :- X == -1.", 0),
        ("a :- 1 = '1'.", 0),
        ("a :- 1 = 1.0.", 0),
        (r"a :- f(X,Y,X,1) \= f(Y,Z,2,Z).", 1),
    ],
)
def test_cases_that_problog_gets_wrong(source, expected):
    assert plpcf.parse(source, shortcuts=False).query("a")["a"] == pytest.approx(expected)


def test_a_cyclic_term_is_an_error():
    with pytest.raises(plpcf.Error, match="1:1: .*contains it"):
        plpcf.parse("a :- X = f(X).").query("a")
