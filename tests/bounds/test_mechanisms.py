"""Unknown mechanisms with random surveys and trials, against the models that made the tables."""

import random

import pytest

import plpcf
from tests.bounds.scm import Shape, exact_bounds

SURVEY, TRIAL = ("xy", ""), ("xy", "x")
WORLDS = [{}, {"x": 1}, {"x": 0}]


def shape(names, parents, confounded=(), **sizes):
    return Shape({name: sizes.get(name, 2) for name in names}, parents, confounded)


# Here the tables settle all but the first group, so one linear program is the reference.
LINEAR = {
    "survey": (shape("xy", {"y": "x"}, ["xy"]), [SURVEY]),
    "trial": (shape("xy", {"y": "x"}, ["xy"]), [TRIAL]),
    "both": (shape("xy", {"y": "x"}, ["xy"]), [SURVEY, TRIAL]),
    "doses": (shape("xy", {"y": "x"}, ["xy"], x=3), [SURVEY, TRIAL]),
    "grades": (shape("xy", {"y": "x"}, ["xy"], y=3), [SURVEY, TRIAL]),
    "instrument": (shape("zxy", {"x": "z", "y": "x"}, ["xy"]), [("zxy", "z"), ("zxy", "")]),
}
OTHERS = {
    "front door": (shape("xmy", {"m": "x", "y": "m"}, ["xy"]), [("xmy", "")]),
    "mediation": (shape("xmy", {"m": "x", "y": "xm"}), [("xmy", "")]),
    "confounded mediator": (shape("xmy", {"m": "x", "y": "xm"}, ["my"]), [("xmy", "")]),
    "covariate": (shape("zxy", {"x": "z", "y": "zx"}, ["xy"]), [("zxy", ""), TRIAL]),
    "chain": (shape("xmy", {"m": "x", "y": "m"}, m=3), [("xmy", "")]),
    "separate tables": (shape("xmy", {"m": "x", "y": "m"}), [("xm", ""), SURVEY]),
    "napkin": (shape("wzxy", {"z": "w", "x": "z", "y": "x"}, ["wxy"]), [("wzxy", "")]),
}


def random_question(rng, form, rarity):
    """A model, an event, and evidence that the model can give."""

    def fact(world, name):
        return world, name, rng.randrange(form.sizes[name])

    while True:
        model = form.random_model(rng, rng.choice([2, 3, 6]), rarity)
        event = [fact(world, "y") for world in rng.choice([[1], [2], [1, 2]])]
        given = [fact(0, name) for name in "xy" if rng.random() < 0.5]
        if form.probability(model, event, given, WORLDS) is not None:
            return model, event, given


def bounds(form, tables, model, event, given, folder, **options):
    data = "".join(form.data(model, folder / f"{at}.csv", *table) for at, table in enumerate(tables))
    question = f"evidence({form.goal(given)}). query({form.goal(event)})."
    (found,) = (
        plpcf.parse(form.declarations() + data + form.interventions(WORLDS) + question, **options).query().values()
    )
    return found


def check_witnesses(interval, form, tables, model, tolerance=0):
    """Each witness gives its end, and the frequencies of every table."""
    for end in ("lower", "upper"):
        text = interval.witness(end)
        assert list(plpcf.parse(text).query().values()) == [pytest.approx(getattr(interval, end), abs=1e-6)]
        bare = plpcf.parse("\n".join(line for line in text.splitlines() if not line.startswith(("do(", "evidence("))))
        for names, imposed in tables:
            for arm in form.settings(imposed):
                worlds = [{}, dict(zip(imposed, arm, strict=True))]
                world = int(bool(arm))
                cells = [[(world, *pair) for pair in zip(names, cell, strict=True)] for cell in form.settings(names)]
                do = [form.goal([(1, *pair)]) for pair in worlds[1].items()]
                found = bare.query(*map(form.goal, cells), do=do).values()
                expected = [float(form.probability(model, cell, [], worlds)) for cell in cells]
                assert list(found) == pytest.approx(expected, rel=1e-6, abs=tolerance + 1e-15)


@pytest.mark.parametrize("rarity", [1, 10**6, 10**12])
@pytest.mark.parametrize("name", LINEAR)
def test_the_ends_are_those_of_an_exact_linear_program(name, rarity, tmp_path):
    rng, (form, tables) = random.Random(f"{name} {rarity}"), LINEAR[name]
    for _ in range(3):
        model, event, given = random_question(rng, form, rarity)
        found = bounds(form, tables, model, event, given, tmp_path)
        check_witnesses(found, form, tables, model)
        expected = exact_bounds(form, model, tables, event, given, WORLDS)
        assert (found.lower, found.upper, found.kind) == (*map(float, expected), "sharp")


@pytest.mark.parametrize("rarity", [1, 10**6])
@pytest.mark.parametrize("name", OTHERS)
def test_the_truth_lands_inside_and_witnesses_reach_the_ends(name, rarity, tmp_path):
    rng, (form, tables) = random.Random(f"{name} {rarity}"), OTHERS[name]
    for _ in range(2):
        model, event, given = random_question(rng, form, rarity)
        found = bounds(form, tables, model, event, given, tmp_path)
        assert found.kind == "sharp"
        assert found.lower - 1e-6 <= form.probability(model, event, given, WORLDS) <= found.upper + 1e-6
        check_witnesses(found, form, tables, model)


@pytest.mark.parametrize("name", ["survey", "both", "grades"])
def test_a_tolerance_widens_the_bounds_and_moves_no_frequency_further(name, tmp_path):
    form, tables = LINEAR[name]
    model, event, given = random_question(random.Random(name), form, 1)
    strict, loose = (bounds(form, tables, model, event, given, tmp_path, tolerance=each) for each in (0, 0.02))
    assert loose.kind == "sharp" and loose.lower <= strict.lower and strict.upper <= loose.upper
    check_witnesses(loose, form, tables, model, tolerance=0.02)


def test_a_program_large_enough_for_the_solver_keeps_the_frechet_bounds(tmp_path):
    form = shape("xy", {"y": "x"}, ["xy"], x=4, y=6)
    model = form.random_model(random.Random(1), 40)
    event = [(1, "y", 0), (2, "y", 0)]
    found = bounds(form, [SURVEY, TRIAL], model, event, [], tmp_path)
    assert found.kind == "sharp" and found.lower <= form.probability(model, event, [], WORLDS) <= found.upper
    assert found.upper <= min(form.probability(model, [each], [], WORLDS) for each in event) + 1e-12
    assert list(plpcf.parse(found.witness("upper")).query().values()) == [pytest.approx(found.upper)]
