"""Separate hidden causes and selected samples, against the random models that made the tables."""

import random

import pytest
from scipy import stats

import plpcf
from plpcf.bounds.constraints import rewriting
from plpcf.bounds.samples import fitting
from tests.bounds.latent import Graph, random_graph
from tests.bounds.test_samples import model, point

NAPKIN = {"w": "", "z": "w", "x": "z", "y": "x"}, ["wx", "wy"]
BACK_DOOR = {"z": "", "x": "z", "y": "xz"}
M_GRAPH = {"x": "", "m": "", "y": "x"}, ["xm", "my"]


def model_of(graph, cause, rows, more="", **options):
    text = f"{graph.declarations()} :- data('t.csv'). do({cause}'). do(\\+{cause}''). {more}"
    return plpcf.parse(text, tables={"t.csv": rows}, **options)


@pytest.mark.parametrize("seed", range(20))
def test_the_truth_is_inside_and_what_the_graph_identifies_is_a_point(seed):
    rng = random.Random(seed)
    graph = random_graph(rng, "abcy")
    cause = rng.choice(graph.parents["y"])
    effect, helped = model_of(graph, cause, graph.table()).query("y'", "(y', \\+y'')").values()
    truth = graph.chance(lambda world: world["y"], {cause: 1})
    assert effect.lower - 1e-9 <= truth <= effect.upper + 1e-9
    if graph.is_identified(cause, "y"):
        assert effect[:3] == (pytest.approx(truth), pytest.approx(truth), "sharp")
    truth = graph.chance(lambda one, other: one["y"] and not other["y"], {cause: 1}, {cause: 0})
    assert helped.lower - 1e-9 <= truth <= helped.upper + 1e-9


def test_the_m_graph_gives_frechets_bounds_with_witnesses_that_keep_the_causes_apart():
    graph = Graph(random.Random(3), *M_GRAPH)
    treated, untreated = (graph.chance(lambda world: world["y"], {"x": value}) for value in (1, 0))
    found = model_of(graph, "x", graph.table()).quantity("prob((y', \\+y''))")
    expected = max(0, treated - untreated), min(treated, 1 - untreated)
    assert found[:3] == (*map(pytest.approx, expected), "sharp")
    for end in ("lower", "upper"):
        witness = plpcf.parse(found.witness(end))
        assert witness.quantity("prob((y', \\+y'') | x)") == pytest.approx(getattr(found, end))


def test_an_interval_that_only_merged_causes_attain_is_not_called_sharp():
    """In a triangle of separate causes no end can be proved. With one cause for all, the same interval is sharp."""
    graph = Graph(random.Random(1), {"x": "", "m": "", "y": "x"}, ["xm", "my", "xy"])
    apart, merged = (
        model_of(graph, "x", graph.table(), more).query("y'")["y'"] for more in ("", ":- confounded([x, m, y]).")
    )
    assert (apart.kind, merged.kind) == ("outer", "sharp") and apart[:2] == pytest.approx(merged[:2])


def test_a_sample_from_the_napkin_is_fitted_to_its_verma_constraint():
    graph = Graph(random.Random(2), *NAPKIN)
    answers = model_of(graph, "x", graph.table(0, 10**6)).query("y'")
    found, fit = answers["y'"], answers.to_dict()["fit"]
    assert found.lower == found.upper == pytest.approx(graph.chance(lambda world: world["y"], {"x": 1}), abs=0.01)
    assert fit["degrees_of_freedom"] == 2 and not fit["exact"]


def test_the_treated_alone_settle_the_effect_in_the_m_graph():
    """As x and y share no cause, the treated settle P(y'). Only a model with none of them gives another value."""
    graph = Graph(random.Random(3), *M_GRAPH)
    rows = [{"x": 1, "m": m, "y": y, "count": 10 + 20 * y + m} for m in (0, 1) for y in (0, 1)]
    text = f"{graph.declarations()} :- data('t.csv', [given(x)]). do(x')."
    found = plpcf.parse(text, tables={"t.csv": rows}).query("y'")["y'"]
    assert found.lower <= 61 / 82 <= found.upper
    assert found[:3] == point(61 / 82)


@pytest.mark.parametrize("seed", range(6))
def test_the_napkin_is_identified_from_shares_that_floats_have_rounded(seed):
    graph = Graph(random.Random(seed), *NAPKIN)
    rows = graph.table()
    total = sum(row["count"] for row in rows)
    found = model_of(graph, "x", [row | {"count": row["count"] / total} for row in rows]).query("y'")["y'"]
    truth = pytest.approx(graph.chance(lambda world: world["y"], {"x": 1}), abs=1e-10)
    assert found[:3] == (truth, truth, "sharp")


