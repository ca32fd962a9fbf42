"""The engines on models that are too large for enumeration, against answers that were worked out without them."""

import re
import subprocess
import sys
from random import Random

import pytest

import plpcf
from benchmarks.generators import Recipe


@pytest.mark.parametrize(
    ("recipe", "engine"),
    [
        (Recipe("walk", 60, first_order=True), "bdd"),
        (Recipe("smokers", 10, first_order=True), "bdd"),
        (Recipe("chain", 1200), "elimination"),
        (Recipe("network", 30), "elimination"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_engine_fits_the_structure(stages, recipe, engine):
    text, expected = recipe.generate(seed=3)
    assert dict(plpcf.parse(text).query()) == pytest.approx(expected, rel=1e-9)
    assert stages[-1][0] == f"engine {engine}"


def test_a_cycle_is_ordered_by_its_frontier(stages):
    """With causes before effects, its diagram needs more than twice the nodes."""
    text, expected = Recipe("smokers", 15).generate(seed=3)
    assert dict(plpcf.parse(text).query()) == pytest.approx(expected, rel=1e-9)
    assert int(re.fullmatch(r"(\d+) nodes", stages[-1][1])[1]) < 35_000


def test_a_small_network_needs_neither_numpy_nor_a_diagram(tmp_path):
    text, expected = Recipe("network", 12).generate(seed=3)
    (tmp_path / "network.pl").write_text(text)
    code = "import plpcf, sys; print(*dict(plpcf.load('network.pl').query()).values(), *sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout.split()
    assert list(map(float, printed[: len(expected)])) == pytest.approx(list(expected.values()))
    assert {"numpy", "oxidd.bcdd"}.isdisjoint(printed)


def test_a_model_too_hard_for_every_engine_is_refused():
    chance = Random(0)
    parities = [chance.sample(range(80), 12) for _ in range(60)]
    text = "".join(f"0.5::x{bit}.\n" for bit in range(80))
    for number, bits in enumerate(parities):
        text += f"p{number}_0 :- x{bits[0]}.\nevidence(p{number}_11).\n"
        for at, bit in enumerate(bits[1:]):
            text += f"p{number}_{at + 1} :- p{number}_{at}, \\+x{bit} ; \\+p{number}_{at}, x{bit}.\n"
    with pytest.raises(plpcf.LimitError, match="(?s)too hard.*elimination needs.*--estimate.*--max-memory"):
        plpcf.parse(text, max_memory=20).query("x0")


def test_nested_interventions_are_ordered_one_after_another(stages):
    """A spine whose places each lead to a hub. Near its top hang short branches, where other walkers are put."""
    spine, hubs, branches = range(40), range(100, 110), {2: 50, 3: 51, 4: 52, 5: 53}
    roads = {place: [*hubs, place + 1, *[branches.get(place)] * (place in branches)] for place in spine}
    roads |= {place: list(hubs) for place in (40, *branches.values())} | {hub: [999] for hub in hubs}
    text = "at(0).\n0.1::stuck(0).\n0.1::stuck(Y) :- go(X,Y).\nat(Y) :- go(X,Y).\n"
    for place, onward in roads.items():
        text += (
            "; ".join(f"1/{len(onward)}::go({place},{to})" for to in onward) + f" :- at({place}), \\+stuck({place}).\n"
        )
    do = {f"at({place})": True for place in (1, *branches.values())}
    assert 0.99 < plpcf.parse(text).query("at'(999)", evidence={"at(999)": False}, do=do)["at'(999)"] < 1
    assert int(re.fullmatch(r"(\d+) nodes", stages[-1][1])[1]) < 400_000


def test_a_deep_diagram_does_not_overflow_the_stack():
    size = 20_000
    text = "".join(f"0.0001::c{at}.\nany :- c{at}.\n" for at in range(size))
    answer = plpcf.parse(text, engine="bdd").query("c0", evidence=["any"])["c0"]
    assert answer == pytest.approx(0.0001 / (1 - 0.9999**size))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the address space")
def test_many_diagrams_fit_under_a_cap_on_memory(cli, root):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))

    assert "throws(suzy)" in cli("blame", root / "programs/rocks.pl", "--outcome", "shattered", preexec_fn=cap).stdout


def test_other_evidence_keeps_the_twin_and_other_interventions_do_not(root):
    model = plpcf.load(root / "programs/firing_squad.pl")
    asked = [({"s2": True}, "\\+s2"), ({"s2": False}, "\\+s2"), ({"s2": False}, "s2"), ({"s2": True}, "\\+s2")]
    found = [model.query("dead'", evidence=evidence, do=do)["dead'"] for evidence, do in asked]
    unordered = 0.1 * 0.01 * 0.99 + 0.9 * 0.99 * 0.01
    assert found == pytest.approx([109 / 120, unordered / (0.1 * 0.01 + 0.9 * 0.99), 1, 109 / 120])
