import pytest

import plpcf

MATCHES = "0.5::win(A); 0.5::win(B) :- plays(A,B). plays(x,y). plays(z,w). champion :- win(x), win(z). "


def test_only_the_heads_of_the_same_grounding_need_settling():
    model = plpcf.parse(MATCHES)
    assert model.query("champion'", do=["win(x)", "\\+win(y)"])["champion'"] == 0.5
    with pytest.raises(plpcf.Error, match=r"its alternative win\(y\)"):
        model.query("champion'", do="win(x)")


def test_a_grounding_that_another_intervention_opens_counts():
    with pytest.raises(plpcf.Error, match=r"its alternative win\(v\)"):
        plpcf.parse(MATCHES).query("champion'", do=["win(x)", "\\+win(y)", "plays(x,v)"])


def test_each_grounding_is_a_variable_of_its_own_in_blame():
    row = plpcf.parse(MATCHES).blame("champion", variables="win(_)").causes["win(x)"]
    assert (row["sufficiency"], row["blame"], row["instead"]) == (0.5, 0.5, {"win(y)": 1})
