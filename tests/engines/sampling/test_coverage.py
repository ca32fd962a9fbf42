"""Intervals against exact answers, on random models with rare evidence and rare goals among them."""

from collections import Counter
from random import Random

import numpy as np
import pytest
from scipy.stats import binom

import plpcf
from plpcf.base.figures import Estimate, ends
from plpcf.engines.sampling.evidence import abduction
from plpcf.engines.sampling.margins import Margin

QUANTITIES = [
    "prob(v(A)')",
    "prob(v(B)')",
    "prob((v(A)', v(B)', \\+v(C)))",
    "prob(v(A)') - prob(v(A))",
    "prob(v(A)' | v(C))",
    "expect(count(v(_)'))",
    "expect(count(v(_)) - count(v(_)'))",
    "prob(v(A)') * prob(v(B))",
    "max(prob(v(A)'), prob(v(A)))",
    "prob(v(B)') / (0.1 + prob(v(B)))",
]


def random_model(chance):
    """Noisy rules with negation, a disjunction, a cycle and a count."""
    size = chance.randint(7, 11)

    def weight():
        return chance.choice([0.001, 0.01, 0.03, 0.99]) if chance.random() < 0.3 else round(chance.uniform(0.1, 0.9), 2)

    def literal(before):
        return chance.choice(["", "", "\\+"]) + f"v({chance.randrange(before)})"

    lines = [f"{weight()}::v(0).", f"{weight()}::v(1).", "0.5::w(0); 0.3::w(1); 0.02::w(2) :- v(0).", "v(2) :- w(1)."]
    for atom in range(2, size):
        for _ in range(chance.randint(1, 2)):
            lines.append(f"{weight()}::v({atom}) :- {', '.join(literal(atom) for _ in range(chance.randint(1, 2)))}.")
    ring = chance.randrange(3, size - 2)
    lines += [f"0.5::v({ring}) :- v({ring + 1}).", f"0.5::v({ring + 1}) :- v({ring}).", f"v({size - 1}) :- w(2)."]
    lines = [line for line in lines if not (f"::v({ring + 1}) :-" in line and f"\\+v({ring})" in line)]
    seen = [literal(size) for _ in range(chance.randint(0, 5))]
    seen += chance.choice([[], [], [f"count(v(_)) >= {chance.randint(2, size - 2)}"]])
    lines += [f"evidence({each})." for each in seen] + [f"do({literal(4)})."]
    atoms = {name: str(chance.randrange(4, size)) for name in "ABC"}
    asked = [each.replace("v(_)'", "v'(_)") for each in QUANTITIES]
    for name, atom in atoms.items():
        asked = [each.replace(f"v({name})'", f"v'({atom})").replace(f"v({name})", f"v({atom})") for each in asked]
    return "\n".join(lines), asked


def outcomes(seeds, precision=0.02):
    """How often intervals covered the truth, in all and for the rare kinds."""
    found = Counter()
    for seed in seeds:
        text, asked = random_model(Random(seed))
        try:
            exact = plpcf.parse(text).query(*asked)
        except plpcf.Error as error:
            assert "impossible" in error.message
            continue
        try:
            sampled = plpcf.parse(text, engine="sample", seed=seed, precision=precision).query(*asked)
        except plpcf.Error as error:
            assert "the samples cannot" in error.message
            found["refused"] += 1
            continue
        pairs = [*zip(exact.values(), sampled.values(), strict=True)]
        for truth, figure in [*pairs, (exact.evidence_probability, sampled.evidence_probability)]:
            lower, upper = ends(figure)
            is_covered = lower - 1e-12 * abs(lower) <= truth <= upper + 1e-12 * abs(upper)
            if not isinstance(figure, Estimate):
                assert figure == pytest.approx(truth, abs=1e-12), (seed, text)
                continue
            kinds = {
                "all": True,
                "rare goal": 0 < abs(truth) < 1e-3,
                "rare evidence": exact.evidence_probability < 1e-3,
            }
            for kind in filter(kinds.get, kinds):
                found[kind] += 1
                found[kind, "covered"] += is_covered
    return found


def without_compiling(monkeypatch):
    """These models are small enough for every part to compile, which would leave nothing to the particles."""
    monkeypatch.setattr(abduction, "_MOST_FAILURES", 0)
    monkeypatch.setattr(abduction.Abduction, "_is_slow", lambda self, rejection: rejection.rate < 0.2)


@pytest.mark.parametrize("by_particles", [False, True])
def test_intervals_cover_the_truth_93_times_in_100(by_particles, monkeypatch):
    if by_particles:
        without_compiling(monkeypatch)
    found = outcomes(range(70))
    assert found["all"] > 300 and found["rare goal"] > 10 and found["rare evidence"] > 20 and found["refused"] <= 2
    for kind in ("all", "rare goal", "rare evidence"):
        assert found[kind, "covered"] >= 0.93 * found[kind], found


def test_the_interval_of_a_proportion_covers_it_95_times_in_100_by_the_binomial_law():
    """With a sample to a group, the jackknife gives the usual variance."""
    samples = 400
    margins = [
        Margin.of_ratio(None, 1.0 * (np.arange(samples) < hits), np.ones(samples), samples, 0, 1)
        for hits in range(samples + 1)
    ]
    lower, upper = np.array([margin.ends for margin in margins]).T
    for chance in np.geomspace(1e-4, 0.5, 200):
        assert binom.pmf(np.flatnonzero((lower <= chance) & (chance <= upper)), samples, chance).sum() >= 0.95
