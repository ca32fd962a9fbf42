"""What users really type gets the right number, or an error that names the slip."""

import math

import pytest

import plpcf

SKY = "0.2::sky(sun); 0.3::sky(cloud); 0.5::sky(rain). 0.4::wind. wet :- sky(rain).\n"
SMOKERS = """
person(ann). person(bob).
0.3::smokes(X) :- person(X).
0.6::cancer(X) :- smokes(X).
"""
GRAPH = "0.5::edge(a,b). 0.5::edge(b,c). reach(a). reach(Y) :- reach(X), edge(X,Y).\n"
GENES = "gene('BRCA1'). gene('TP53'). 0.1::lost(G) :- gene(G). signal :- \\+lost('TP53').\n"


def ask(model, goal, **given):
    (value,) = plpcf.parse(model).query(goal, **given).values()
    return value


@pytest.mark.parametrize("declared", ["", ":- values(sky, [sun, cloud, rain])."])
@pytest.mark.parametrize(
    "goal, expected",
    [
        ("sky = rain", 0.5),
        ("sky == sun", 0.2),
        ("sun = sky", 0.2),
        ("sky \\= sun", 0.8),
        ("cloud \\== sky", 0.7),
        ("\\+ sky \\= sun", 0.2),
        ("(sky = sun ; wind = true)", 0.52),
        ("wind \\= true", 0.6),
        ("wind = 0", 0.6),
        ("\\+ \\+ (sky = S, S \\= sun)", 0.8),
    ],
)
def test_a_comparison_is_about_the_value_everywhere(declared, goal, expected):
    model = f"{SKY} {declared} q :- {goal}."
    assert ask(model, "q") == pytest.approx(expected)
    assert ask(model, goal) == pytest.approx(expected)
    assert ask(model, "q", evidence=goal) == 1


def test_a_comparison_in_a_body_follows_an_intervention():
    model = SKY + "dry :- sky \\= rain. cleared :- sky = rain, sky' \\= rain."
    assert ask(model, "dry'", do="sky == rain") == 0
    assert ask(model, "cleared", do="sky = sun") == 0.5


def test_capitals_in_a_body():
    model = "0.2::'BP'('LOW'); 0.8::'BP'('HIGH'). faint :- BP = LOW. odd :- BP = LOW ; BP \\= HIGH."
    assert ask(model, "faint") == ask(model, "odd") == 0.2


@pytest.mark.parametrize(
    "rule",
    ["q :- X = sky, atom(X).", "q :- a \\= b.", "q :- f(X) = f(1), X = 1.", "q :- v(X), X \\= sky. v(sky). v(wind)."],
)
def test_unification_is_left_alone(rule):
    assert ask(SKY + rule, "q") == 1


@pytest.mark.parametrize(
    "rule, message",
    [
        ("q :- sky = rian.", "rian is not a value of sky(.|\n)*did you mean rain"),
        (":- values(sky, [sun, cloud, rain]). q :- \\+sky(rian).", "did you mean rain"),
        ("q :- skye \\= rain.", "did you mean sky/1"),
        ("q :- sky = Rain.", "did you mean rain"),
        ('q :- sky \\= "rain".', "did you mean rain"),
        ("q :- wind = yes.", "true or false"),
        ("q :- sky = mood. 0.5::mood(sun).", "compares two variables"),
        ("q :- bad(X), X \\= sky. bad(rain).", "or about its name"),
        ("do(sky \\= rain).", "does not say which value"),
        ("evidence(sky \\= rian).", "did you mean rain"),
    ],
)
def test_a_comparison_that_cannot_be_meant(rule, message):
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(SKY + rule + " query(wet).").query()


