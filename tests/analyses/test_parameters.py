"""Named parameters, sweeps and compiled functions."""

import json
import pickle
from random import Random

import numpy as np
import pytest

import plpcf

MODELS = {
    "plain": "p::a. q*p::b :- a. (1-q)**2::b. 0.3::c(1); 0.6::c(2). y :- b, c(1). y :- a, \\+b. do(\\+a).",
    "soft": "p/2::a; q/2::b. 0.4::c(1). y :- a, c(1). y :- b. do(p = q/3).",
    "monotone": """:- noise(z, monotone). 0.4::c(1). y :- z(2). do(\\+c(1)).
        p/2::z(1); q/2::z(2) :- c(1).  q/2::z(1); 0.3::z(2) :- \\+c(1).""",
    "gumbel": """:- noise(z, gumbel). 0.4::c(1). y :- z(2). do(\\+c(1)).
        p/2::z(1); q/2::z(2) :- c(1).  q/3::z(1); 0.3::z(2); p/3::z(3) :- \\+c(1).""",
    "other functions": "sin(p)::a. 1-exp(-q)::y :- a. min(p,q)::y. 0.3::c(1). do(\\+a).",
}
GOALS = ("y'", "log(1 + prob(y')) - 2*prob(c(1) | \\+y')")


def model_at(name, p=0.5, q=0.5):
    return plpcf.parse(f":- parameter(p, {p}). :- parameter(q, {q}). {MODELS[name]}")


@pytest.mark.parametrize("name", MODELS)
def test_a_compiled_function_agrees_with_each_model_and_with_differences(name):
    random = Random(0)
    points = np.array([[round(random.uniform(0.05, 0.95), 3) for _ in range(6)] for _ in "pq"])
    function = model_at(name, p=0, q=1).compile(*GOALS, evidence="y")
    inputs = {"p": points[0], "q": points[1]}
    expected = [list(model_at(name, *point).query(*GOALS, evidence="y").values()) for point in points.T]
    assert pytest.approx(np.array(expected)) == np.array(list(function(inputs).values())).T
    inputs["c(1)"] = 0.25
    gradient = function.gradient(inputs)
    for each, value in inputs.items():
        above, below = (function(inputs | {each: value + step}) for step in (1e-6, -1e-6))
        for goal in function.outputs:
            assert gradient[goal][each] == pytest.approx((above[goal] - below[goal]) / 2e-6, abs=1e-6)


def test_the_gradient_holds_at_the_edges_and_at_ties():
    function = plpcf.parse(":- parameter(p, 0). p::a. 0.5::b. y :- a, b. do(p = 0.2).").compile("y", "y'")
    gradient = function.gradient(p=[0, 0.2, 1])
    assert gradient["y"]["p"] == pytest.approx([0.5] * 3) and gradient["y'"]["p"] == pytest.approx([0] * 3)


def test_inputs_broadcast_and_impossible_evidence_is_nan():
    function = plpcf.parse("0.5::a. 0.5::b. y :- a ; b.").compile("a", evidence="y")
    result = function(a=[0, 0.5], b=[[0], [1]])
    assert result["a"] == pytest.approx(np.array([[np.nan, 1], [0, 0.5]]), nan_ok=True)
    assert result.to_dict() == {"a": [[None, 1], [0, 0.5]]} and len(result.to_records()) == 4


@pytest.mark.parametrize(
    "inputs, message",
    [
        ({"rat": 0.1}, "did you mean rate"),
        ({"rate": [0.1, 2]}, "2 is not between 0 and 1"),
        ({"s(1)": 0.9}, "sum of at most 1"),
        ({"rate": float("nan")}, "not between"),
        ({"rate": "high"}, "neither a number"),
        ({"rate": [0, 1], "s(1)": [0, 0, 0]}, "broadcast"),
        ({"twice": 0.5}, "written once"),
    ],
)
def test_bad_inputs(inputs, message):
    model = plpcf.parse(":- parameter(rate, 0.3). rate::a. 0.5::s(1); 0.5::s(2). 0.1::twice. 0.2::twice.")
    with pytest.raises(plpcf.Error, match=message):
        model.compile("a")(inputs)


@pytest.mark.parametrize("options", [{}, {"fractions": True}])
def test_sweeps(options):
    model = plpcf.parse(":- parameter(rate, 0.4). rate::a. evidence(a). do(rate = 0.1). query(a').", **options)
    assert model.sweep("rate", "0:0.2:0.05").answers["a'"] == [None, 1, 1, pytest.approx(2 / 3), pytest.approx(0.5)]
    assert model.sweep("rate'", [0, 0.3, 0.5]).answers["a'"] == pytest.approx([0, 0.75, 1])


