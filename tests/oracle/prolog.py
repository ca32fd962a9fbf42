"""Random first-order programs with arithmetic, lists and control, and their answers by running them as Prolog.

Each goal is drawn as its text together with a function that solves it. A run tosses a coin when it first needs it, and
the runs for both outcomes are added up.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, islice
from typing import NamedTuple

DOMAIN = range(3)
MOST_RUNS = 400


def _between(low, high):
    return range(low, high + 1)


# Each takes two numbers. The last two leave the integers on the way.
FORMULAS = {
    "({0} + {1}) mod 3": lambda a, b: (a + b) % 3,
    "({0} - {1}) mod 3": lambda a, b: (a - b) % 3,
    "{0} * {1} // 2": lambda a, b: a * b // 2,
    "max({0} - 1, min({1}, 1))": lambda a, b: max(a - 1, min(b, 1)),
    "floor({0} / 2 + {1} * 0.7)": lambda a, b: int(Fraction(a, 2) + b * Fraction(7, 10)),
    "ceiling(abs({0} - {1}) ** 2 / 2.5)": lambda a, b: -(-((a - b) ** 2) * 2 // 5),
}
TESTS = {
    "{0} < {1}": lambda a, b: a < b,
    "{0} + 1 >= {1} * 2": lambda a, b: a + 1 >= b * 2,
    "{0} / 2 =\\= {1} * 0.5": lambda a, b: a != b,
    "{0} \\= {1}": lambda a, b: a != b,
    "f({0}, [1]) == f({1}, [1])": lambda a, b: a == b,
    "{0} @=< {1}": lambda a, b: a <= b,
}
# Each lists the values of its last term.
RELATIONS = {
    "between({0}, {1}, {2})": _between,
    "member({2}, [{0}, 1, {1}])": lambda a, b: [a, 1, b],
    "nth0({0}, [{1}, 2, 0], {2})": lambda a, b: [[b, 2, 0][a]],
    "g([{2}|_], {0}) = g([{1}, {0}], {0})": lambda a, b: [b],
    "append(_, [{2}|_], [{0}, {1}])": lambda a, b: [a, b],
}


class Goal(NamedTuple):
    text: str
    solve: Callable  # From a world and bindings to the bindings of each proof, in order.


class Rule(NamedTuple):
    args: tuple
    body: Goal
    chance: Fraction | None = None


@dataclass
class Script:
    rules: dict[str, list[Rule]] = field(default_factory=lambda: defaultdict(list))
    recursive: set[str] = field(default_factory=set)
    imposed: dict[tuple, bool] = field(default_factory=dict)

    def text(self):
        lines = [":- use_module(library(lists))."]
        for name, rules in self.rules.items():
            for args, body, chance in rules:
                head = f"{chance}::{atom_text(name, args)}" if chance else atom_text(name, args)
                lines.append(f"{head}." if body is TRUE else f"{head} :- {body.text}.")
        for name, args in self.imposed:  # A target that no clause could prove would be taken for a slip.
            lines.append(f"{atom_text(name, args)} :- 1 < 0.")
        lines += [f"do({atom_text(*atom)}, {str(value).lower()})." for atom, value in self.imposed.items()]
        return "\n".join(lines)


class Untossed(Exception):
    """A run needs a coin that has no outcome yet."""


class World:
    def __init__(self, script, coins, imposed):
        self.script, self.coins, self.imposed = script, coins, imposed
        self.finished, self.growing = {}, {}

    def answers(self, name, pattern):
        """The answer of each proof of a call, in which None is unbound. A recursive predicate gives each once."""
        if (name, pattern) in self.finished:
            return self.finished[name, pattern]
        if name not in self.script.recursive:
            return self.finished.setdefault((name, pattern), list(self.proofs(name, pattern)))
        if name in self.growing:
            return list(self.growing[name].setdefault(pattern, set()))
        before, tables = None, self.growing.setdefault(name, {pattern: set()})
        while before != tables:
            before = {call: set(found) for call, found in tables.items()}
            for call in before:
                tables[call] |= set(self.proofs(name, call))
        del self.growing[name]
        return self.finished.setdefault((name, pattern), sorted(tables[pattern]))

    def proofs(self, name, pattern):
        for number, (args, body, chance) in enumerate(self.script.rules[name]):
            for start in unified(args, pattern, {}):
                for bindings in body.solve(self, start):
                    answer = tuple(bindings.get(arg, arg) for arg in args)
                    holds = self.imposed.get((name, answer))
                    if holds is None:
                        holds = not chance or self.toss((name, number, frozenset(bindings.items())), chance)
                    if holds:
                        yield answer

    def toss(self, coin, chance):
        if coin not in self.coins:
            raise Untossed(coin, chance)
        return self.coins[coin]


def chances(script, calls):
    """For the calls, each a name, a pattern and a world, the probability of each answer. None if that takes long."""
    found, pending = Counter(), [({}, Fraction(1))]
    for _ in range(MOST_RUNS):
        if not pending:
            return found
        coins, weight = pending.pop()
        worlds = World(script, coins, {}), World(script, coins, script.imposed)
        try:
            held = {(name, args, at) for name, pattern, at in calls for args in worlds[at].answers(name, pattern)}
        except Untossed as untossed:
            coin, chance = untossed.args
            pending += [(coins | {coin: True}, weight * chance), (coins | {coin: False}, weight * (1 - chance))]
        else:
            found.update({atom_text(name + "'" * at, args): weight for name, args, at in held})
    return None


def atom_text(name, args):
    return f"{name}({','.join('_' if arg is None else str(arg) for arg in args)})"


def unified(terms, values, bindings):
    """No or one extension of the bindings. A term is a number or a variable's name, and None matches anything."""
    extended = dict(bindings)
    for term, value in zip(terms, values, strict=True):
        if value is not None and (extended.setdefault(term, value) if isinstance(term, str) else term) != value:
            return []
    return [extended]


