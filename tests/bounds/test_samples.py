"""The fit to samples and its test, against closed forms, SciPy and simulation."""

import itertools
import random
import re

import numpy as np
import pytest
from scipy import optimize, stats

import plpcf
from plpcf.bounds import knowledge
from tests.bounds.latent import Graph

CAUSE = ":- mechanism(x, []). :- mechanism(y, [x])."
APART = ":- mechanism(x, []). :- mechanism(y, [])."
INSTRUMENT = ":- mechanism(z, []). :- mechanism(x, [z]). :- mechanism(y, [x]). :- confounded([x, y])."


def table(names, counts):
    """From counts by cell, in which _ is a blank, or from a list of those of all cells in order."""
    if not isinstance(counts, dict):
        counts = dict(zip(map("".join, itertools.product("01", repeat=len(names))), counts, strict=True))
    cells = ([None if value == "_" else int(value) for value in cell] for cell in counts)
    return [dict(zip(names, cell, strict=True), count=n) for cell, n in zip(cells, counts.values(), strict=True)]


def model(text, rows, stated="", **options):
    return plpcf.parse(f"{text}\n:- data('t.csv', [{stated}]).", tables={"t.csv": rows}, **options)


def point(value, slack=1e-8):
    return pytest.approx(value, abs=slack), pytest.approx(value, abs=slack), "sharp"


def test_independence_is_fitted_by_the_margins_and_tested_as_scipy_does():
    answers = model(APART, table("xy", [300, 200, 330, 170])).query("(x, y)")
    expected = stats.chi2_contingency([[300, 200], [330, 170]], correction=False, lambda_="log-likelihood")
    assert answers["(x, y)"][:3] == point(0.5 * 0.37)
    fit = answers.to_dict()["fit"]
    assert (fit["deviance"], fit["degrees_of_freedom"], fit["p_value"]) == pytest.approx((expected[0], 1, expected[1]))
    assert f"1 degree of freedom, p = {expected[1]:.2g}" in str(answers)


def test_the_test_keeps_its_level_on_sparse_tables():
    """With about two subjects to a cell, the plain chi-square would reject a fifth of these at 0.05."""
    names = "abcdefgh"
    text = " ".join(f":- mechanism({name}, [])." for name in names)
    counts = np.random.default_rng(0).multinomial(500, np.full(256, 1 / 256), size=40).tolist()
    found = [model(text, table(names, each), fit=True).query("a").to_dict()["fit"]["p_value"] for each in counts]
    assert stats.kstest(found, "uniform").pvalue > 0.01


def test_a_precise_clause_keeps_its_probability_and_is_tested_too():
    answers = model("0.5::x. :- mechanism(y, [x]).", table("xy", [40, 12, 8, 40])).query("y")
    assert answers["y"][:3] == point((12 / 52 + 40 / 48) / 2)
    assert answers.to_dict()["fit"]["deviance"] == pytest.approx(stats.power_divergence([52, 48], lambda_=0)[0])


@pytest.mark.parametrize("relation", ["=", ">="])
def test_a_known_prevalence_steers_the_fit(relation):
    """The table is saturated, so the fit keeps P(x | y) and P(x | not y), and takes P(y) as it is told."""
    fitted = model(f"{CAUSE} :- assume(prob(y) {relation} 0.5).", table("xy", [40, 10, 15, 35]), fit=True)
    answers = fitted.query("x")
    assert answers["x"][:3] == point((15 / 55 + 35 / 45) / 2)
    fit = answers.to_dict()["fit"]
    assert fit["deviance"] == pytest.approx(stats.power_divergence([55, 45], lambda_=0)[0])
    assert fit["breaks_inequality"] == (relation == ">=")


def test_a_survey_and_a_trial_are_pooled_where_nothing_is_confounded():
    tables = {"s.csv": table("xy", [40, 10, 10, 40]), "t.csv": table("xy", [75, 25, 30, 70])}
    found = plpcf.parse(f"{CAUSE} :- data('s.csv'). :- data('t.csv', [x]).", tables=tables).query("y'", do="x")
    assert found["y'"][:3] == point(110 / 150) and found.to_dict()["fit"]["degrees_of_freedom"] == 2


