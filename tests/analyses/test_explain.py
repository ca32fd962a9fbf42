"""Explanations whose figures can be worked out by hand."""

import json
import pickle

import pytest

import plpcf

SQUAD = """0.1::order.
0.99::s1_o. 0.01::s1_n. 0.99::s2_o. 0.01::s2_n.
s1 :- order, s1_o.
s1 :- \\+order, s1_n.
s2 :- order, s2_o.
s2 :- \\+order, s2_n.
dead :- s1.
dead :- s2.
evidence(s2). do(\\+s2). query(dead').
"""


def proof(explanation):
    return {step["atom"]: step["because"] for step in explanation["story"]["proof"]}


HERD = """{0}::wet. {1}::weak(1). {2}::weak(2). {3}::seen :- ill(_).
ill(X) :- weak(X), wet. ill(2) :- ill(1). ill(1) :- \\+wet, \\+weak(2).
evidence(seen). do(wet).
"""


@pytest.mark.parametrize(
    "quantity",
    [
        "expect(count(ill'(_)))",
        "expect(sum(X, ill'(X)) - 3 * count(ill(_)) + 1 | weak(1))",
        "log(prob(ill'(2)) / prob(ill(1) | \\+weak(2))) - atan(prob(ill'(1))) ** 2",
    ],
)
def test_the_influences_on_a_quantity_are_its_finite_differences(quantity):
    def value(shifted=None, step=0.0):
        chances = [p + step if name == shifted else p for name, p in priors.items()]
        return plpcf.parse(HERD.format(*chances, 0.5)).query(quantity).to_records()[0]["value"]

    priors = {"wet": 0.3, "weak(1)": 0.6, "weak(2)": 0.25}
    why = plpcf.parse(HERD.format(*priors.values(), 0.5) + f":- quantity(q, {quantity}).").explain()
    assert (why.query, why.answer, why.story) == ("q", pytest.approx(value()), None)
    assert "The value of q is" in why.text() and "The value of q is" in str(why.graph())
    for name in priors:
        assert why.choices[name].influence == pytest.approx((value(name, 1e-5) - value(name, -1e-5)) / 2e-5, abs=1e-6)


def test_an_explanation_comes_back_from_another_process():
    why = plpcf.parse(SQUAD).explain()
    back = pickle.loads(pickle.dumps(why))
    assert back.to_dict() == why.to_dict()
    assert str(back.graph()) == str(back.graph()) == str(why.graph())


def test_a_name_keeps_the_brackets_of_its_body():
    why = plpcf.parse("0.5::a. 0.5::b. 0.5::c. 0.4::d :- (a ; b), c.").explain("d")
    assert why.choices["d :- (a;b), c"].influence == pytest.approx(0.75 * 0.5)


def test_the_story_of_the_firing_squad():
    story = plpcf.parse(SQUAD).explain()["story"]
    assert story["probability"] == pytest.approx(0.1 * 0.99**4 / (0.108 * 109 / 120))
    assert story["surprises"] == ["order"]
    assert [(step["atom"], step["clause"]) for step in story["proof"]] == [
        ("dead'", "dead :- s1."),
        ("s1", "s1 :- order, s1_o."),
        ("order", "0.1::order."),
        ("s1_o", "0.99::s1_o."),
    ]
    assert story["differences"] == [{"atom": "s2'", "actual": True, "what_if": False, "target": True}]


def test_a_negated_goal_is_traced_back_to_the_target():
    story = plpcf.parse("0.9::a. b :- a. c :- b. evidence(c). do(\\+a).").explain("\\+c'")["story"]
    assert [difference["atom"] for difference in story["differences"]] == ["a'", "b'", "c'"]


def test_parameters_and_clauses_add_up_their_choices():
    text = ":- parameter(rate, 0.4). p(1). p(2). rate/2::ill(X) :- p(X). both :- ill(1), ill(2). query(both)."
    explanation = plpcf.parse(text).explain()
    assert explanation.choices["ill(1) :- p(1)"].influence == pytest.approx(0.2)
    assert explanation.parameters == pytest.approx({"rate": 0.2, "ill(X) :- p(X)": 0.4})


def test_a_soft_intervention_moves_with_its_parameter():
    """The answer is 0.2 / rate."""
    text = ":- parameter(rate, 0.5). rate::ill. evidence(ill). do(rate = 0.2). query(ill')."
    explanation = plpcf.parse(text).explain()
    assert explanation.parameters == pytest.approx({"rate": -0.2 / 0.5**2})
    assert explanation.choices["noise of ill from 0 to 0.2"].posterior == pytest.approx(0.4)


@pytest.mark.parametrize("value", [0, 1])
def test_a_certain_choice_has_an_influence(value):
    text = f":- parameter(rate, {value}). rate::a. 1.0::b. 0.3::c. d :- a, b, c. query(d)."
    found = plpcf.parse(text).explain().parameters
    assert found == pytest.approx({"rate": 0.3, "a": 0.3, "b": 0.3 * value, "c": value})