def test_a_conditional_effect_is_a_point_though_the_plain_one_is_not():
    graph = Graph(random.Random(0), {"x": "", "z": "x", "w": "", "y": "z"}, ["xz", "xw", "wy"])
    plain, conditional = model_of(graph, "x", graph.table()).query("y'", "prob(y' | z')").values()
    both = graph.chance(lambda world: world["y"] and world["z"], {"x": 1})
    assert conditional[:3] == point(both / graph.chance(lambda world: world["z"], {"x": 1}))
    assert plain.upper - plain.lower > 0.01


def test_a_trial_of_another_variable_identifies_what_the_survey_does_not():
    graph = Graph(random.Random(0), {"z": "", "x": "z", "y": "x"}, ["zx", "zy"])
    tables = {"s": graph.table(), "t": graph.table(z=0) + graph.table(z=1)}
    alone, together = (
        plpcf.parse(f"{graph.declarations()} :- data(s). {trial}", tables=own).query("y'", do="x")["y'"]
        for trial, own in (("", {"s": tables["s"]}), (":- data(t, [z]).", tables))
    )
    assert together[:3] == point(graph.chance(lambda world: world["y"], {"x": 1}))
    assert alone.upper - alone.lower > 0.01


def test_the_napkin_is_identified_with_blanks_at_random():
    graph = Graph(random.Random(1), *NAPKIN)
    rows = graph.table() + [row | {"y": None} for row in graph.table() if row["x"]]
    text = f"{graph.declarations()} :- data(t, [missing(at_random)])."
    rows += [row for row in graph.table() if not row["x"]]
    found = plpcf.parse(text, tables={"t": rows}).query("y'", do="x")["y'"]
    assert found[:3] == point(graph.chance(lambda world: world["y"], {"x": 1}))


def cases_thrice_as_likely(rows):
    return [row | {"count": row["count"] * (1 + 2 * row["y"])} for row in rows]


def selection(graph, knows):
    prevalence = graph.chance(lambda world: world["y"], {})
    return {
        "rates": "0.3::s :- y. 0.1::s :- \\+y.",
        "prevalence": f":- mechanism(s, [y]). :- assume(prob(y) = {prevalence}).",
        "nothing": ":- mechanism(s, [y]).",
    }[knows]


@pytest.mark.parametrize("seed, knows", [(1, "rates"), (1, "prevalence"), (3, "rates"), (5, "prevalence")])
def test_a_case_control_study_identifies_what_a_survey_would(seed, knows):
    rng = random.Random(seed)
    graph = random_graph(rng, "abcy")
    cause = rng.choice(graph.parents["y"])
    fitted = model(graph.declarations() + selection(graph, knows), cases_thrice_as_likely(graph.table()), "given(s)")
    found, truth = fitted.query("y'", do=cause)["y'"], graph.chance(lambda world: world["y"], {cause: 1})
    assert found.lower - 1e-9 <= truth <= found.upper + 1e-9
    assert not graph.is_identified(cause, "y") or found[:3] == point(truth)


def test_a_sampled_case_control_study_is_fitted_and_still_gives_a_point():
    graph = Graph(random.Random(0), {"z": "", "x": "", "y": "xz"})
    rows = cases_thrice_as_likely(graph.table(0, 10**6))
    found = model(graph.declarations() + selection(graph, "prevalence"), rows, "given(s)", fit=True).query("y'", do="x")
    assert found["y'"].lower == found["y'"].upper
    assert found["y'"][:3] == point(graph.chance(lambda world: world["y"], {"x": 1}), 0.005)


def test_an_adjusted_odds_ratio_needs_no_prevalence_but_a_risk_does():
    graph = Graph(random.Random(2), BACK_DOOR)
    fitted = model(
        graph.declarations() + selection(graph, "nothing"), cases_thrice_as_likely(graph.table()), "given(s)"
    )
    exposed, unexposed = (graph.chance(lambda world: world["y"], {"z": 1, "x": x}) for x in (1, 0))
    odds = "prob(y | x, z) / prob(\\+y | x, z) / (prob(y | \\+x, z) / prob(\\+y | \\+x, z))"
    assert fitted.quantity(odds)[:3] == point(exposed / (1 - exposed) / (unexposed / (1 - unexposed)))
    assert fitted.quantity("prob(y | x, z)")[:2] == pytest.approx((0, 1), abs=1e-5)