def test_a_setting_that_the_sample_never_shows_stays_unknown():
    text = ":- mechanism(a, []). :- mechanism(b, []). :- mechanism(y, [a, b])."
    fitted = model(text, table("aby", [50, 40, 4, 1, 2, 3, 0, 0]))
    assert fitted.query("y'", do=["a", "b"])["y'"] == plpcf.Interval(0, 1)
    assert fitted.query("y'", do="a")["y'"][:2] == pytest.approx((0.95 * 0.6, 0.95 * 0.6 + 0.05))


def test_a_derived_column_is_fitted_within_the_intervals():
    counts = {"00": 47, "01": 22, "11": 31}
    found = model("[0,1]::a. [0,0.25]::b. y :- a. y :- b.", table("ay", counts), fit=True).query("y")
    assert found["y"][:3] == point(1 - 0.69 * 0.75) and found.to_dict()["fit"]["breaks_inequality"]


def test_blanks_at_random_are_fitted_as_an_optimiser_does():
    counts = {"00": 30, "01": 10, "10": 12, "11": 28, "_0": 5, "_1": 20, "0_": 9, "__": 3}

    def loss(chances):
        x, low, high = chances
        cells = {"00": (1 - x) * (1 - low), "01": (1 - x) * low, "10": x * (1 - high), "11": x * high}
        rows = (sum(p for cell, p in cells.items() if re.match(row.replace("_", "."), cell)) for row in counts)
        return -np.dot(list(counts.values()), np.log(list(rows)))

    best = optimize.minimize(loss, [0.5] * 3, method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-13}).x
    assert model(CAUSE, table("xy", counts), "missing(at_random)").quantity("prob(y | x)")[:3] == point(best[2], 1e-6)


def test_blanks_at_random_do_not_settle_what_no_row_shows():
    fitted = model(CAUSE, table("xy", {"0_": 50, "1_": 50, "_0": 20, "_1": 80}), "missing(at_random)")
    assert fitted.quantity("prob(y | x)")[:2] == pytest.approx((0.6, 1))
    fitted = model(CAUSE, table("xy", {"00": 30, "01": 20, "1_": 50}), "missing(at_random)")
    assert fitted.quantity("prob(y | x)") == plpcf.Interval(0, 1)


def test_unknown_blanks_may_hide_a_cause_or_an_effect():
    fitted = model(CAUSE, table("xy", {"00": 30, "01": 10, "10": 10, "11": 30, "_1": 10, "1_": 10}), "missing(unknown)")
    assert fitted.quantity("prob(y | x)")[:3] == (pytest.approx(30 / 50), pytest.approx(50 / 60), "sharp")


def test_unknown_blanks_are_fitted_where_the_strata_disagree_by_chance():
    counts = {"00": 45, "01": 54, "0_": 1, "10": 55, "11": 44, "1_": 1}
    answers = model(APART, table("xy", counts), "missing(unknown)").query("y")
    assert answers["y"][:3] == point(99 / 200, 1e-6) and not answers.to_dict()["fit"]["breaks_inequality"]


def test_a_sample_selected_on_the_cause_settles_only_the_effect():
    fitted = model(f"{CAUSE} [0.1,0.9]::s :- x. 0.5::s :- \\+x.", table("xy", [40, 10, 10, 40]), "given(s)")
    assert fitted.quantity("prob(y | x)")[:3] == point(0.8)
    assert fitted.query("x")["x"][:2] == pytest.approx((5 / 14, 5 / 6))


def test_a_sample_selected_on_the_effect_settles_the_odds_ratio():
    text = f"{CAUSE} [0.01,1]::s :- y. 0.1::s :- \\+y."
    odds = "prob(y | x) / prob(\\+y | x) / (prob(y | \\+x) / prob(\\+y | \\+x))"
    found = model(text, table("xy", [70, 40, 30, 60]), "given(s)", timeout=5).quantity(odds)
    assert found[:3] == point(3.5, 1e-6)