TRUE = Goal("true", lambda world, bindings: [bindings])


def call(name, args):
    def solve(world, bindings):
        pattern = tuple(bindings.get(arg) if isinstance(arg, str) else arg for arg in args)
        return (found for answer in world.answers(name, pattern) for found in unified(args, answer, bindings))

    return Goal(atom_text(name, args), solve)


def relation(text, inputs, output, values):
    def solve(world, bindings):
        given = [bindings.get(term, term) for term in inputs]
        return (found for value in values(*given) for found in unified([output], [value], bindings))

    return Goal(text.format(*inputs, output), solve)


def both(first, second):
    def solve(world, bindings):
        return (found for partial in first.solve(world, bindings) for found in second.solve(world, partial))

    return second if first is TRUE else Goal(f"{first.text}, {second.text}", solve)


def either(first, second):
    return Goal(f"({first.text} ; {second.text})", lambda *state: [*first.solve(*state), *second.solve(*state)])


def once(goal):
    return Goal(f"once(({goal.text}))", lambda *state: islice(goal.solve(*state), 1))


def negation(goal):
    def solve(world, bindings):
        return [] if list(once(goal).solve(world, bindings)) else [bindings]

    return Goal(f"\\+ ({goal.text})", solve)


def conditional(condition, then, otherwise):
    solve = either(both(once(condition), then), both(negation(condition), otherwise)).solve
    return Goal(f"({condition.text} -> {then.text} ; {otherwise.text})", solve)


def collection(text, goal, item, output, measure):
    """`measure` makes the output's values from the item of each proof."""

    def solve(world, bindings):
        items = [found[item] for found in goal.solve(world, bindings)]
        return [found for value in measure(items) for found in unified([output], [value], bindings)]

    return Goal(text.format(item=item, goal=goal.text, output=output), solve)