@pytest.mark.parametrize(
    "model, goal, given, hint",
    [
        (SMOKERS, "cancer'(ann)", {"do": "\\+smokes(anne)"}, "ann"),
        (SMOKERS, "cancer'(ann)", {"do": "smokes(anne)"}, "ann"),
        (SMOKERS, "cancer'(ann)", {"do": "do(smokes'(ann), smokes(bbo))"}, "bob"),
        (SMOKERS, "cancer(ann)", {"evidence": {"smokes(anne)": False}}, "ann"),
        (SMOKERS, "cancer(ann)", {"evidence": "\\+cancer(carl)"}, None),
        (SMOKERS, "cancer(ann)", {"evidence": '\\+smokes("ann")'}, "ann"),
        (SMOKERS, "P(cancer'(ann) | \\+smokes'(anne))", {}, "ann"),
        (SMOKERS, "prob(cancer(anne))", {}, "ann"),
        (SMOKERS + "evidence(smokes(anne), false).", "cancer(ann)", {}, "ann"),
        (SKY, "wet'", {"do": "sky = rian"}, "rain"),
        (SKY, "wet'", {"do": {"sky": 2}}, None),
        (SKY + "bad(rain). gloom :- sky(S), bad(S).", "gloom'", {"do": "sky = fog"}, None),
        (SKY + "gloom :- sky(S), S \\= sun.", "gloom'", {"do": "sky = snu"}, "sun"),
        (GENES + "ill :- gene(G), lost(G).", "ill'", {"do": "lost(egfr)"}, None),
    ],
)
def test_a_name_that_nothing_can_match(model, goal, given, hint):
    with pytest.raises(plpcf.Error, match="has no name|is not a value") as caught:
        plpcf.parse(model).query(goal, **given)
    assert hint is None or f"did you mean {hint}?" in caught.value.hint


def test_an_option_with_a_misspelt_value():
    model = "0.5::drug(a); 0.5::drug(b). well :- drug(b). utility(well, 1). option(a, drug = a). option(bb, drug = bb)."
    with pytest.raises(plpcf.Error, match="bb is not a value of drug(.|\n)*did you mean b?"):
        plpcf.parse(model).harm()


@pytest.mark.parametrize(
    "model, goal, given, expected",
    [
        (GRAPH, "reach'(new)", {"do": "edge(b,new)"}, 0.5),
        (GRAPH, "reach'(c)", {"do": "edge(new,c)"}, 0.25),
        (GRAPH, "reach'(c)", {"do": ["edge(a,x)", "edge(x,y)", "edge(y,c)"], "evidence": "\\+reach(y)"}, 1),
        (SMOKERS, "cancer'(anna)", {"do": "person(anna)"}, 0.18),
        (SMOKERS, "cancer(carl)", {}, 0),
        (SMOKERS, "cancer'(carl)", {"do": ["smokes(_)", "\\+smokes(dora)"]}, 0.6),
        ("0.3::smokes(_). cancer(X) :- smokes(X).", "cancer'(ann)", {"do": "\\+smokes(anne)"}, 0.3),
        ("0.5::p(X) :- atom_concat(a, b, X). q :- p(_).", "q'", {"do": "\\+p(ab)"}, 0),
        (SKY + "gloom :- sky(S), S \\= sun.", "gloom'", {"do": "sky = fog"}, 1),
    ],
)
def test_a_new_name_that_can_matter(model, goal, given, expected):
    assert ask(model, goal, **given) == pytest.approx(expected)


@pytest.mark.parametrize(
    "rule, given, expected",
    [
        ("", {"do": "lost(BRCA1)"}, 0.9),
        ("do(lost(BRCA1)) :- gene(_).", {}, 0.9),
        ("do(\\+lost(x)). gene(x).", {"evidence": "\\+lost(BRCA1)"}, 0.9),
        ("", {"do": "lost(Gene)"}, 0),
        ("", {"do": "lost(_BRCA1)"}, 0),
    ],
)
def test_a_capital_name_is_not_every_name(rule, given, expected):
    assert ask(GENES + rule, "signal'", **given) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["Brca1", "BRAC1", "BRCA2", "EGFR"])
def test_a_variable_that_looks_like_a_name(name):
    for given in ({"do": f"lost({name})"}, {"do": "signal", "evidence": f"\\+lost({name})"}):
        with pytest.raises(plpcf.Error, match="would stand for everything"):
            ask(GENES, "signal'", **given)