def test_a_case_control_sample_and_the_prevalence_settle_the_risk():
    text = f"{CAUSE} :- mechanism(s, [y]). :- assume(prob(s | y) >= 0). :- assume(prob(y) = 0.01)."
    found = model(text, table("xy", [70, 40, 30, 60]), "given(s)").quantity("prob(y | x)")
    assert found[:3] == point(0.006 / (0.006 + 0.3 * 0.99), 1e-6)


@pytest.mark.parametrize(
    "counts, message",
    [([400, 100, 100, 400], "that is not chance"), ([0.26, 0.24, 0.24, 0.26], "no counts")],
)
def test_a_misfit_is_refused_unless_the_user_insists(counts, message):
    with pytest.raises(plpcf.Error, match=rf"the data in t.csv: P\(.*y \| .*x\) should be .*{message}") as caught:
        model(APART, table("xy", counts)).query("x")
    assert "--fit" in caught.value.hint
    assert model(APART, table("xy", counts), fit=True).query("(x, y)")["(x, y)"][:3] == point(0.25)


def test_a_broken_inequality_names_the_smallest_tolerance():
    """Without x, the instrumental inequality is 0.6 + 0.6 <= 1, and each side must give 0.1."""
    rows = table("zxy", [60, 10, 20, 10, 10, 60, 10, 20])
    with pytest.raises(plpcf.Error, match="break an inequality") as caught:
        model(INSTRUMENT, rows, "z").query("y")
    assert "--tolerance 0.1 lets each frequency move just far enough" in caught.value.hint
    with pytest.raises(plpcf.Error, match="even with the tolerance"):
        model(INSTRUMENT, rows, "z", tolerance=0.099).query("y")
    assert model(INSTRUMENT, rows, "z", tolerance=0.1).query("y'", do="\\+x")["y'"][:3] == point(0.5)
    assert model(INSTRUMENT, rows, "z", fit=True).query("y'", do="\\+x")["y'"][:3] == point(0.5)


@pytest.mark.parametrize("culprit", ["monotone(y, [x])", "assume(prob(y | x) = 0.9)", "assume(prob(y | x) = 0)"])
def test_a_misfit_points_at_the_assumption_without_which_the_data_fit(culprit):
    text = f"{CAUSE}\n:- assume(prob(x) >= 0.1).\n:- {culprit}.\n:- assume(prob(x) =< 0.9)."
    with pytest.raises(plpcf.Error, match="with this assumption") as caught:
        model(text, table("xy", [45, 55, 50, 50])).query("y")
    assert caught.value.span.line == 3


def test_the_nearest_monotone_model_pools_the_rates_that_are_out_of_order():
    fitted = model(f"{CAUSE} :- monotone(y, [x]).", table("xy", [45, 55, 150, 150]), fit=True)
    assert fitted.query("y'", do="x")["y'"][:3] == point(205 / 400)


def test_a_verma_constraint_is_fitted_and_counted():
    graph = Graph(random.Random(4), {"a": "", "b": "a", "c": "b", "d": "c"}, ["bd"])
    answers = model(graph.declarations(), graph.table(0, 10**6)).query("d'", do="c")
    assert answers["d'"][:3] == point(graph.chance(lambda world: world["d"], {"c": 1}), 0.01)
    assert answers.to_dict()["fit"]["degrees_of_freedom"] == 4  # Two for c and a given b, and two that are Verma's.


def test_unknown_blanks_in_many_columns_leave_each_row_its_worst_case():
    text = f"{CAUSE} :- mechanism(a, [y]). :- mechanism(b, [a])."
    counts = {"0000": 30, "0111": 10, "1001": 10, "1110": 30, "_1_0": 10, "1_1_": 10}
    found = model(text, table("xyab", counts), "missing(unknown)").query("y'", do="x")["y'"]
    assert found[:3] == (pytest.approx(30 / 50), pytest.approx(50 / 60), "outer")


