"""Bernstein's basis for the polynomials on a simplex, whose points are mixtures of a few corners."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from typing import NamedTuple

import numpy as np

from plpcf.base.arrays import Floats
from plpcf.bounds.solvers.unsuitable import Unsuitable

_MAX_AXIS = 1000


class Basis(NamedTuple):
    """The monomials of one degree in the weights of some points."""

    degree: int
    powers: np.ndarray
    places: dict[tuple[int, ...], int]
    multinomials: Floats
    peaks: Floats  # For each monomial, the weights at which it is largest.


@functools.lru_cache(maxsize=64)
def basis_of(size: int, degree: int) -> Basis:
    if math.comb(size + degree - 1, degree) > _MAX_AXIS:
        raise Unsuitable
    picks = itertools.combinations_with_replacement(range(size), degree)
    powers = [tuple(map(pick.count, range(size))) for pick in picks]
    places = {each: place for place, each in enumerate(powers)}
    peaks = np.array(powers) / degree if degree else np.full((1, size), 1 / size)
    return Basis(degree, np.array(powers), places, np.array(list(map(multinomial, powers)), float), peaks)


@functools.lru_cache(maxsize=64)
def halving(size: int, degree: int, kept: int, moved: int) -> Floats:
    """What becomes of the coefficients when one point moves half of the way to another (de Casteljau's rule)."""
    places = basis_of(size, degree).places
    matrix = np.zeros((len(places), len(places)))
    for powers, place in places.items():
        for count in range(powers[moved] + 1):
            source = list(powers)
            source[kept] += count
            source[moved] -= count
            matrix[place, places[tuple(source)]] = math.comb(powers[moved], count) / 2 ** powers[moved]
    return matrix


@functools.lru_cache(maxsize=4096)
def multinomial(powers: tuple[int, ...]) -> int:
    return math.factorial(sum(powers)) // math.prod(map(math.factorial, powers))


@functools.lru_cache(maxsize=64)
def multiples(size: int, degree: int, higher: int, apart: bool) -> Floats:
    """What becomes of the coefficients when a polynomial is multiplied by each monomial that raises it to a degree.

    The axes are for the old coefficient, the monomial and the new coefficient. Unless `apart`, they are summed.
    """
    own, factors, raised = (basis_of(size, each) for each in (degree, higher - degree, higher))
    found = np.zeros((len(own.places), len(factors.places) if apart else 1, len(raised.places)))
    for (powers, place), (more, factor) in itertools.product(own.places.items(), factors.places.items()):
        both = tuple(map(operator.add, powers, more))
        share = multinomial(powers) * multinomial(more) / multinomial(both)
        found[place, factor if apart else 0, raised.places[both]] += share
    return found