@pytest.mark.parametrize(
    "line, hint",
    [
        ("evidense(wet).", "did you mean evidence"),
        ("evidnece(sky = rain, true).", "did you mean evidence"),
        ("observe(\\+wet).", "did you mean evidence"),
        ("doo(wind).", "did you mean do"),
        ("quer(wet).", "did you mean query"),
        ("query(wet, wind).", "takes one goal"),
        ("utility(wet, -1). utilty(wind, -2).", "did you mean utility"),
        ("values(sky, [sun, cloud, rain]).", "starts with :-"),
        ("assume(prob(wet) = 0.3).", "starts with :-"),
        ("data('days.csv').", "starts with :-"),
        ("noise(sky, monotonic).", "starts with :-"),
        ("monotonic(wet, wind).", "as in :- monotone"),
        ("confounded(wet, wind).", "starts with :-"),
        ("parameter(rate, 0.3). rate::fog.", "starts with :-"),
        ("lever(wind, 0,5).", "lever takes 2 arguments"),
        ("evidence(wet) :- wind.", "what was seen is certain"),
    ],
)
def test_a_line_that_would_do_nothing(line, hint):
    with pytest.raises(plpcf.Error, match=hint):
        ask(SKY + line, "wet")


@pytest.mark.parametrize("line", ["observed(wet). q :- observed(_).", "dog(wet).", "queue(1).", "values(die, [1])."])
def test_a_predicate_that_only_looks_reserved(line):
    assert ask(SKY + line, "wet") == 0.5


def test_evidence_as_data_frames_hold_it():
    import numpy
    import pandas

    model = plpcf.parse("0.1::a. 0.2::b. 0.3::c. 0.5::n(1); 0.5::n(2). 0.5::at('New York'); 0.5::at('20-29').")
    for evidence, expected in [
        ({"a": 1, "b": 0, "c": None}, 0.08),
        ({"a": numpy.True_, "b": numpy.int64(0), "c": math.nan}, 0.08),
        (pandas.Series({"a": 1, "b": 0, "c": None, "n": 2}), 0.04),
        (pandas.Series({"a": True, "c": pandas.NA}, dtype="boolean"), 0.1),
        (pandas.Series(["a", None, "\\+b"]), 0.08),
        ([("a", True), ("b", False), ("c", None)], 0.08),
        ({"at": "New York"}, 0.5),
        ({"at": "20-29"}, 0.5),
    ]:
        assert model.query("c", evidence=evidence).evidence_probability == pytest.approx(expected)
    assert dict(model.query("a'", "n'(2)", do=pandas.Series({"a": 1, "n": 2.0}))) == {"a'": 1, "n'(2)": 1}
    for value in (None, math.nan, pandas.NA):
        with pytest.raises(plpcf.Error, match="an intervention needs a value"):
            model.query("a'", do={"a": value})


@pytest.mark.parametrize(
    "cells, is_refused",
    [
        ({"action": "\\+wind"}, True),
        ({"action": ["\\+wind"]}, True),
        ({"action": {"wind": False}}, True),
        ({"condition": "\\+wet"}, True),
        ({"scenario": "wind"}, True),
        ({"evidence": "", "do": "", "condition": "wind"}, True),
        ({"evidence": "", "do": "", "more": "sky = sun; wind"}, True),
        ({"sky": "rain"}, True),
        ({"wind": True}, True),
        ({"evidence": "", "do": "", "scenario": "wind"}, False),
        ({"wind": 1, "evidence": "wind"}, False),
        ({"action_label": "wind", "id": "wind", "remark": "wind and rain", "action": ""}, False),
    ],
)
def test_a_batch_column_that_would_go_unread(cells, is_refused):
    (reply,) = plpcf.parse(SKY).batch([{"query": "wet", **cells}])
    assert "would not be read" in reply.error.message if is_refused else reply.answers["wet"] == 0.5