def test_unknown_blanks_in_a_covariate_give_the_extremes_over_all_fillings():
    text = ":- mechanism(z, []). :- mechanism(x, [z]). :- mechanism(y, [x, z]). do(x'). do(\\+x'')."
    without, having, blank = counts = np.array([[76, 31, 24, 33], [22, 13, 21, 54], [9, 4, 5, 8]])
    rows = table(
        "zxy", dict(zip(map("".join, itertools.product("01_", "01", "01")), counts.ravel().tolist(), strict=True))
    )

    def effect(shares, sign):
        cells = np.reshape([without + shares * blank, having + (1 - shares) * blank], (2, 2, 2))
        rates = cells[..., 1] / cells.sum(axis=2)
        return sign * cells.sum(axis=(1, 2)) @ (rates[:, 1] - rates[:, 0]) / cells.sum()

    ends = [sign * optimize.minimize(effect, [0.5] * 4, sign, bounds=[(0, 1)] * 4, tol=1e-12).fun for sign in (1, -1)]
    found = model(text, rows, "missing(unknown)").quantity("prob(y') - prob(y'')")
    assert found[:3] == (*(pytest.approx(end, abs=1e-6) for end in ends), "sharp")


def test_small_strata_do_not_pin_down_what_unknown_blanks_hide():
    """Only ones are blanked. With a stratum for each subject, the likeliest fit would be the complete rows' rate."""
    names = "abcdey"
    text = " ".join(f":- mechanism({name}, [])." for name in names)
    counts = {"".join(cell) + "01_1"[at % 4]: 1 for at, cell in enumerate(itertools.product("01", repeat=5))}
    found = model(text, table(names, counts), "missing(unknown)").query("y")["y"]
    assert found[:2] == pytest.approx((0.5, 0.75))


def test_the_test_keeps_its_level_and_its_power_with_blanks_at_random():
    names = "abcdefg"
    text = " ".join(f":- mechanism({name}, [])." for name in names)

    def p_value(seed, agreement):
        generator = np.random.default_rng(seed)
        values = generator.random((400, len(names))) < 0.5
        values[:, 1] = values[:, 0] == (generator.random(400) < agreement)
        cells = np.where(generator.random(values.shape) < 0.15, None, values.astype(int)).tolist()
        rows = [dict(zip(names, cell, strict=True)) for cell in cells]
        return model(text, rows, "missing(at_random)", fit=True).query("a").to_dict()["fit"]["p_value"]

    assert stats.kstest([p_value(seed, 0.5) for seed in range(15)], "uniform").pvalue > 0.01
    assert p_value(0, 0.85) < 0.001


def test_an_assumed_ratio_steers_the_fit():
    counts = [70, 30, 45, 55]
    fitted = model(f"{CAUSE} :- assume(prob(y) / prob(x) = 1).", table("xy", counts), fit=True)
    # The fit has P(x, not y) = P(not x, y), as in McNemar's test.
    assert fitted.query("x")["x"][:3] == point((55 + (30 + 45) / 2) / 200)


def test_a_fit_that_is_cut_short_leaves_outer_bounds(monkeypatch):
    monkeypatch.setattr(knowledge, "_SHARE_FOR_THE_FIT", -1)
    answers = model(INSTRUMENT, table("zxy", [40, 10, 20, 30, 20, 10, 30, 140]), timeout=60).query("z", "y")
    assert answers["z"][:3] == point(2 / 3) and answers["y"][:3] == (0, 1, "outer")
    assert "neither finished nor tested" in str(answers)


def test_a_misfit_names_the_table_that_the_others_fit_without():
    tables = {name: table("xy", [40, 10, 10, 40]) for name in "ab"} | {"c": table("xy", [10, 40, 40, 10])}
    with pytest.raises(plpcf.Error, match="the data in c") as caught:
        plpcf.parse(f"{CAUSE} :- data(a). :- data(b). :- data(c).", tables=tables).query("y")
    assert "the others fit without c;" in caught.value.hint


def test_inequalities_that_are_too_many_to_test_are_named():
    rows = table("zxy", [60, 10, 20, 10, 10, 60, 10, 20])
    answers = model(INSTRUMENT, rows, "z", max_responses=8).query("y'", do="x")
    assert "not tested against the inequalities of x, y" in str(answers)
