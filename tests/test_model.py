"""The Python interface."""

import gc
import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from problog import get_evaluatable
from problog.logic import Constant, Not, Term
from problog.program import PrologString

import plpcf

SQUAD = r"""
0.1::order.
0.99::s(I) :- between(1, 2, I), order.
0.01::s(I) :- between(1, 2, I), \+order.
dead :- s(_).
"""
SKY = "0.2::sky(sun); 0.8::sky(rain). wet :- sky(rain)."


@pytest.fixture
def squad():
    return plpcf.parse(SQUAD, fractions=True)


def test_every_public_name_can_be_imported():
    assert all(getattr(plpcf, name).__name__ == name for name in plpcf.__all__)
    assert not hasattr(plpcf, "missing")


def test_several_files_make_one_model(tmp_path):
    (tmp_path / "model.pl").write_text(SQUAD)
    (tmp_path / "question.pl").write_text(r"evidence(s(2)). do(\+s(2)). query(dead).")
    answers = plpcf.load(tmp_path / "model.pl", str(tmp_path / "question.pl")).query()
    assert answers == pytest.approx({"dead": 1, "dead'": 109 / 120})


def test_parsed_text_names_files_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "sky.pl").write_text(SKY)
    monkeypatch.chdir(tmp_path)
    assert plpcf.parse(":- consult('sky.pl').").query("wet") == {"wet": 0.8}


@pytest.mark.parametrize(
    "false",
    [
        {"s(2)": False},
        {"s(2)": np.False_},
        {"s(2)": "false"},
        {Term("s", Constant(2)): False},
        r"\+s(2)",
        [r"\+s(2)"],
        ("s(2)=FALSE",),
        ["s(2),False"],
        [Not("\\+", Term("s", Constant(2)))],
    ],
    ids=repr,
)
def test_spellings_of_a_literal(squad, false):
    assert squad.query("dead'", evidence="s(2)", do=false) == {"dead'": Fraction(109, 120)}
    assert squad.query("dead", evidence=false) == {"dead": Fraction(99, 8920)}


def test_a_mapping_sets_and_observes_values():
    answers = plpcf.parse(SKY).query("wet", "wet'", evidence={"sky": "rain"}, do={"sky": "sun"})
    assert answers == {"wet": 1, "wet'": 0}


def test_a_policy_is_given_as_text(squad):
    assert squad.query("dead'", do=r"do(s'(2), \+s'(1))") == {"dead'": 1}


def test_arguments_add_to_the_file_and_goals_replace_its_queries():
    model = plpcf.parse(SQUAD + r"evidence(s(1)). do(\+s(1)). query(order).", fractions=True)
    assert model.query("dead'", evidence={"order": False}) == {"dead'": Fraction(1, 100)}
    assert model.query("dead'", do={"s(2)": False}) == {"dead'": 0}
    assert model.query() == {"order": Fraction(11, 12), "order'": Fraction(11, 12)}


def test_an_intervention_needs_a_primed_goal(squad):
    with pytest.raises(plpcf.Error, match="no goal has a prime"):
        squad.query("dead", do="order")
    assert list(squad.query("dead", "order'", do="order")) == ["dead", "order'"]
    assert list(squad.query("dead", do=["order'", r"\+order''"], every_world=True)) == ["dead", "dead'", "dead''"]


def test_answers_are_a_read_only_mapping_that_takes_any_spelling(squad):
    answers = squad.query(Term("dead"), "s'(_)", do="order")
    assert list(answers) == ["dead", "s'(1)", "s'(2)"]
    assert answers["s( 1 )′"] == answers["s'(1)"] == Fraction(99, 100)
    assert answers[Term("dead")] == Fraction(1179, 10000)
    assert "s(1)" not in answers and "s(" not in answers
    with pytest.raises(TypeError):
        answers["dead"] = 0


def test_keys_can_be_asked_again():
    model = plpcf.parse("0.3::'New York'. 0.4::p('a b', [1, -2], 1 - 2). do('New York').")
    answers = model.query("('New York')'", "p(_, _, _)", r"p'(_, _, _), \+'New York'", "'New York' ; p(x, y, z)")
    assert list(answers.values()) == pytest.approx([1, 0.4, 0.28, 0.3])
    assert model.query(*answers) == answers


def test_results_convert_for_json_and_pandas(squad):
    answers = squad.query("dead", evidence="order")
    assert json.loads(json.dumps(answers.to_dict())) == {
        "answers": {"dead": "9999/10000"},
        "evidence_probability": "1/10",
        "log_evidence_probability": pytest.approx(math.log(0.1)),
    }
    assert answers.to_records() == [{"query": "dead", "value": Fraction(9999, 10000)}]


