"""Programs with variables whose cost lies in grounding. Each gives its text and answers worked out without plpcf."""

from math import prod
from random import Random

import numpy as np

from .case import Answers

PASSES = RECOVERS = 0.2


def contacts(people: int, rng: Random) -> list[str]:
    """A ring on which each meets the next two, but for one in ten of those links, which goes to anyone."""
    links = [(one, (one + step) % people) for one in range(people) for step in (1, 2)]
    rewired = {(one, rng.randrange(people) if rng.random() < 0.1 else other) for one, other in links}
    return [f"contact({one},{other})." for one, other in sorted(rewired) if one != other]


def epidemic(people: int, days: int, seed: int) -> str:
    rules = f"""
        person(X) :- between(0, {people - 1}, X).
        day(T) :- between(1, {days}, T).
        meets(X,Y) :- contact(X,Y) ; contact(Y,X).
        shielded(nobody).
        {PASSES}::passes(X,Y,T) :- meets(X,Y), day(T).
        {RECOVERS}::recovers(X,T) :- person(X), day(T).
        ill(0,0).
        ill(Y,T) :- day(T), S is T-1, meets(X,Y), ill(X,S), passes(X,Y,T), \\+ill(Y,S), \\+immune(Y,S), \\+shielded(Y).
        ill(X,T) :- day(T), S is T-1, ill(X,S), \\+recovers(X,T).
        immune(X,T) :- day(T), S is T-1, (immune(X,S) ; ill(X,S), recovers(X,T)).
        case(X) :- person(X), (ill(X,{days}) ; immune(X,{days})).
        do(shielded(1)).
    """
    return "\n".join([rules, *contacts(people, Random(seed))])


def epidemic_for_clingo(people: int, days: int, seed: int) -> str:
    """The same twin, with the world as an argument."""
    rules = f"""
        person(0..{people - 1}). day(1..{days}). world(0..1). shielded(1,1).
        meets(X,Y) :- contact(X,Y). meets(X,Y) :- contact(Y,X).
        {{passes(X,Y,T)}} :- meets(X,Y), day(T).
        {{recovers(X,T)}} :- person(X), day(T).
        ill(W,0,0) :- world(W).
        ill(W,Y,T) :- ill(W,X,S), T = S+1, passes(X,Y,T), not ill(W,Y,S), not immune(W,Y,S), not shielded(W,Y).
        ill(W,X,T) :- ill(W,X,S), T = S+1, day(T), not recovers(X,T).
        immune(W,X,T) :- immune(W,X,S), T = S+1, day(T).
        immune(W,X,T) :- ill(W,X,S), T = S+1, recovers(X,T).
        case(W,X) :- ill(W,X,{days}). case(W,X) :- immune(W,X,{days}).
    """
    return "\n".join([rules, *contacts(people, Random(seed))])


