"""Separate hidden causes, against the random models that made the tables."""

import random

import pytest

import plpcf
from tests.bounds.latent import Graph, random_graph

NAPKIN = {"w": "", "z": "w", "x": "z", "y": "x"}, ["wx", "wy"]
M_GRAPH = {"x": "", "m": "", "y": "x"}, ["xm", "my"]


def model_of(graph, cause, rows, more=""):
    text = f"{graph.declarations()} :- data('t.csv'). do({cause}'). do(\\+{cause}''). {more}"
    return plpcf.parse(text, tables={"t.csv": rows})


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


def test_a_model_that_selects_nobody_does_not_make_an_interval_sharp():
    """As x and y share no cause, the treated settle P(y'). Only a model with none of them gives another value."""
    graph = Graph(random.Random(3), *M_GRAPH)
    rows = [{"x": 1, "m": m, "y": y, "count": 10 + 20 * y + m} for m in (0, 1) for y in (0, 1)]
    text = f"{graph.declarations()} :- data('t.csv', [given(x)]). do(x')."
    found = plpcf.parse(text, tables={"t.csv": rows}).query("y'")["y'"]
    assert found.lower <= 61 / 82 <= found.upper
    assert (found[:2] if found.kind == "sharp" else found.inner) == pytest.approx((61 / 82, 61 / 82))


@pytest.mark.parametrize("seed", range(6))
def test_the_napkin_is_identified_from_shares_that_floats_have_rounded(seed):
    graph = Graph(random.Random(seed), *NAPKIN)
    rows = graph.table()
    total = sum(row["count"] for row in rows)
    found = model_of(graph, "x", [row | {"count": row["count"] / total} for row in rows]).query("y'")["y'"]
    truth = pytest.approx(graph.chance(lambda world: world["y"], {"x": 1}), abs=1e-10)
    assert found[:3] == (truth, truth, "sharp")
