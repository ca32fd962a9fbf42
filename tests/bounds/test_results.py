"""Witness files, outer bounds, and intervals as Python objects."""

import json
import pickle

import pytest

import plpcf
from plpcf import bounds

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


def test_intervals_compare_and_pickle_without_their_witnesses():
    one, other = (plpcf.parse(TWO_RATIOS).quantity("prob(a)") for _ in range(2))
    copy = pickle.loads(pickle.dumps(one))
    assert one == other == copy and len({one, other, copy}) == 1
    with pytest.raises(plpcf.Error, match="no witness"):
        copy.witness("lower")


def test_with_no_time_to_search_the_bound_is_outer_and_holds_the_sharp_one(monkeypatch):
    text = "[0,1]::a. [0,1]::b. :- assume(prob((a, b)) = 0.25). query((a ; b))."
    monkeypatch.setattr(bounds, "_DEFAULT_SECONDS", 0)
    (found,) = plpcf.parse(text).query().values()
    assert found.kind == "outer" and found.lower <= 0.75 <= found.inner[0] + 1e-6 and found.inner[1] <= 1 <= found.upper
    assert found.to_dict()["inner"] == {"lower": found.inner[0], "upper": found.inner[1]}
    assert "(outer, attained [" in str(found) and not found.witnesses