def test_many_certain_choices_are_left_out_and_counted():
    explanation = plpcf.parse("1.0::a(X) :- between(1, 20, X). 0.5::b. c :- b, count(a(_)) > 19. query(c).").explain()
    assert list(explanation.choices) == ["b"]
    assert explanation.notes() == ["20 probabilities of 0 or 1 are taken as certain, and are not listed."]


def test_equal_names_are_numbered():
    found = plpcf.parse("0.2::a. 0.5::a. query(a).").explain().choices
    assert {name: each.influence for name, each in found.items()} == pytest.approx({"a": 0.5, "a #2": 0.8})


def test_a_proof_leaves_a_cycle():
    text = "a :- b. b :- a. b :- c. 0.5::c. query(a)."
    assert proof(plpcf.parse(text).explain()) == {"a": ["b"], "b": ["c"], "c": []}


def test_a_proof_follows_the_branch_that_was_taken():
    text = "0.2::b. r(R) :- (b -> R = a ; R = c). query(r(a))."
    assert proof(plpcf.parse(text).explain()) == {"r(a)": ["b"], "b": []}


def test_an_impossible_goal_has_no_story():
    explanation = plpcf.parse(SQUAD).explain("s2'")
    assert (explanation.answer, explanation["story"]) == (0, None)


def test_the_text_is_short_unless_everything_is_asked_for():
    explanation = plpcf.parse("0.1::a(X) :- between(1, 40, X). b :- a(_). evidence(b). query(a(1)).").explain()
    assert len(str(explanation).splitlines()) < 30 < 80 < len(explanation.text(everything=True).splitlines())
    assert str(explanation.in_full()) == explanation.text(everything=True) != str(explanation)
    assert len(explanation.to_records()) == 40


def test_users_text_stays_text_in_a_notebook():
    assert "<b>" not in plpcf.parse("0.5::'<b>'. query('<b>').").explain()._repr_html_()


@pytest.mark.parametrize(
    ("text", "goals", "message"),
    [
        (SQUAD, ["dead'", "s1"], "one question"),
        (SQUAD, ["sqrt(prob(s2'))"], "no finite derivative"),
        (SQUAD, ["prob(dead' | s2')"], "condition .* is impossible"),
        (SQUAD, ["dead"], "no goal has a prime"),
        ("0.5::a.", [], "no query"),
        ("[0.2,0.5]::a.", ["a"], "one number for each probability"),
        ("0.5::a. b :- a. evidence(b). evidence(\\+a).", ["a"], "evidence is impossible"),
    ],
)
def test_refusals(text, goals, message):
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(text).explain(*goals)


def test_a_drawing_is_written_beside_the_answer(cli, tmp_path):
    (tmp_path / "squad.pl").write_text(SQUAD, encoding="utf-8")
    assert json.loads(cli("explain", "squad.pl", "--json", "-o", "squad.dot").stdout)["answer"] == pytest.approx(
        109 / 120
    )
    marked = [line for line in (tmp_path / "squad.dot").read_text(encoding="utf-8").splitlines() if "2.4" in line]
    assert any("order\\n0.1 → 0.917" in line for line in marked)
    assert sum(" -> " in line for line in marked) == 3


CHAIN = """:- parameter(rate, 0.3).
state(0, a). step(T, S) :- between(1, 2, T), S is T - 1.
rate::state(T, a); 0.25::state(T, b); 0.75-rate::state(T, c) :- step(T, S), state(S, _), \\+drug.
rate/2::state(T, a); 0.5::state(T, b); 0.5-rate/2::state(T, c) :- step(T, S), state(S, _), drug.
drug :- fail.
evidence(state(1, b)). evidence(state(2, a)). query((state'(1, b), state'(2, b))).
"""


@pytest.mark.parametrize("do", ["drug", "rate = 0.2"])
@pytest.mark.parametrize("noise", ["independent", "monotone", "gumbel"])
def test_a_parameter_under_shared_noise_has_the_slope_of_the_answer(noise, do):
    text = f":- noise(state(_), {noise}). do({do}). {CHAIN}"
    low, high = (next(iter(plpcf.parse(text, parameters={"rate": rate}).query().values())) for rate in (0.2999, 0.3001))
    explanation = plpcf.parse(text).explain()
    assert explanation.parameters["rate"] == pytest.approx((high - low) / 0.0002, abs=1e-5)
    assert noise == "independent" or list(explanation.parameters) == ["rate"]


def test_the_proof_of_a_total_lists_no_subsets():
    text = ":- use_module(library(lists)). 0.9::in(X) :- between(1, 40, X). "
    why = plpcf.parse(text + "full :- findall(X, in(X), L), sum_list(L, S), S >= 820.", timeout=60).explain("full")
    assert why.answer == pytest.approx(0.9**40) and why.story.probability == pytest.approx(1)
    assert [step.kind for step in why.story.proof] == ["rule"]