def test_a_register_of_the_treated_settles_their_own_risk_only():
    graph = Graph(random.Random(2), {"w": "", **BACK_DOOR, "z": "w"})
    fitted = model(graph.declarations(), [row for row in graph.table() if row["x"]], "given(x)")
    risk = graph.chance(lambda world: world["x"] and world["y"], {}) / graph.chance(lambda world: world["x"], {})
    assert fitted.quantity("prob(y | x)")[:3] == point(risk)
    assert fitted.quantity("prob(y' | x)", do="\\+x")[:2] == pytest.approx((0, 1))


@pytest.mark.parametrize("seed", range(12))
def test_causes_too_large_for_linear_programs_are_still_identified(seed, monkeypatch):
    monkeypatch.setattr(rewriting, "_MAX_IF_SEPARATE", 8)
    rng = random.Random(seed)
    graph = random_graph(rng, "abcdy")
    cause = rng.choice("abcd")
    effect = model_of(graph, cause, graph.table()).query("y'", "y")["y'"]
    truth = graph.chance(lambda world: world["y"], {cause: 1})
    assert effect.lower - 1e-9 <= truth <= effect.upper + 1e-9
    assert not graph.is_identified(cause, "y") or effect[:3] == point(truth)


CHAIN_OF_CAUSES = {"a": "", "b": "a", "c": "a", "d": "c", "e": "d", "y": "a"}, ["ce", "cy", "be"]


@pytest.mark.parametrize("as_shares", [True, False])
def test_causes_too_large_to_fit_go_by_the_identification_formula(as_shares):
    graph = Graph(random.Random(0), *CHAIN_OF_CAUSES)
    rows = graph.table() if as_shares else graph.table(0, 10**6)
    if as_shares:
        total = sum(row["count"] for row in rows)
        rows = [row | {"count": row["count"] / total} for row in rows]
    found = model_of(graph, "a", rows).query("y'")["y'"]
    assert found[:3] == point(graph.chance(lambda world: world["y"], {"a": 1}), 1e-8 if as_shares else 0.005)


@pytest.mark.parametrize(
    "shape, more",
    [(NAPKIN, {"y": "xz"}), (({"w": "", "m": "", "x": "w", "y": "x"}, ["wm", "my"]), {"y": "xw"})],
)
def test_the_identification_formula_comes_with_a_test_of_the_verma_constraints(shape, more, monkeypatch):
    monkeypatch.setattr(rewriting, "_MAX_IF_SEPARATE", 8)
    graph, other = Graph(random.Random(1), *shape), Graph(random.Random(1), shape[0] | more, shape[1])
    fits = [model_of(graph, "x", graph.table(seed, 5000)).query("y'").to_dict()["fit"] for seed in range(30)]
    assert stats.kstest([fit["p_value"] for fit in fits], "uniform").pvalue > 0.01
    assert all(fit["untested"] for fit in fits)
    assert not min(fits, key=lambda fit: fit["p_value"])["is_maximum"]  # A sample may also meet them by chance.
    with pytest.raises(plpcf.Error, match=r"an effect on .* that is not chance"):
        model_of(graph, "x", other.table(0, 50_000)).query("y'")
    with pytest.raises(plpcf.Error, match="no counts"):
        model_of(graph, "x", [row | {"count": row["count"] / 50_000} for row in other.table(0, 50_000)]).query("y'")


def test_a_fit_of_separate_causes_that_is_given_up_still_leaves_a_point(monkeypatch):
    monkeypatch.setattr(fitting, "_NEGLIGIBLE_GAIN", -1)
    graph = Graph(random.Random(2), *NAPKIN)
    found = model_of(graph, "x", graph.table(0, 10**6)).query("y'")["y'"]
    assert found[:3] == point(graph.chance(lambda world: world["y"], {"x": 1}), 0.01)


def test_the_formula_needs_no_cells_of_variables_that_do_not_act_on_the_outcome(monkeypatch):
    """A front door, in which b only shares hidden causes. The cells of x and m are all seen, or else one is not."""
    monkeypatch.setattr(rewriting, "_MAX_IF_SEPARATE", 8)
    graph = Graph(random.Random(0), {"x": "", "b": "", "m": "x", "y": "m"}, ["xb", "by", "xy"])
    rows = graph.table(0, 10**5)
    seen, unseen = (
        model_of(graph, "x", [row for row in rows if not all(row[name] for name in names)], fit=True).quantity(
            "prob(y'')"
        )
        for names in ("xbm", "xm")
    )
    assert seen[:3] == point(graph.chance(lambda world: world["y"], {"x": 0}), 0.05)
    assert unseen.upper - unseen.lower > 0.01