class Author:
    """Draws a script, one predicate after another."""

    def __init__(self, rng):
        self.rng, self.script, self.serial = rng, Script(), count()
        self.arities = {}
        self.ordered = []  # The predicates that rest on no recursion, so that their proofs have an order.

    def write(self):
        rng, script = self.rng, self.script
        for name, arity in (("s", 1), ("e", 2)):
            for args in dict.fromkeys(tuple(rng.choices(DOMAIN, k=arity)) for _ in range(2 * arity + 1)):
                script.rules[name].append(Rule(args, TRUE, self.chance(0.55)))
            self.arities[name] = arity
            self.ordered.append(name)
        for name in "pqr":
            self.predicate(name, rng.randint(1, 2), is_recursive=name != "p" and rng.random() < 0.5)
        base = rng.choice("se")
        script.imposed[base, rng.choice(script.rules[base]).args] = rng.random() < 0.5
        if rng.random() < 0.5:
            derived = rng.choice("pqr")
            script.imposed[derived, tuple(rng.choices(DOMAIN, k=self.arities[derived]))] = False
        return script

    def chance(self, how_often):
        return Fraction(self.rng.randint(1, 4), 5) if self.rng.random() < how_often else None

    def predicate(self, name, arity, is_recursive):
        lower, self.arities[name] = list(self.arities), arity
        for number in range(2):
            bound, body, is_plain = [], TRUE, True
            steps = [self.goal] * self.rng.randint(1, 3)
            if is_recursive and number:
                steps += [lambda _, bound: self.atom([name], bound)] * self.rng.randint(1, 2)
            for step in self.rng.sample(steps, len(steps)):
                goal = step(lower, bound)
                body, is_plain = both(body, goal), is_plain and "->" not in goal.text and "_" not in goal.text
            args = tuple(self.term(bound) for _ in range(arity))
            self.script.rules[name].append(Rule(args, body, self.chance(0.25) if is_plain else None))
        if is_recursive:
            self.script.recursive.add(name)
        if not self.script.recursive:
            self.ordered.append(name)

    def term(self, bound):
        return self.rng.choice(bound if bound and self.rng.random() < 0.85 else DOMAIN)

    def fresh(self):
        return f"V{next(self.serial)}"

    def result(self, bound):
        """A place for a result: mostly a new variable, which is then bound."""
        if self.rng.random() < 0.35:
            return self.term(bound)
        bound.append(self.fresh())
        return bound[-1]

    def atom(self, names, bound):
        name = self.rng.choice(names)
        if name in "se":
            return call(name, tuple(self.result(bound) for _ in range(self.arities[name])))
        # A rule never gets one unbound variable twice, since a pattern cannot say so.
        args = tuple(self.result(list(bound)) for _ in range(self.arities[name]))
        bound += [arg for arg in args if isinstance(arg, str) and arg not in bound]
        return call(name, args)

    def binder(self, names, bound, variable):
        """A goal that binds just this variable."""
        if self.rng.random() < 0.25:
            text, values = self.rng.choice(list(RELATIONS.items()))
            return relation(text, [self.term(bound), self.term(bound)], variable, values)
        name = self.rng.choice(names)
        args = [variable, self.term(bound)][: self.arities[name]]
        return call(name, tuple(self.rng.sample(args, len(args))))

    def goal(self, names, bound):
        rng, known, local = self.rng, list(bound), self.fresh()
        inputs = [self.term(bound), self.term(bound)]
        match rng.choice([*"aaaaaa", *"frrttnnoocdel"]):
            case "a":
                return self.atom(names, bound)
            case "f":
                text, formula = rng.choice(list(FORMULAS.items()))
                return relation("{2} is " + text, inputs, self.result(bound), lambda *given: [formula(*given)])
            case "r":
                text, values = rng.choice(list(RELATIONS.items()))
                return relation(text, inputs, self.result(bound), values)
            case "t":
                text, holds = rng.choice(list(TESTS.items()))
                return relation(text, inputs, 0, lambda *given: [0] if holds(*given) else [])
            case "n":
                negated = negation(self.atom(names, known))
                return negation(negated) if rng.random() < 0.2 else negated
            case "e":  # The negation sees the variable bound only if the caller has bound it.
                bound.append(local)
                return both(
                    negation(self.binder(names, known, local)),
                    relation("between({0}, {1}, {2})", [0, 2], local, _between),
                )
            case "o":
                bound.append(local)
                return either(self.binder(names, known, local), self.binder(names, known, local))
            case "c":
                bound.append(local)
                return once(self.binder(self.ordered, known, local))
            case "d":
                bound.append(result := self.fresh())
                then = self.binder(names, [*known, local], result)
                return conditional(self.binder(self.ordered, known, local), then, self.binder(names, known, result))
        return self.collected(names, bound, local)

    def collected(self, names, bound, item):
        goal, listed = self.binder(self.ordered, bound, item), f"_L{next(self.serial)}"
        findall = f"findall({{item}}, {{goal}}, {listed}), "
        match self.rng.randrange(3):
            case 0:
                text, measure = f"{findall}last({listed}, {{output}})", lambda items: items[-1:]
            case 1:
                size = f"{listed}N"
                text = f"{findall}length({listed}, {size}), {{output}} is {size} mod 3"
                measure = lambda items: [len(items) % 3]  # noqa: E731
            case _:
                goal = call(name := self.rng.choice(names), (item, self.term(bound))[: self.arities[name]])
                text, measure = "{output} is min(2, count({goal}))", lambda items: [min(2, len(set(items)))]
        return collection(text, goal, item, self.result(bound), measure)
