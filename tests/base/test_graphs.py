from random import Random

import pytest

from plpcf.base.graphs import components, reachable


@pytest.mark.parametrize("seed", range(30))
def test_against_the_transitive_closure(seed):
    rng, vertices = Random(seed), range(8)
    edges = {vertex: rng.sample(vertices, rng.randint(0, 2)) for vertex in vertices}
    closure = {vertex: {vertex, *edges[vertex]} for vertex in vertices}
    for middle in vertices:
        for reached in closure.values():
            if middle in reached:
                reached |= closure[middle]
    roots = rng.choices(vertices, k=3)
    expected = sorted(set().union(*map(closure.get, roots)))
    assert sorted(reachable(roots, edges.get)) == expected

    done = []
    for component in components(roots, edges.get):
        first = component[0]
        assert set(component) == {other for other in closure[first] if first in closure[other]}
        done += component
        assert closure[first] <= set(done)
    assert sorted(done) == expected