def test_blame_leaves_out_the_thresholds_of_an_imported_network():
    model = plpcf.parse("""
        :- values(sky, [cloudy, clear]).
        0.4::sky(cloudy); 0.6::sky(clear).
        :- values(rain, [yes, no]).
        :- values(rain_band, [1, 2, 3]).
        0.1::rain_band(1); 0.5::rain_band(2); 0.4::rain_band(3).
        rain_below(0.1) :- rain_band(1).
        rain_below(0.6) :- rain_below(0.1); rain_band(2).
        rain(yes) :- sky(cloudy), rain_below(0.6).
        rain(no) :- sky(cloudy), \\+rain_below(0.6).
        rain(yes) :- sky(clear), rain_below(0.1).
        rain(no) :- sky(clear), \\+rain_below(0.1).
    """)
    causes = {row["cause"]: row for row in model.blame("rain(yes)").to_records()}
    assert causes.keys() == {"sky(cloudy)", "sky(clear)"}
    assert causes["sky(cloudy)"]["actual_cause"] == pytest.approx(0.4 * 0.5 / 0.3)
    assert causes["sky(clear)"]["actual_cause"] == 0


def test_a_declared_variable_is_not_left_without_a_value():
    model = SKY + ":- values(sky, [sun, cloud, rain]). 0.5::dry :- sky(sun) ; sky(cloud)."
    for target in ("\\+sky(rain)", "do(sky'(rain), wind)"):
        with pytest.raises(plpcf.Error, match="what becomes of its alternative sky\\(sun\\)"):
            ask(model, "dry'", do=target)
    assert ask(model, "dry'", do="\\+sky(_)") == 0


def test_a_boolean_is_a_value_of_a_variable_that_declares_it():
    model = ":- values(on, [true, false]). 0.3::on(true); 0.7::on(false). lit :- on(true)."
    assert ask(model, "lit", evidence={"on": False}) == 0
    assert ask(model, "on'(false)", do={"on": True}) == 0


SQUAD = """
size(10). soldier(X) :- size(N), between(1, N, X).
0.1::shoots(X) :- soldier(X). dead :- soldier(X), shoots(X).
"""
TASTES = "0.5::likes(ann, tea). 0.5::likes(bob, wine). cheap(tea). happy :- likes(_, D), cheap(D)."
DOSES = "0.5::dose(10). 0.5::dose(20). high :- dose(D), D > 15. age(ann, 12)."


@pytest.mark.parametrize(
    "model, goal, given, message",
    [
        (SQUAD, "dead'", {"do": "\\+shoots(12)"}, "never has 12 as argument 1 of shoots/1"),
        (SQUAD, "dead'", {"do": "\\+shoots(0)"}, "never has 0"),
        (SQUAD, "dead'", {"do": "shoots(12)"}, "nothing can use shoots"),
        (SQUAD, "dead", {"evidence": {"shoots(11)": False}}, "never has 11"),
        (SQUAD + "option(a, true). option(b, \\+shoots(12)).", "dead'", {"do": "\\+shoots(12)"}, "never has 12"),
        (DOSES, "high'", {"do": "\\+dose(12)"}, "never has 12"),
        (DOSES, "high'", {"do": "\\+dose(20.0)"}, "never has 20.0"),
        (SMOKERS + "colour(red).", "cancer'(ann)", {"do": "\\+smokes(red)"}, "never has red"),
        (TASTES, "happy'", {"do": "\\+likes(tea, ann)"}, "did you mean likes\\(ann,tea\\)"),
        (TASTES, "happy'", {"do": "likes(tea, bob)"}, "did you mean likes\\(bob,tea\\)"),
        (TASTES, "happy", {"evidence": "\\+likes(tea, ann)"}, "never has tea"),
        (GRAPH, "reach'(c)", {"do": "\\+edge(c, b)"}, "did you mean edge\\(b,c\\)"),
    ],
)
def test_a_known_name_or_a_number_in_the_wrong_place(model, goal, given, message):
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(model).query(goal, **given)


