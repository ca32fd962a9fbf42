"""Witness files, outer bounds, and intervals as Python objects."""

import json
import pickle
from fractions import Fraction

import pytest

import plpcf
from plpcf.bounds.intervals import Clock, Searches
from plpcf.bounds.unknowns.space import ModelSpace

TWO_RATIOS = "[0,1]::a. [0,1]::b. :- quantity(a, prob(a)). :- quantity('A', prob(b | a)). :- quantity('../x', prob(b))."


def test_the_command_writes_a_witness_for_each_end(cli, root, tmp_path):
    done = cli(root / "programs/lipid.pl", "--witness", "out", "--json")
    assert not done.stderr
    assert len(list((tmp_path / "out").iterdir())) == 4
    for name, interval in json.loads(done.stdout)["answers"].items():
        for end in ("lower", "upper"):
            assert plpcf.load(tmp_path / f"out/{name}.{end}.pl").query()[name] == pytest.approx(interval[end])


def test_witnesses_have_safe_names_and_answer_the_other_questions_too(tmp_path):
    paths = plpcf.parse(TWO_RATIOS).query().write_witnesses(tmp_path)
    assert {each.name for each in tmp_path.iterdir()} == {
        f"{stem}.{end}.pl" for stem in ("a", "A-2", "x") for end in ("lower", "upper")
    }
    assert plpcf.load(paths[0]).query()["a"] == pytest.approx(0, abs=1e-6)


def test_a_witness_keeps_a_named_parameter():
    found = plpcf.parse(":- parameter(p, [0.2,0.4]). p::a. evidence(a). do(p = 0.1). query(a').").query()["a'"]
    assert [plpcf.parse(found.witness(end)).query()["a'"] for end in ("lower", "upper")] == pytest.approx([0.25, 0.5])


def test_intervals_compare_and_pickle_without_their_witnesses():
    one, other = (plpcf.parse(TWO_RATIOS).quantity("prob(a)") for _ in range(2))
    copy = pickle.loads(pickle.dumps(one))
    assert one == other == copy and len({one, other, copy}) == 1
    with pytest.raises(plpcf.Error, match="no witness"):
        copy.witness("lower")


def test_with_no_time_at_all_the_bounds_are_those_that_any_probability_has(monkeypatch):
    monkeypatch.setattr(Clock, "DEFAULT_SECONDS", 0)
    model = plpcf.parse("[0,1]::a. [0,1]::b. :- assume(prob((a, b)) = 0.25).")
    assert model.query("(a ; b)")["(a ; b)"] == plpcf.Interval(0, 1, "outer")
    assert model.quantity("prob(a) - 2 * prob(b | a)") == plpcf.Interval(-2, 1, "outer")


def test_an_outer_interval_shows_what_was_attained():
    found = plpcf.Interval(0.1, 0.8, "outer", (0.2, 0.7))
    assert found.to_dict()["inner"] == {"lower": 0.2, "upper": 0.7}
    assert str(found) == "[0.1, 0.8] (outer, attained [0.2, 0.7])"


@pytest.mark.parametrize("is_rounded, shown", [(True, 0), (False, 1e-14)])
def test_the_noise_of_a_numerical_fit_is_not_shown(is_rounded, shown):
    space = ModelSpace({}, max_responses=1)
    space.is_rounded = is_rounded
    assert Searches(space, 1).interval(Fraction(1, 10**14)) == plpcf.Interval(shown, shown)
