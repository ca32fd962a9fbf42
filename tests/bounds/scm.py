"""Structural causal models by brute force, with none of plpcf's code: the reference for bounds."""

import itertools
import math
from collections import Counter
from fractions import Fraction


class Shape:
    """Variables in causal order, each with its size and parents, and the groups that share noise.

    A unit gives each variable a response function: a tuple with a value for each setting of its parents.
    An event is a list of (world, variable, value), and `worlds` holds each world's interventions.
    """

    def __init__(self, sizes, parents, confounded=()):
        self.sizes, self.parents = sizes, {name: parents.get(name, "") for name in sizes}
        self.groups = [*confounded, *(name for name in sizes if not any(name in group for group in confounded))]

    def settings(self, names):
        return list(itertools.product(*(range(self.sizes[name]) for name in names)))

    def functions(self, name):
        return list(itertools.product(range(self.sizes[name]), repeat=len(self.settings(self.parents[name]))))

    def responses(self, group):
        return [dict(zip(group, each, strict=True)) for each in itertools.product(*map(self.functions, group))]

    def random_model(self, rng, support, rarity=1):
        """A few weighted responses for each group. Few of them make zero counts, and a truth near the bounds."""

        def response(name):
            return tuple(rng.randrange(self.sizes[name]) for _ in self.settings(self.parents[name]))

        return [
            [
                ({name: response(name) for name in group}, rng.randint(1, 9) * rng.choice([1, rarity]))
                for _ in range(support)
            ]
            for group in self.groups
        ]

    def units(self, model):
        for picks in itertools.product(*model):
            yield {name: row for unit, _ in picks for name, row in unit.items()}, math.prod(w for _, w in picks)

    def solve(self, unit, imposed):
        values = {}
        for name, parents in self.parents.items():
            row = self.settings(parents).index(tuple(values[parent] for parent in parents))
            values[name] = imposed.get(name, unit[name][row])
        return values

    def holds(self, unit, event, worlds):
        return all(self.solve(unit, worlds[world])[name] == value for world, name, value in event)

    def probability(self, model, event, given, worlds):
        units = [(unit, weight) for unit, weight in self.units(model) if self.holds(unit, given, worlds)]
        total = sum(weight for _, weight in units)
        return Fraction(sum(w for unit, w in units if self.holds(unit, event, worlds)), total) if total else None

    def counts(self, model, names, imposed):
        found = Counter()
        for unit, weight in self.units(model):
            values = self.solve(unit, imposed)
            found[tuple(values[name] for name in names)] += weight
        return found

    def declarations(self):
        lines = [f":- values({name}, {list(range(size))})." for name, size in self.sizes.items() if size > 2]
        lines += [f":- mechanism({name}, [{', '.join(parents)}])." for name, parents in self.parents.items()]
        lines += [f":- confounded([{', '.join(group)}])." for group in self.groups if len(group) > 1]
        return "\n".join(lines) + "\n"

    def goal(self, event):
        def literal(world, name, value):
            primed = name + "'" * world
            return f"{primed}({value})" if self.sizes[name] > 2 else "\\+" * (not value) + primed

        return f"({', '.join(itertools.starmap(literal, event)) or 'true'})"

    def interventions(self, worlds):
        settings = [(world, *pair) for world, imposed in enumerate(worlds) for pair in imposed.items()]
        return "".join(f"do({self.goal([each])}).\n" for each in settings)

    def data(self, model, path, names, imposed=""):
        """Write a survey, or a trial that sets `imposed`, and return its declaration."""
        arms = [dict(zip(imposed, arm, strict=True)) for arm in self.settings(imposed)]
        rows = [(*cell, count) for arm in arms for cell, count in self.counts(model, names, arm).items()]
        path.write_text("\n".join(",".join(map(str, row)) for row in [(*names, "count"), *rows]))
        return f":- data('{path.as_posix()}'{f', [{chr(44).join(imposed)}]' * bool(imposed)}).\n"


def least(cost, rows, targets):
    """The least `cost . x` with `rows . x = targets >= 0` and x >= 0: the simplex method, in exact arithmetic."""
    width = len(cost)
    table = [[*map(Fraction, row), Fraction(target)] for row, target in zip(rows, targets, strict=True)]
    basis = [width + number for number in range(len(table))]
    # The first objective, the sum of the artificial variables, outranks the second.
    table += [[-sum(column) for column in zip(*table, strict=True)], [*map(Fraction, cost), Fraction(0)]]
    while (entering := next((at for at in range(width) if (table[-2][at], table[-1][at]) < (0, 0)), None)) is not None:
        *_, leaving = min(
            (row[-1] / row[entering], basis[number], number)
            for number, row in enumerate(table[:-2])
            if row[entering] > 0
        )
        pivot, basis[leaving] = [entry / table[leaving][entering] for entry in table[leaving]], entering
        table = [
            [a - row[entering] * b for a, b in zip(row, pivot, strict=True)] if row[entering] else row for row in table
        ]
        table[leaving] = pivot
    assert not table[-2][-1]
    return -table[-1][-1]


def exact_bounds(shape, model, tables, event, given, worlds):
    """The bounds when the first group is unknown but for the tables, and the others are as in `model`."""
    columns = [[[(response, 1)], *model[1:]] for response in shape.responses(shape.groups[0])]
    facts = [
        ([(0, *pair) for pair in zip(names, cell, strict=True)], [dict(zip(imposed, arm, strict=True))])
        for names, imposed in tables
        for arm in shape.settings(imposed)
        for cell in shape.settings(names)
    ]
    rows = [
        [shape.probability(column, cell, [], arm) - shape.probability(model, cell, [], arm) for column in columns]
        for cell, arm in facts
    ]
    top, bottom = (
        [shape.probability(column, each, [], worlds) for column in columns] for each in (event + given, given)
    )
    targets = [0] * len(rows) + [1]
    return least(top, [*rows, bottom], targets), -least([-each for each in top], [*rows, bottom], targets)
