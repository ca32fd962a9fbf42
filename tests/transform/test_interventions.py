"""The index of targets, against a comparison of each with each."""

import random

from plpcf.base.errors import Source
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.terms import FALSE
from plpcf.syntax.unify import is_variant, overlap
from plpcf.transform.worlds.interventions import Intervention, Targets


def random_atom(rng):
    args = rng.choices(["a", "b", "1", "X", "Y", "_", "f(a)", "f(X)"], k=3)
    return parse_goal(Source("", f"p({', '.join(args)})"))


def test_the_index_finds_every_target_that_overlaps():
    rng = random.Random(0)
    for _ in range(30):
        given = [random_atom(rng) for _ in range(12)]
        targets = Targets(Intervention(1, term, FALSE, span) for term, span in given)
        assert all(any(is_variant(term, each.target) for each in targets) for term, _ in given)
        for _ in range(10):
            atom = random_atom(rng).term
            assert set(targets.overlapping(atom)) == {each for each in targets if overlap(each.target, atom)}