def supply(plants: int, rng: Random) -> tuple[str, Answers]:
    """A tree in which a plant works if it is sound and its supplier works. One plant is kept working."""
    fan, kept = rng.randint(2, 4), rng.randrange(2, 20)
    works = {1: 1.0}
    for plant in range(2, plants + 1):
        works[plant] = 1.0 if plant == kept else works[(plant + fan - 2) // fan] * (0.9 + plant % 7 / 100)
    text = f"""
        plant(X) :- between(1, {plants}, X).
        P::sound(X) :- plant(X), P is 0.9 + X mod 7 / 100.
        works(1).
        works(X) :- plant(X), X > 1, Y is (X + {fan - 2}) // {fan}, works(Y), sound(X).
        do(works({kept})).
        :- quantity(working, expect(count(works'(_)))).
    """
    return text, {"working": sum(works.values())}


def patient(steps: int, rng: Random, states: int = 20) -> tuple[str, Answers]:
    """A Markov chain for each of two drugs. The course under one is observed, and says nothing about the other."""
    clauses = ["drug(a). state(0,0). do(drug = b)."]
    tables = {drug: [_row(states, rng) for _ in range(states)] for drug in "ab"}
    for drug, table in tables.items():
        for before, row in enumerate(table):
            heads = "; ".join(f"{chance}::state(T,{after})" for after, chance in enumerate(row))
            clauses.append(f"{heads} :- between(1,{steps},T), S is T-1, state(S,{before}), drug({drug}).")
    clauses += [f"evidence(state({step},{rng.randrange(states)}))." for step in range(1, steps + 1)]
    final = np.linalg.matrix_power(np.array(tables["b"]), steps)[0]
    expected = {f"state'({steps},{state})": float(chance) for state, chance in enumerate(final)}
    return "\n".join([*clauses, f"query(state'({steps},_))."]), expected


def _row(states: int, rng: Random) -> list[float]:
    cuts = [0, *sorted(rng.sample(range(1, 1000), states - 1)), 1000]
    return [(high - low) / 1000 for low, high in zip(cuts, cuts[1:], strict=False)]


def doses(count: int, rng: Random, levels: int = 41) -> tuple[str, Answers]:
    """A response to each dose, with two uncertain coefficients. The answers are for `harm`, against a dose of 0."""
    slopes, bends = ([low + step / 1000 for step in sorted(rng.sample(range(1000), levels))] for low in (0.4, -2.1))
    text = f"""
        {"; ".join(f"1/{levels}::slope({slope:.3f})" for slope in slopes)}.
        {"; ".join(f"1/{levels}::bend({bend:.3f})" for bend in bends)}.
        step(0).
        relief(Y) :- step(K), slope(A), bend(B), D is K * 30 / {count}, Y is A * D + B * D**3 / 900.
        utility(relief(Y), Y).
        option(K, step = K) :- between(0, {count}, K).
        default_option(0).
    """
    expected = {}
    for step in range(count + 1):
        dose = step * 30 / count
        relief = np.add.outer(np.array(slopes) * dose, np.array(bends) * dose**3 / 900)
        expected[f"{step} expected_utility"] = float(relief.mean())
        expected[f"{step} harm"] = float(np.maximum(-relief, 0).mean())
    return text, expected


def facts(size: int, rng: Random) -> tuple[str, Answers]:
    """A join of two tables, of which one row in a hundred can raise the alarm."""
    levels = [rng.randrange(100) for _ in range(size)]
    rows = [f"sensor(s{number},room{number // 3}). level(s{number},{level})." for number, level in enumerate(levels)]
    rules = "0.001::trips(S) :- sensor(S,_), level(S,L), L >= 99. alarm :- sensor(S,R), trips(S), R \\= outside."
    return "\n".join([*rows, rules, "query(alarm)."]), {"alarm": 1 - 0.999 ** levels.count(99)}


def steps(size: int, rng: Random) -> tuple[str, Answers]:
    """A recursion as deep as its number of steps, with a repair on the way."""
    repaired = rng.randrange(1, size // 10)
    text = f"""
        0.99999::lasts(T) :- between(1, {size}, T).
        up(0).
        up(T) :- T > 0, S is T-1, up(S), lasts(T).
        do(up({repaired})). query(up({size})).
    """
    return text, {f"up({size})": 0.99999**size, f"up'({size})": 0.99999 ** (size - repaired)}


def worlds(size: int, rng: Random) -> tuple[str, Answers]:
    """A world for each dose."""
    needs = sorted(rng.sample(range(1, size), 10))
    clauses = ["; ".join(f"0.1::needs({need})" for need in needs) + ".", "dose(0)."]
    clauses.append("0.9::absorbs. cured :- dose(D), needs(N), D >= N, absorbs.")
    expected = {}
    for dose in range(1, size + 1):
        primes = "'" * dose
        clauses.append(f"do(dose{primes} = {dose}). query(cured{primes}).")
        expected[f"cured{primes}"] = 0.09 * sum(need <= dose for need in needs)
    return "\n".join(clauses), expected


def lists(size: int, rng: Random) -> tuple[str, Answers]:
    """One list, read by the library's predicates and by a recursion of the model's own."""
    items = [rng.randrange(1000) for _ in range(size)]
    text = f"""
        :- use_module(library(lists)).
        items({items}).
        total([], 0).
        total([X|Rest], Sum) :- total(Rest, Part), Sum is Part + X.
        0.001::marked(X).
        hit :- items(L), reverse(L, R), total(R, Sum), sum_list(L, Sum), member(X, R), marked(X).
        query(hit).
    """
    return text, {"hit": 1 - prod(0.999 for _ in set(items))}