def test_a_number_too_small_for_a_float_is_a_decimal():
    model = plpcf.parse("0.1::o(I) :- between(1, 400, I). evidence(o(_)). 0.3::h.")
    answers = model.query("h")
    assert answers["h"] == 0.3
    assert answers.evidence_probability == Decimal("1e-400")
    assert answers.log_evidence_probability == pytest.approx(-400 * math.log(10))


def test_a_quantity_is_asked_by_name_or_written_out():
    effect = "prob(dead') - prob(dead'')"
    model = plpcf.parse(SQUAD + rf"do(order'). do(\+order''). :- quantity(effect, {effect}).", fractions=True)
    assert model.quantity("effect") == model.quantity(effect) == Fraction(49, 50)
    assert plpcf.parse(SQUAD, fractions=True).quantity("prob(order)", evidence="s(1)") == Fraction(11, 12)
    with pytest.raises(plpcf.Error, match="did you mean effect"):
        model.quantity("efect")


def test_stock_problog_runs_the_twin(squad):
    twin = squad.twin("dead'", evidence={"s(2)": True}, do={"s(2)": False})
    (answer,) = get_evaluatable().create_from(PrologString(twin)).evaluate().values()
    assert answer == pytest.approx(109 / 120)


def test_harm_takes_its_options_as_arguments(root):
    model = plpcf.load(root / "programs/car.pl", fractions=True)
    assert model.harm().best == ["turn"]
    assert model.harm(aversion="10/9").best == ["brake", "turn"]
    assert model.harm(default="turn").options["brake"].harm == Fraction(19, 5)
    assert model.harm(evidence={"ice": False}).options["turn"].harm == 2


def test_blame_takes_its_options_as_arguments(squad):
    blame = squad.blame("dead", variables=["order", "s(_)"], causes="s(2)")
    assert blame.variables == ["order", "s(1)", "s(2)"]
    assert list(blame.causes) == ["s(2)"]
    assert blame.causes["s(2)"]["necessity"] == Fraction(11, 120)


@pytest.mark.parametrize(
    ("ask", "place"),
    [
        (lambda model: model.query("ded"), "<query>:1:1"),
        (lambda model: model.query("dead, ("), "<query>:1:"),
        (lambda model: model.query("dead'"), "<query>:1:1"),
        (lambda model: model.query("dead", evidence={"order": "maybe"}), "<evidence>:1:1"),
        (lambda model: model.query("dead'", do={"order": None}), "<do>:1:1"),
        (lambda model: model.query("dead", evidence=["s(1)", r"\+dead"]), "<evidence>:1:1"),
        (lambda model: model.query("dead'", do={"ordr": True}), "<do>:1:1"),
        (lambda model: model.query(), "<text>:5:"),
        (lambda model: model.harm(), "<text>:5:"),
        (lambda model: model.harm(aversion=-1), "<lambda>:1:1"),
        (lambda model: model.harm(measure="mean"), "<measure>:1:1"),
        (lambda model: model.blame("dead", causes=["s(3)"]), "<cause>:1:1"),
        (lambda model: plpcf.parse("a.\nb :- ."), "<text>:2:"),
        (lambda model: plpcf.parse("a.", engine="fast"), "<options>:1:1"),
        (lambda model: plpcf.load("missing.pl"), "missing.pl:1:1"),
    ],
)
def test_a_fault_is_a_located_error_and_leaves_the_model_usable(squad, ask, place):
    with pytest.raises(plpcf.Error) as caught:
        ask(squad)
    assert str(caught.value).startswith(place)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert squad.query("order") == {"order": Fraction(1, 10)}
    assert gc.isenabled()


@pytest.mark.parametrize(("options", "words"), [({"max_ground": 1000}, "max_ground"), ({"timeout": 0.3}, "time")])
def test_a_limit_ends_endless_grounding_and_leaves_the_model_usable(options, words):
    model = plpcf.parse("0.3::a. n(0). n(Y) :- n(X), Y is X + 1.", **options)
    with pytest.raises(plpcf.LimitError, match=words):
        model.query("n(_)")
    assert model.query("a") == {"a": 0.3}


def test_a_pickled_model_keeps_its_options(squad):
    assert pickle.loads(pickle.dumps(squad)).query("order") == {"order": Fraction(1, 10)}


def test_questions_from_several_threads_do_not_mix(squad):
    questions = [
        ({"s(2)": True}, {"s(2)": False}, Fraction(109, 120)),
        ({"dead": True}, {"s(2)": False}, Fraction(120, 131)),
        ({"s(1)": False, "dead": True}, {"order": False}, Fraction(90199, 100000)),
    ] * 10
    with ThreadPoolExecutor(3) as pool:
        found = pool.map(lambda each: squad.query("dead'", evidence=each[0], do=each[1])["dead'"], questions)
    assert list(found) == [answer for _, _, answer in questions]
