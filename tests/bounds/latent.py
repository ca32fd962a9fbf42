"""Boolean causal models with separate hidden causes, by brute force and with none of plpcf's code."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np


class Graph:
    """`parents` is in causal order, with one letter to a variable. Each of `lists` has a hidden cause of two values.

    Given its hidden causes, a variable picks one of a few random response functions.
    """

    def __init__(self, rng, parents, lists=()):
        self.parents, self.lists = parents, list(lists)
        self._causes = [[rng.randint(1, 9) for _ in range(2)] for _ in self.lists]
        self._responses = {}
        for name, own in parents.items():
            for causes in itertools.product((0, 1), repeat=sum(name in each for each in self.lists)):
                first = [rng.randrange(2) for _ in range(2 ** len(own))]
                other = [rng.randrange(2) for _ in first]
                weights = [rng.randint(1, 5), rng.randint(1, 5)]
                functions = [first, [1 - value for value in first], other]  # So that every row is seen.
                self._responses[name, causes] = list(zip(functions, [*weights, 12 - sum(weights)], strict=True))

    def declarations(self):
        lines = [f":- mechanism({name}, [{', '.join(own)}])." for name, own in self.parents.items()]
        return "\n".join(lines + [f":- confounded([{', '.join(each)}])." for each in self.lists]) + "\n"

    def joint(self, *worlds):
        """The weight of each combination of the variables' values in all the worlds, each given by what it imposes."""
        found = Counter()
        for causes in itertools.product((0, 1), repeat=len(self.lists)):
            states = {tuple(() for _ in worlds): math.prod(map(list.__getitem__, self._causes, causes))}
            for name in self.parents:
                own = tuple(cause for cause, each in zip(causes, self.lists, strict=True) if name in each)
                grown = Counter()
                for (state, weight), (function, share) in itertools.product(states.items(), self._responses[name, own]):
                    pairs = zip(state, worlds, strict=True)
                    grown[tuple(self._extended(*pair, name, function) for pair in pairs)] += weight * share
                states = grown
            found.update(states)
        return found

    def _extended(self, values, imposed, name, function):
        known = dict(zip(self.parents, values, strict=False))
        row = sum(known[parent] << at for at, parent in enumerate(self.parents[name]))
        return (*values, imposed.get(name, function[row]))

    def chance(self, holds, *worlds):
        joint = self.joint(*worlds)
        named = {state: [dict(zip(self.parents, values, strict=True)) for values in state] for state in joint}
        return Fraction(sum(weight for state, weight in joint.items() if holds(*named[state])), sum(joint.values()))

    def table(self, seed=None, size=None, **imposed):
        """The rows of the exact distribution, or of a sample."""
        cells, counts = zip(*self.joint(imposed).items(), strict=True)
        if size:
            counts = np.random.default_rng(seed).multinomial(size, np.array(counts) / sum(counts)).tolist()
        pairs = zip(cells, counts, strict=True)
        return [{**dict(zip(self.parents, cell, strict=True)), "count": count} for (cell,), count in pairs]

    def is_identified(self, cause, effect):
        """Tian's algorithm: each district of the effect's remaining ancestors must follow from that of the graph."""
        everything = set(self.parents)
        for district in self._districts(self._ancestors({effect}, everything - {cause})):
            within = everything
            while within != district:
                within = next(each for each in self._districts(within) if district <= each)
                ancestors = self._ancestors(district, within)
                if ancestors == within != district:
                    return False
                within = ancestors
        return True

    def _ancestors(self, names, within):
        more = names.union(*(within.intersection(self.parents[name]) for name in names))
        return names if more == names else self._ancestors(more, within)

    def _districts(self, names):
        found = [{name} for name in sorted(names)]
        for members in self.lists:
            linked = [each for each in found if each & set(members)]
            found = [each for each in found if each not in linked] + ([set().union(*linked)] if linked else [])
        return found


def random_graph(rng, names):
    """With lists that overlap."""
    parents = {name: rng.sample(names[:at], min(at, rng.choice([1, 1, 2]))) for at, name in enumerate(names)}
    while True:
        lists = rng.sample(list(itertools.combinations(names, 2)), rng.choice([2, 2, 3]))
        if set(lists[0]) & set(lists[1]):
            return Graph(rng, parents, lists)
