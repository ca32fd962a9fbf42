"""Random constraints on conditional probabilities, large and tiny, against a fine grid of the models that meet them."""

import itertools
import random

import numpy as np
import pytest

import plpcf

WORLDS = list(itertools.product((False, True), repeat=3))
EDGE = np.logspace(-8, -1, 30)
GRID = np.concatenate([np.linspace(0, 1, 201), EDGE, 1 - EDGE])


def rules(name, worlds):
    bodies = (
        ", ".join(atom if value else f"\\+{atom}" for atom, value in zip("abc", each, strict=True)) for each in worlds
    )
    return " ".join(f"{name} :- {body}." for body in bodies)


def chance(worlds, chances):
    return sum(np.prod([p if value else 1 - p for p, value in zip(chances, each, strict=True)], 0) for each in worlds)


def conditional(rng):
    given = rng.sample(WORLDS, rng.choice([3, 5, 8]))
    return given[: rng.choice([1, 2])], given


def values_on_the_grid(constraint, target, objective):
    """The constraint is linear in each unknown, so one of them follows from the other two."""
    for solved in range(3):
        first, second = (each.ravel() for each in np.meshgrid(GRID, GRID))

        def at(value, solved=solved, others=(first, second)):
            return [*others[:solved], value + 0 * others[0], *others[solved:]]

        low, high = (chance(constraint[0], at(end)) - target * chance(constraint[1], at(end)) for end in (0, 1))
        with np.errstate(all="ignore"):
            point = at(low / (low - high))
            is_met = abs(chance(constraint[0], point) / chance(constraint[1], point) / target - 1) < 1e-10
            values = chance(objective[0], point) / chance(objective[1], point)
        yield from values[is_met & (point[solved] >= 0) & (point[solved] <= 1) & np.isfinite(values)]


@pytest.mark.parametrize("seed", range(8))
def test_every_model_on_the_grid_is_inside_and_some_come_near_the_ends(seed):
    rng = random.Random(seed)
    constraint, objective, target = conditional(rng), conditional(rng), rng.choice([0.3, 0.001, 0.00001])
    text = " ".join(map(rules, "efgh", [*constraint, *objective]))
    model = plpcf.parse(f"[0,1]::a. [0,1]::b. [0,1]::c. {text} :- assume(prob(e | f) = {target}).")
    found = model.quantity("prob(g | h)")
    values = list(values_on_the_grid(constraint, target, objective))
    assert found.lower - 1e-6 <= min(values) and max(values) <= found.upper + 1e-6
    assert found[:3] == (pytest.approx(min(values), abs=0.01), pytest.approx(max(values), abs=0.01), "sharp")
