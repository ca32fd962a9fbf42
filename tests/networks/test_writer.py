"""The imported model against enumeration of the network."""

import itertools
import re
from fractions import Fraction
from random import Random

import pytest

import plpcf
from tests.networks import nets

NOISES = ("independent", "monotone", "gumbel", "unknown")


def ends(figure):
    return tuple(figure[:2]) if isinstance(figure, plpcf.Interval) else (figure, figure)


@pytest.mark.parametrize("noise", ["independent", "monotone", "gumbel"])
@pytest.mark.parametrize("seed", range(8))
def test_the_joint_and_the_effects_are_the_networks(imported, noise, seed):
    nodes = nets.random_network(Random(seed))
    model = plpcf.parse(imported(nets.hugin(nodes), noise=noise), fractions=True, shortcuts=seed % 5 > 0)
    worlds = {",".join(f"{name}({state})" for name, state in world.items()): p for world, p in nets.joint(nodes)}
    assert dict(model.query(*worlds)) == worlds
    effects = {f"{name}'({state})": p for (name, state), p in nets.marginals(nodes, {"v1": "s1"}).items()}
    assert dict(model.query(*effects, do={"v1": "s1"})) == effects


@pytest.mark.parametrize("seed", range(10))
def test_unknown_noise_keeps_the_marginals(imported, seed):
    nodes = nets.random_network(Random(seed), most_states=2 + seed % 2, size=4 - seed % 2, least=seed < 4)
    model = plpcf.parse(imported(nets.hugin(nodes), noise="unknown"))
    for (name, state), chance in nets.marginals(nodes).items():
        (figure,) = model.query(f"{name}({state})").values()
        assert ends(figure) == pytest.approx((chance, chance), abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_monotone_noise_is_one_threshold_for_each_variable(imported, seed):
    nodes = nets.random_network(Random(seed), size=3, most_states=4)
    expected = {f"v2({one}),v2'({other})": 0 for one, other in itertools.product(nodes[2].states, repeat=2)}
    for thresholds in itertools.product(range(10), repeat=3):
        actual, supposed = (nets.by_thresholds(nodes, thresholds, imposed)["v2"] for imposed in ({}, {"v0": "s1"}))
        expected[f"v2({actual}),v2'({supposed})"] += Fraction(1, 1000)
    model = plpcf.parse(imported(nets.xmlbif(nodes), noise="monotone"), fractions=True)
    assert dict(model.query(*expected, do={"v0": "s1"})) == expected


@pytest.mark.parametrize(
    "noise, expected",
    [
        ("independent", (0.75, 0.75)),
        ("monotone", (15 / 19, 15 / 19)),
        ("gumbel", (15 / 19, 15 / 19)),
        ("unknown", (14 / 19, 15 / 19)),
    ],
)
def test_each_noise_gives_its_own_counterfactual(root, noise, expected):
    """Two rows have 0.95 and 0.75. Both hold with their product, with their minimum, or within Fréchet's bounds."""
    text = plpcf.import_network(root / "programs/sprinkler.bif", noise=noise)
    assert text.startswith(f"% Imported from 'sprinkler.bif' with --noise {noise}.\n% Assumed beyond the tables:")
    seen = {"sprinkler": "on", "rain": "yes", "grass": "wet"}
    (figure,) = plpcf.parse(text).query("grass'(wet)", evidence=seen, do={"sprinkler": "off"}).values()
    assert ends(figure) == pytest.approx(expected)


@pytest.mark.parametrize("noise", NOISES)
def test_rounded_rows_are_rescaled_exactly_and_visibly(imported, noise):
    text = imported(
        """variable a { type discrete [2] {x, y}; }  variable b { type discrete [3] {p, q, r}; }
        probability (a) { table 0.25, 0.75; }
        probability (b | a) { (x) 0.333, 0.333, 0.333; (y) 0.17, 0.17, 0.67; }""",
        noise=noise,
    )
    assert "summed to 0.999, and is rescaled" in text and "summed to 1.01, and is rescaled" in text
    expected = Fraction(1, 4) / 3 + Fraction(3, 4) * Fraction(67, 101)
    (figure,) = plpcf.parse(text, fractions=True).query("b(r)").values()
    assert ends(figure) == pytest.approx((expected, expected)) if noise == "unknown" else figure == expected


def test_tiny_chances_keep_every_digit(imported):
    text = imported("variable a { type discrete [2] {x, y}; } probability (a) { table 1.25E-300 1; }")
    (chance,) = plpcf.parse(text, fractions=True).query("a(x)").values()
    assert chance / (1 - chance) == Fraction(125, 10**302)


def chain(names, states):
    nodes = [nets.Node(names[0], states, [], {(): [3, 7]})]
    for name in names[1:]:
        nodes.append(nets.Node(name, states, nodes[-1:], {(states[0],): [9, 1], (states[1],): [4, 6]}))
    return nodes


def check_names(text, nodes, shortcuts=True):
    """Asks for each variable by the name that its declaration has, in the actual world and with the first one set."""
    declared = re.findall(r"^:- values\((.+?), \[(.*)\]\)\.$", text, re.MULTILINE)
    declared = [(name, values.split(", ")) for name, values in declared]
    assert len(declared) == len(nodes)
    model = plpcf.parse(text, shortcuts=shortcuts)
    goals, (first, values) = [f"{name} = {values[0]}" for name, values in declared], declared[0]
    answers = model.query(*goals, do=f"{first} = {values[1]}", every_world=True)
    worlds = nets.marginals(nodes), nets.marginals(nodes, {nodes[0].name: nodes[0].states[1]})
    expected = [world[node.name, node.states[0]] for node in nodes for world in worlds]
    assert [end for figure in answers.values() for end in ends(figure)] == pytest.approx(
        [end for chance in expected for end in (chance, chance)]
    )


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(
    "names",
    [
        ["do", "query", "evidence", "do_"],
        ["length", "number", "atom", "call"],
        ["not", "mod", "is", "true"],
        ["prob", "P", "values", "data"],
        ["Age", "age", "_", "1"],
        ["\\+", ",", ":-", "[]"],
        ["it's", "its", "a'", "a"],
        ['say "so"', "two\nlines. query(x).", "% no\\", "größe"],
        ["$choose", "seq", "consult", "t"],
    ],
)
def test_any_name_of_a_variable_stays_a_name(imported, names, noise):
    nodes = chain(names, ["yes", "no"])
    for shortcuts in (True, False):
        check_names(imported(nets.bif_rows(nodes), noise=noise), nodes, shortcuts)


@pytest.mark.parametrize(
    "states", [["true", "false"], ["TRUE", "True"], ["1", "01"], ["-1", "1.0"], ["<5", "[]"], ["a'", "a"], ["_", "is"]]
)
def test_any_name_of_a_state_stays_a_name(imported, states):
    nodes = chain(["a", "b"], states)
    for noise, shortcuts in itertools.product(NOISES, (True, False)):
        check_names(imported(nets.xmlbif(nodes), noise=noise), nodes, shortcuts)


def test_only_names_with_a_meaning_change(imported):
    text = imported(nets.hugin(chain(["length", "do", "do_", "Age", "Age_row"], ["0", "1"])), noise="monotone")
    assert "% The network calls this do, " in text and text.count("The network calls") == 1
    for expected in ("length(0)", "do__(1)", "do_(1)", "'Age'(0)", "'Age_row'(0)"):
        assert expected in text


def test_the_command_reads_a_pipe_and_writes_a_model(cli, root):
    cli("import", "-", "--noise", "monotone", "-o", "lawn.pl", input=(root / "programs/sprinkler.bif").read_text())
    assert cli("lawn.pl", "-q", "rain = yes").stdout == "rain(yes): 0.3\n"
    assert cli("import", "lawn.pl", status=1).stderr.startswith("lawn.pl:5:1: this is not a Bayesian network")
