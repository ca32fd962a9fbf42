"""Several unknown mechanisms at once, against every corner of their polytopes, found here by brute force."""

import itertools
import math
from random import Random

import numpy as np
import pytest
from scipy.optimize import linprog

import plpcf
from plpcf.bounds.solvers import extremes
from tests.bounds.scm import Shape

WORLDS = [{}, {"x": 0}, {"x": 1}]
NECESSITY = [(1, "y", 0)], [(0, "x", 1), (0, "y", 1)]
SUFFICIENCY = [(2, "y", 1)], [(0, "x", 0), (0, "y", 0)]
BOTH = [(1, "y", 0), (2, "y", 1)], []
ACROSS_WORLDS = [(2, "y", 1)], [(1, "y", 0), (0, "a", 1)]  # Its denominator is unknown too.


class Network:
    """Every row of every mechanism has known chances, and nothing else is known."""

    def __init__(self, rng, parents, sizes=()):
        self.shape = Shape({name: dict(sizes).get(name, 2) for name in parents}, parents)
        # Few different counts make ties and zeros, and so degenerate corners.
        counts = rng.choice([[0, 1, 1, 2], range(1, 10), range(1, 1000)])
        self.tables = {
            name: [[rng.choice(counts) + (value == 1) for value in range(size)] for _ in self.shape.settings(own)]
            for (name, size), own in zip(self.shape.sizes.items(), parents.values(), strict=True)
        }

    def text(self, worlds=WORLDS):
        shape, lines = self.shape, []
        for name, parents in shape.parents.items():
            for setting, counts in zip(shape.settings(parents), self.tables[name], strict=True):
                given = shape.goal([(0, *pair) for pair in zip(parents, setting, strict=True)])
                for value, count in list(enumerate(counts))[1:]:
                    lines.append(
                        f":- assume(prob({shape.goal([(0, name, value)])} | {given}) = {count}/{sum(counts)})."
                    )
        return shape.declarations() + shape.interventions(worlds) + "\n".join(lines)

    def bounds(self, event, given):
        return plpcf.parse(self.text()).quantity(f"prob({self.shape.goal(event)} | {self.shape.goal(given)})")

    def equations(self, name):
        functions = np.array(self.shape.functions(name))
        rows = [(np.ones(len(functions)), 1)]
        for answers, counts in zip(functions.T, self.tables[name], strict=True):
            rows += [(answers == value, counts[value] / sum(counts)) for value in range(1, len(counts))]
        return map(np.array, zip(*rows, strict=True))

    def corners(self, name):
        matrix, targets = self.equations(name)
        bases = np.array(list(itertools.combinations(range(matrix.shape[1]), len(matrix))))
        bases = bases[abs(np.linalg.det(matrix.T[bases])) > 0.5]
        points = np.zeros((len(bases), matrix.shape[1]))
        np.put_along_axis(points, bases, np.linalg.inv(matrix.T[bases].swapaxes(1, 2)) @ targets, axis=1)
        return np.unique(points[points.min(axis=1) > -1e-12].round(13), axis=0)

    def holds(self, event):
        """With an axis for the response functions of each variable."""
        shape = self.shape
        functions = {name: np.array(shape.functions(name)) for name in shape.sizes}
        picks = dict(zip(functions, np.ix_(*(range(len(each)) for each in functions.values())), strict=True))
        found = np.ones([len(each) for each in functions.values()], bool)
        for world, asked, value in event:
            values = {}
            for name, parents in shape.parents.items():
                row = 0
                for parent in parents:
                    row = row * shape.sizes[parent] + values[parent]
                values[name] = WORLDS[world].get(name, functions[name][picks[name], row])
            found &= values[asked] == value
        return found

    def at_corners(self, event, names):
        """The axes of the first variables are replaced by ones for their corners, which come last."""
        chances = self.holds(event).astype(float)
        for name in names:
            chances = np.tensordot(chances, self.corners(name), (0, 1))
        return chances