@pytest.mark.parametrize(
    "model, goal, given, expected",
    [
        (SQUAD, "dead'", {"do": "\\+shoots(7)"}, 1 - 0.9**9),
        (SQUAD, "dead'", {"do": ["size = 20", "\\+shoots(15)"]}, 1 - 0.9**19),
        (SQUAD, "dead'", {"do": ["size = 20", "shoots(15)"]}, 1),
        (SQUAD, "dead'", {"do": ["soldier(11)", "shoots(11)"]}, 1),
        (DOSES, "high'", {"do": "dose(30)"}, 1),
        (TASTES, "happy'", {"do": "\\+likes(bob, tea)"}, 0.5),
        (TASTES, "happy", {"evidence": "\\+likes(ann, wine)"}, 0.5),
        (GRAPH, "reach'(c)", {"do": ["\\+edge(c, b)", "\\+edge(b, c)"]}, 0),
        (GRAPH, "reach'(c)", {"do": "\\+edge(a, c)"}, 0.25),
        (GRAPH + "do(\\+edge(X, a)) :- member(X, [b, c]). :- use_module(library(lists)).", "reach'(c)", {}, 0.25),
        (SMOKERS + "well(dora). evidence(\\+smokes(X)) :- well(X).", "cancer(ann)", {}, 0.18),
        ("0.5::e(1,2). 0.5::e(2,4). r(1). r(Y) :- r(X), e(X,Y).", "r(4)", {"evidence": "\\+r(3)"}, 0.25),
        ("0.5::up(0). 0.5::up(T) :- T > 0, S is T - 1, up(S).", "up(0)", {"evidence": "\\+up(2)"}, 3 / 7),
        ("pill(1). 0.5::well(T) :- T > 0, pill(T).", "well'(3)", {"do": "\\+pill(3)"}, 0),
        ("0.5::p(N, X) :- between(1, N, X).", "p(2, 1)", {"evidence": "\\+p(20, 15)"}, 0.5),
    ],
)
def test_a_constant_of_the_right_sort(model, goal, given, expected):
    assert ask(model, goal, **given) == pytest.approx(expected)


@pytest.mark.parametrize(
    "rule", ["g(red(1)). q :- g(G), G =.. [F|_], F == red, G.", "q :- is_red(red). is_red(C) :- C == red, red(1)."]
)
def test_the_name_of_a_predicate_as_data(rule):
    assert ask("0.3::red(1). " + rule, "q") == 0.3


def test_a_binding_is_not_silently_read_as_a_value():
    with pytest.raises(plpcf.Error, match="or about its name"):
        plpcf.parse("0.3::fever(ann). symptom(S) :- fever = S.")


def test_a_percentage_is_not_a_number_and_a_comment():
    model = ":- parameter(rate, 0.3). rate::ill."
    with pytest.raises(plpcf.Error, match="write 0.5/100"):
        ask(model, "ill'", do="rate = 0.5%")
    with pytest.raises(plpcf.Error, match="write 0.5/100"):
        plpcf.parse(model, parameters={"rate": "0.5 %"})


TRIAGE = "0.2::bleeding. ward(surgery) :- bleeding, !. ward(general).\n"


@pytest.mark.parametrize(
    ("rule", "evidence"), [("", "ward = general"), ("", "ward \\= general"), ("calm :- ward = general.", "calm")]
)
def test_a_value_that_would_get_past_a_cut_is_refused(rule, evidence):
    with pytest.raises(plpcf.Error, match="get past the cuts"):
        plpcf.parse(TRIAGE + rule).query("bleeding", evidence=evidence)


def test_a_value_that_a_cut_decides_can_be_listed_and_set():
    model = plpcf.parse(TRIAGE + "calm :- ward(W), W = general.")
    assert model.query("ward = W") == pytest.approx({"ward(surgery)": 0.2, "ward(general)": 0.8})
    assert model.query("calm'", evidence="bleeding", do="ward = general") == {"calm'": 1}


def test_cuts_on_different_variables_leave_their_values_alone():
    model = plpcf.parse("0.2::old. risk(ann, high) :- old, !. risk(bob, low) :- !.")
    assert model.query("old", evidence="risk(ann) = high") == {"old": 1}
