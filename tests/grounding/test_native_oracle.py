"""Both grounders agree with running random programs as Prolog."""

import os
from random import Random

import pytest

import plpcf
from tests.oracle.prolog import Author, atom_text, chances

SCRIPTS = 20 * int(os.environ.get("PLPCF_EXAMPLES") or 1)


@pytest.mark.parametrize("batch", range(4))
def test_random_programs(batch, verdicts):
    compared = 0
    for seed in range(batch * SCRIPTS, (batch + 1) * SCRIPTS):
        author = Author(rng := Random(seed))
        script = author.write()
        pattern = tuple(rng.choice([None, None, rng.randrange(3)]) for _ in range(author.arities["r"]))
        expected = chances(script, [("r", pattern, world) for world in (0, 1)])
        if expected is None:
            continue
        compared += any(0 < chance < 1 for chance in expected.values())
        for shortcuts in (True, False):
            model = plpcf.parse(script.text(), fractions=True, shortcuts=shortcuts)
            answers = model.query(atom_text("r", pattern), atom_text("r'", pattern))
            assert {name: chance for name, chance in answers.items() if chance} == expected, f"{seed}\n{script.text()}"
    assert compared >= SCRIPTS // 5
    assert verdicts and all(verdicts)
