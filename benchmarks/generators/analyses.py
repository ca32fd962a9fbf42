"""Models for harm, bounds, blame and batches, each with figures that are worked out without plpcf."""

from itertools import permutations
from math import comb, prod
from random import Random
from typing import NamedTuple

from ..case import Answers


class Task(NamedTuple):
    name: str
    text: str
    words: list[str]
    expected: Answers  # A key is the path to a number in the JSON, with spaces between its steps.
    table: str = ""  # What the model reads as table.csv.


def bounds(**ends: tuple[float, float]) -> Answers:
    return {
        f"answers {name} {side}": end
        for name, pair in ends.items()
        for side, end in zip(("lower", "upper"), pair, strict=True)
    }


def ward(size: int) -> Task:
    """A drug costs 1 and cures a few more patients, so it does harm only if it saves nobody."""
    recovers, responds = 0.5, 4 / size
    text = f"""
        patient(P) :- between(1, {size}, P).
        0.5::drug.
        {recovers}::well(P) :- patient(P).
        {responds}::well(P) :- patient(P), drug.
        utility(well(P), 1) :- patient(P).
        utility(drug, -1).
        option(wait, \\+drug).  option(treat, drug).  default_option(wait).
    """
    saved = (1 - recovers) * responds
    expected = {
        "options treat expected_utility": size * (recovers + saved) - 1,
        "options treat harm": (1 - saved) ** size,
    }
    return Task(f"Harm, {size} patients", text, ["harm"], expected)


def patients() -> Task:
    """The 700 patients of Credici's drug example. In each group z, Tian and Pearl's bounds on PNS are sharp."""
    counts = {(0, 0): (2, 114), (0, 1): (41, 313), (1, 0): (107, 13), (1, 1): (109, 1)}  # (z, x): (not y, y).
    sizes = {cell: sum(pair) for cell, pair in counts.items()}
    rates = {cell: pair[1] / sizes[cell] for cell, pair in counts.items()}
    shares = [(sizes[z, 0] + sizes[z, 1]) / sum(sizes.values()) for z in (0, 1)]
    lower = sum(shares[z] * max(0, rates[z, 1] - rates[z, 0]) for z in (0, 1))
    upper = sum(shares[z] * min(rates[z, 1], 1 - rates[z, 0]) for z in (0, 1))
    text = """
        :- mechanism(z, []).  :- mechanism(x, [z]).  :- mechanism(y, [x, z]).
        :- data('table.csv').
        do(x').  do(\\+x'').
        :- quantity(pns, prob((y', \\+y''))).
    """
    table = "z,x,y,count\n" + "".join(f"{z},{x},{y},{pair[y]}\n" for (z, x), pair in counts.items() for y in (0, 1))
    return Task("Bounds, 700 patients", text, [], bounds(pns=(lower, upper)), table)


def mechanisms(size: int) -> Task:
    """Each link follows its parent 9 times in 10. At one end none ever inverts it; at the other none ignores it."""
    links = [
        f":- mechanism(v{i}, [v{i - 1}]). "
        f":- assume(prob(v{i} | v{i - 1}) = 0.9). :- assume(prob(v{i} | \\+v{i - 1}) = 0.1)."
        for i in range(1, size + 1)
    ]
    text = "\n".join(["0.5::v0.", *links, f"do(v0'). do(\\+v0''). :- quantity(pns, prob((v{size}', \\+v{size}'')))."])
    return Task(f"Bounds, a chain of {size} mechanisms", text, [], bounds(pns=(0.8**size, (1 + 0.8**size) / 2)))


def shooters(size: int) -> Task:
    """All who fire are one actual cause together, so each of k has responsibility 1/k."""
    fires = 0.1
    text = f"{fires}::fires(I) :- between(1, {size}, I).\ndead :- fires(_)."
    figures = {
        "necessity": (1 - fires) ** (size - 1),
        "responsibility": 1 / size,
        "blame": (1 - (1 - fires) ** size) / (size * fires),
    }
    expected = {f"causes fires({i}) {name}": value for i in range(1, size + 1) for name, value in figures.items()}
    return Task(f"Blame, {size} shooters", text, ["blame", "--outcome", "dead", "--variable", "fires(_)"], expected)


def vote(size: int) -> Task:
    """Every vote is a fair coin. With s votes to spare, s + 1 must change."""
    needed = size // 2 + 1
    text = f"""
        0.5::yes(I) :- between(1, {size}, I).
        reaches(0, _).
        reaches(K, I) :- K > 0, I > 0, J is I - 1, reaches(K, J).
        reaches(K, I) :- K > 0, I > 0, J is I - 1, L is K - 1, yes(I), reaches(L, J).
        passes :- reaches({needed}, {size}).
    """
    spare = [comb(size - 1, others) / 2 ** (size - 1) for others in range(needed - 1, size)]
    figures = {"necessity": spare[0] / sum(spare), "blame": sum(chance / k for k, chance in enumerate(spare, 1))}
    expected = {f"causes yes({i}) {name}": value for i in range(1, size + 1) for name, value in figures.items()}
    return Task(f"Blame, a vote of {size}", text, ["blame", "--outcome", "passes", "--variable", "yes(_)"], expected)


def questions(size: int, count: int, rng: Random) -> tuple[str, list[tuple[list[str], str, float]]]:
    """A squad, and different questions about `dead'`, each as its evidence, its intervention and its answer."""
    order = 0.3
    chances = [(round(rng.uniform(0.1, 0.2), 3), round(rng.uniform(0.01, 0.05), 3)) for _ in range(size)]
    rules = [
        f"{loyal}::fires({i}) :- order. {rash}::fires({i}) :- \\+order." for i, (loyal, rash) in enumerate(chances)
    ]

    def question(fired: int, *held: int) -> tuple[list[str], str, float]:
        total = alive = 0.0
        for prior, fires in zip((order, 1 - order), zip(*chances, strict=True), strict=True):
            total += prior * fires[fired] * prod(1 - fires[i] for i in held)
            alive += prior * fires[fired] * prod(1 - fires[i] for i in range(size) if i != fired)
        return [f"fires({fired})", *(f"\\+fires({i})" for i in held)], f"\\+fires({fired})", 1 - alive / total

    triples = [triple for triple in permutations(range(size), 3) if triple[1] < triple[2]]
    text = "\n".join([f"{order}::order.", *rules, "dead :- fires(_)."])
    return text, [question(*triple) for triple in rng.sample(triples, count)]
