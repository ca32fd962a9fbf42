import pytest

import plpcf

MODEL = """
0.2::'BP'('LOW'); 0.8::'BP'('HIGH').
0.9::'FAINT'('TRUE'); 0.1::'FAINT'('FALSE') :- 'BP'('LOW').
0.1::'FAINT'('TRUE'); 0.9::'FAINT'('FALSE') :- 'BP'('HIGH').
0.5::lives(ann, 'Paris'). 0.5::lives(ann, 'Rome').
0.5::p(a). 0.5::p(b).
"""


@pytest.mark.parametrize(
    ("goal", "given", "expected"),
    [
        ("BP=LOW", {"evidence": "FAINT=TRUE"}, 0.18 / 0.26),
        ("BP=LOW", {"evidence": {"FAINT": "FALSE"}}, 0.02 / 0.74),
        ("(BP=LOW, FAINT=TRUE)", {}, 0.18),
        ("FAINT'=TRUE", {"do": "BP=LOW"}, 0.9),
        ("lives(ann,'Rome')", {"evidence": {"lives(ann)": "Paris"}}, 0.5),
        ("p'(a)", {"do": "do(p'(BP), BP = a)"}, 1),
    ],
)
def test_capitals_need_no_quotes_beside_equals(goal, given, expected):
    assert list(plpcf.parse(MODEL).query(goal, **given).values()) == pytest.approx([expected])


def test_another_variable_still_asks_for_every_value():
    assert sorted(plpcf.parse(MODEL).query("BP=X").values()) == pytest.approx([0.2, 0.8])


@pytest.mark.parametrize("evidence", ["BP=LWO", "PB=LOW", "(p(a), PB=LOW)", "lives(ann)=Oslo"])
def test_an_unknown_name_is_not_taken_for_a_variable(evidence):
    with pytest.raises(plpcf.Error, match="is a variable, where a name is needed"):
        plpcf.parse(MODEL).query("p(a)", evidence=[evidence])


def test_an_anonymous_value_in_evidence_is_about_every_instance():
    assert plpcf.parse(MODEL).query("p(a)", evidence="p = _")["p(a)"] == 1


GENES = "0.5::binds('EGFR', 'KRAS', 2). 0.25::binds('EGFR', 'MYC', 4). 0.5::binds('KRAS', 'MYC', 8)."


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("expect(count(binds(EGFR, _, _)))", 0.75),
        ("expect(count(binds(Source, Target, _)))", 1.25),
        ("expect(sum(Strength, binds(_, MYC, Strength)))", 5),
        ("expect(count(binds(EGFR, _, _)) | binds(EGFR, MYC, 4))", 1.5),
        ("prob(binds(EGFR, MYC, 4))", 0.25),
    ],
)
def test_a_name_in_a_quantity_does_not_stand_for_everything(expression, expected):
    assert plpcf.parse(GENES).quantity(expression) == pytest.approx(expected)


def test_a_misspelt_name_in_a_count_is_refused():
    with pytest.raises(plpcf.Error, match="did you mean 'EGFR'"):
        plpcf.parse(GENES).quantity("expect(count(binds(EGRF, _, _)))")


def test_a_name_in_a_query_is_not_a_variable():
    model = plpcf.parse(GENES)
    assert model.query("binds(EGFR, Target, 4)") == {"binds('EGFR','MYC',4)": 0.25}
    assert model.explain("binds(KRAS, MYC, _)").query == "binds('KRAS','MYC',8)"


@pytest.mark.parametrize("name", ["IL-6", "HLA-A", "covid-19", "NF-kB", "20-29"])
def test_a_name_with_a_hyphen_needs_no_quotes(name):
    model = plpcf.parse(f"0.25::on('{name}'). 0.5::on(other). any :- on(_).")
    assert list(model.query(f"on({name})").values()) == [0.25]
    assert model.query("any", evidence=f"\\+on({name})") == {"any": 0.5}
    assert model.query("any'", do={f"on({name})": False}) == {"any'": 0.5}


def test_a_pair_of_names_stays_a_pair():
    assert list(plpcf.parse("0.25::on('a-b'). 0.5::on(a-b).").query("on(a-b)").values()) == [0.5]
