"""The exact simplex method, against a textbook one on fractions and against known polytopes."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from plpcf.base.errors import OutOfTime
from plpcf.base.progress import time_limit
from plpcf.bounds.unknowns.restarts import restarting
from plpcf.bounds.unknowns.simplex import ExactSimplex
from tests.bounds.scm import least


def simplex(rows, targets):
    return ExactSimplex(np.array(rows, object), list(map(Fraction, targets)))


def point(program):
    return [Fraction(program.solution().get(at, 0), program.denominator) for at in range(program.matrix.shape[1])]


@pytest.mark.parametrize("width, size", [(8, 3), (8, 10**30), (410, 3), (510, 10**8)])
def test_the_optimum_is_exact_with_degenerate_corners_and_redundant_rows(width, size):
    rng = random.Random(width + size)
    rows = [[1] * width, *([rng.randint(0, size) for _ in range(width)] for _ in range(3))]
    rows.append([one + other for one, other in zip(rows[1], rows[2], strict=True)])
    targets = [Fraction(row[0] + 10**12 * row[1], 10**12 + 1) for row in rows]
    program = simplex(rows, targets)
    for scale in (1, 10**400):
        cost = [rng.randint(-5, 5) * scale + rng.randint(-1, 1) for _ in range(width)]
        program.minimise(np.array(cost, object))
        found = np.array(point(program))
        assert min(found) >= 0 and list(np.array(rows, object) @ found) == targets
        assert cost @ found == least(cost, rows, targets)


@pytest.mark.parametrize("width", [8, 410])
def test_a_restart_finds_the_optimum_for_other_targets_and_notices_impossible_ones(width):
    rng = np.random.default_rng(width)
    matrix = np.vstack([np.ones(width, int), rng.integers(0, 3, (3, width))])
    matrix = np.vstack([matrix, matrix[1] + matrix[2]])
    costs = rng.integers(-5, 5, (2, width))
    with restarting():
        for used in (1, 5, 2, 8, 1, 3):
            targets = [Fraction(int(each), used) for each in matrix[:, rng.integers(width, size=used)].sum(axis=1)]
            assert not ExactSimplex(matrix, [*targets[:-1], targets[-1] + Fraction(1, 10**30)]).is_feasible
            program = ExactSimplex(matrix, targets)
            for cost in costs:
                program.minimise(cost)
                found = np.array(point(program))
                assert min(found) >= 0 and list(matrix @ found) == targets
                assert cost @ found == least(cost.tolist(), matrix.tolist(), targets)


def test_a_restart_that_runs_out_of_time_leaves_a_corner():
    matrix, cost = np.array([[1, 1, 1], [0, 1, 2]]), np.array([0, -1, 0])
    with restarting():
        ExactSimplex(matrix, [Fraction(1), Fraction(1, 2)]).minimise(cost)
        program = ExactSimplex(matrix, [Fraction(1), Fraction(3, 2)])
        with pytest.raises(OutOfTime), time_limit(-1):
            program.minimise(cost)
        program.minimise(cost)
    assert point(program) == [0, Fraction(1, 2), Fraction(1, 2)]


@pytest.mark.parametrize("size", [1, 10**20])
def test_equations_that_miss_by_very_little_have_no_solution(size):
    rows = [[1, 1], [size, 0], [0, size]]
    assert simplex(rows, [1, Fraction(size, 3), Fraction(2 * size, 3)]).is_feasible
    assert not simplex(rows, [1, Fraction(size, 3), Fraction(2 * size, 3) + Fraction(1, 10**50)]).is_feasible
    assert not simplex(rows[:2], [1, Fraction(-1, 10**50)]).is_feasible


def test_the_corners_of_the_doubly_stochastic_matrices_are_the_permutations():
    cells = list(itertools.product(range(3), repeat=2))
    program = simplex([[int(cell[axis] == at) for cell in cells] for axis in (0, 1) for at in range(3)], [1] * 6)
    expected = {
        frozenset((3 * row + at, 1) for row, at in enumerate(each)) for each in itertools.permutations(range(3))
    }
    assert set(program.corners(max_bases=1000)) == expected
    assert program.corners(max_bases=3) == []
