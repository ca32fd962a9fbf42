"""Bootstrap intervals, against the binomial's and by their coverage."""

import numpy as np
import pytest
from scipy import stats

import plpcf
from plpcf.fitting import bootstrap
from tests.bounds.test_samples import CAUSE, model, table


def test_a_rate_gets_about_the_binomials_interval_and_one_seed_gives_one_result():
    rows = table("y", [30000, 10000])
    one, again, other = (
        model(":- mechanism(y, []). [0.1,0.2]::a.", rows, confidence=0.95, seed=seed).query("y", "a")
        for seed in (0, 0, 1)
    )
    assert one["y"].confidence[1:] == pytest.approx(stats.binomtest(10000, 40000).proportion_ci(), abs=0.0012)
    assert one["y"] == again["y"] != other["y"]
    assert one["a"].confidence is None and one.to_dict()["answers"]["y"]["confidence"]["level"] == 0.95


def test_an_outcome_that_was_never_seen_is_not_taken_for_impossible():
    found = model(":- mechanism(y, []).", table("y", [20, 0]), confidence=0.95).query("y")["y"]
    assert found.upper == 0 and 0.08 < found.confidence.upper < 0.2


def test_shares_cannot_be_resampled():
    with pytest.raises(plpcf.Error, match="holds shares"):
        model(":- mechanism(y, []).", table("y", [0.5, 0.5]), confidence=0.95).query("y")


def test_the_interval_covers_the_true_bounds_as_often_as_it_says(monkeypatch):
    """The range of benefit is [0.4, 0.6]. Each end is the furthest of 39 resamples: 2.15 standard errors out."""
    monkeypatch.setattr(bootstrap, "_FEWEST_RESAMPLES", 39)
    monkeypatch.setattr(bootstrap, "_RESAMPLES_IN_A_TAIL", 1)
    covered, widths = [], []
    for counts in np.random.default_rng(0).multinomial(200, [0.3, 0.2, 0.1, 0.4], size=30).tolist():
        fitted = model(CAUSE, table("xy", counts), confidence=0.899)
        _, lower, upper = fitted.quantity("prob((y', \\+y''))", do=["x'", "\\+x''"]).confidence
        covered.append(lower <= 0.4 and upper >= 0.6)
        widths.append(upper - lower)
    assert stats.binomtest(sum(covered), len(covered), 0.9, "less").pvalue > 0.05
    assert np.mean(widths) == pytest.approx(0.2 + 2.15 * (0.063 + 0.049), abs=0.04)


def rare_rate(counts, extra):
    """Over 32 strata, which smoothing alone would drown."""
    smoothed = counts + extra
    rate = (counts.sum(axis=-1) * smoothed[..., 1] / np.maximum(smoothed.sum(axis=-1), 1e-300)).sum(axis=(-1, -2))
    return rate / counts.sum(axis=(-1, -2, -3)), rate / counts.sum(axis=(-1, -2, -3))


def benefit(counts, extra):
    """Fréchet's bounds in each stratum. The upper one is a minimum of two rates, which here are tied."""
    untreated, treated = np.moveaxis((counts + extra)[..., 1] / (counts + extra).sum(axis=-1), -1, 0)
    return np.maximum(treated - untreated, 0).mean(axis=-1), np.minimum(treated, 1 - untreated).mean(axis=-1)


@pytest.mark.parametrize("ends, rates, size", [(rare_rate, (0.02, 0.02), 200), (benefit, (0.3, 0.7), 2000)])
def test_the_default_resamples_cover_where_plain_percentiles_fail(ends, rates, size):
    """Those would cover about 60% of the samples of the first, and 2% of the second."""
    chances = np.array([[[1 - rate, rate] for rate in rates]] * 16) / 32
    low, high = ends(chances, 0)
    covered = 0
    for counts in np.random.default_rng(0).multinomial(size, chances.ravel(), 40).astype(float):
        resamples = [bootstrap.resample(counts, np.ones(64, bool), 0, number) for number in range(200)]
        lows, highs = ends(*np.array(resamples).swapaxes(0, 1).reshape(2, 200, *chances.shape))
        own = bootstrap.FigureEnds(*ends(counts.reshape(chances.shape), 0))
        found = bootstrap.confidence_ends(own, list(map(bootstrap.FigureEnds, lows, highs)), 0.95)
        covered += found.low <= low and found.high >= high
    assert stats.binomtest(covered, 40, 0.95, "less").pvalue > 0.05