@pytest.mark.parametrize("values", ["0:1", "0:1:0", "1:0:0.1", "0:0.1:1", "0.1:0.1:0.9", "low,high", "0:1:1e-9"])
def test_bad_sweeps(values):
    with pytest.raises(plpcf.Error, match="sweep"):
        plpcf.parse(":- parameter(rate, 0.4). rate::a.").sweep("rate", values, "a")


def test_a_name_with_a_variable_is_no_parameter():
    with pytest.raises(plpcf.Error, match="must be ground"):
        plpcf.parse(":- parameter(risk(high), 0.4). group(high). risk(G)::ill :- group(G).")


def test_the_command_sweeps_and_draws(cli, tmp_path):
    (tmp_path / "m.pl").write_text(":- parameter(rate, 0.4). rate::a. [0.5,1]::b. query((a, b)).")
    document = json.loads(cli("m.pl", "--sweep", "rate=1:0:-1", "--json", "--plot", "m.svg").stdout)
    assert [(each["lower"], each["upper"]) for each in document["answers"]["a,b"]] == [(0.5, 1), (0, 0)]
    assert "<svg" in (tmp_path / "m.svg").read_text()


def test_the_uses_of_an_interval_are_tied():
    model = plpcf.parse(":- parameter(p, [0.2,0.7]). p::a. 1-p::b. p/2::c(1); p/2::c(2).")
    answers = model.query("a, b", "prob(a) + prob(b)", "prob(a) - 2*prob(c(2))")
    assert [each[:2] for each in answers.values()] == [
        pytest.approx(ends, abs=1e-6) for ends in [(0.16, 0.25), (1, 1), (0, 0)]
    ]


def test_a_soft_intervention_beside_an_interval():
    model = plpcf.parse(":- parameter(p, [0.2,0.4]). p::a. evidence(a). query(a').")
    assert model.query(do="p = 0.1")["a'"][:2] == pytest.approx((0.25, 0.5))
    with pytest.raises(plpcf.Error, match="raise or lower"):
        model.query(do="p = 0.3")


@pytest.mark.parametrize(
    "text, message",
    [
        ("P::a :- P is rate*2.", "not in a body"),
        ("a :- rate = 0.3.", "not in a body"),
        ("rat::a.", "did you mean the parameter rate"),
        ("0.3::a. do(rate = 0.2).", "changes nothing"),
        ("rate::a. do(rate = 1.5).", "1.5 is not between"),
        ("rate::a. do(rate = 0.1). do(rate = 0.2).", "differently"),
        ("rate::a. rate(0.3). do(rate = 0.2).", "both a parameter and a predicate"),
        ("rate::a. :- parameter(rate, 0.4).", "declared twice"),
        ("e::a. :- parameter(e, 0.4).", "already has a meaning"),
        ("p*p::a. :- parameter(p, [0,1]).", "linear"),
    ],
)
def test_a_parameter_that_would_not_be_followed_is_refused(text, message):
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(f":- parameter(rate, 0.3). {text}").query("a", every_world=True)


def test_a_function_can_be_pickled():
    model = plpcf.parse(":- parameter(rate, 0.3). rate::ill. 0.5::cough :- ill.", parameters={"rate": 0.4})
    function = pickle.loads(pickle.dumps(model.compile("cough'", evidence=["ill"], do={"rate": 0.1})))
    assert function.inputs == {"rate": 0.4}
    assert function(rate=[0.2, 0.5])["cough'"] == pytest.approx([0.5 * 0.1 / 0.2, 0.5 * 0.1 / 0.5])


@pytest.mark.parametrize("dialect", ["", ":- use_module(library(pita))."])
def test_a_sweep_puts_the_steps_of_a_function_where_exact_arithmetic_does(dialect):
    steps = ["floor(r*100)/100", "ceiling(r*100)/100", "integer(r*100)/100", "round(r)/2", "(1+sign(r*100-29))/2"]
    facts = " ".join(f"a({number}):{step}." for number, step in enumerate(steps))
    text, values = f"{dialect} :- parameter(r, 0.5). {facts} query(a(_)).", [0.07, 0.29, 0.5, 0.57]
    swept = plpcf.parse(text).sweep("r", values).answers
    for position, value in enumerate(values):
        expected = dict(plpcf.parse(text, parameters={"r": value}).query())
        assert {label: figures[position] for label, figures in swept.items()} == pytest.approx(expected)