def enumerated(network, event, given):
    tops, bottoms = (network.at_corners(each, network.tables) for each in (event + given, given))
    ratios = tops[bottoms > 1e-9] / bottoms[bottoms > 1e-9]
    return (ratios.min(), ratios.max()) if len(ratios) else None


def assert_is(found, ends):
    assert found.kind == "sharp"
    assert (found.lower, found.upper) == pytest.approx(ends, abs=1e-7)


@pytest.fixture
def always_branching(monkeypatch):
    """Small problems would otherwise be solved before it comes to branch and bound."""
    monkeypatch.setattr(extremes.Corners, "exhaust", lambda *_: False)


SMALL = [
    ({"x": "", "a": "x", "b": "xa", "c": "b", "y": "ac"}, {}),
    ({"x": "", "a": "x", "b": "x", "c": "ab", "y": "bc"}, {}),
    ({"x": "", "a": "x", "b": "a", "y": "xb"}, {"a": 3}),
    ({"w": "", "x": "w", "a": "wx", "b": "a", "y": "ab"}, {}),
]


@pytest.mark.parametrize("seed", range(16))
def test_the_ends_are_the_extremes_over_all_corners(seed, always_branching):
    event, given = (NECESSITY, SUFFICIENCY, BOTH, ACROSS_WORLDS)[seed // 4]
    rng = Random(seed)
    while not (ends := enumerated(network := Network(rng, *SMALL[seed % 4]), event, given)):
        pass
    assert_is(network.bounds(event, given), ends)


@pytest.mark.parametrize("seed", range(3))
def test_a_polytope_too_large_to_list_agrees_with_a_linear_program_at_each_corner_of_the_others(seed, always_branching):
    network = Network(Random(seed), {"x": "", "a": "x", "b": "x", "c": "a", "y": "abc"})
    costs = network.at_corners(BOTH[0], "xabc").reshape(256, -1).T
    matrix, targets = network.equations("y")
    least, most = (min(linprog(sign * cost, A_eq=matrix, b_eq=targets).fun for cost in costs) for sign in (1, -1))
    assert_is(network.bounds(*BOTH), (least, -most))


@pytest.mark.parametrize("seed", range(2))
def test_with_two_large_polytopes_the_witnesses_attain_the_ends_and_no_descent_passes_them(seed):
    network = Network(Random(seed), {"x": "", "a": "x", "b": "x", "c": "xab", "y": "abc"})
    found = network.bounds(*BOTH)
    assert found.kind == "sharp"
    for end in ("lower", "upper"):
        assert plpcf.parse(found.witness(end)).quantity("prob((\\+y', y''))") == pytest.approx(getattr(found, end))
    generator = np.random.default_rng(seed)
    tables = network.at_corners(BOTH[0], "xab").reshape(256, 256, -1)
    for table, sign in itertools.product(np.moveaxis(tables, -1, 0), (1, -1)):
        point, value = generator.normal(size=256), math.nan
        for name in "cycy":
            matrix, targets = network.equations(name)
            solved = linprog(sign * (table @ point if name == "c" else point @ table), A_eq=matrix, b_eq=targets)
            point, value = solved.x, sign * solved.fun
        assert found.lower - 1e-7 <= value <= found.upper + 1e-7


@pytest.mark.parametrize("chance", ["0.01", "1/10**9"])
def test_evidence_too_rare_for_floats_still_gives_the_closed_form(chance):
    sensors = 60
    lines = [f"[0.5,0.51]::s({at}) :- a, rare({at}). 0.5::s({at}) :- \\+a, rare({at})." for at in range(sensors)]
    text = f"[0.2,0.4]::a. {chance}::rare(_). {' '.join(lines)}"
    found = plpcf.parse(text).query("a", evidence=[f"s({at})" for at in range(sensors)])["a"]
    odds = 0.4 / 0.6 * 1.02**sensors
    assert_is(found, (0.2, odds / (1 + odds)))
