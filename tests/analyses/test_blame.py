from math import comb

import pytest

import plpcf


def vote(size):
    return f"""
        0.5::yes(I) :- between(1, {size}, I).
        at_least(0, _).
        at_least(K, I) :- K > 0, I > 0, J is I-1, at_least(K, J).
        at_least(K, I) :- K > 0, I > 0, J is I-1, L is K-1, yes(I), at_least(L, J).
        wins :- at_least({size // 2 + 1}, {size}).
    """


def test_a_vote_of_fifteen():
    """With k other votes for the winner, k - 6 votes have to change, this one among them."""
    row = plpcf.parse(vote(15)).blame("wins", variables="yes(_)", causes="yes(1)").causes["yes(1)"]
    blame = sum(comb(14, k) / (k - 6) for k in range(7, 15)) / 2**14
    assert (row["blame"], row["responsibility"]) == pytest.approx((blame, blame))
    assert row["necessity_and_sufficiency"] == pytest.approx(comb(14, 7) / 2**14)


def test_a_squad_of_twenty():
    """A shooter shares the responsibility with each other one who fires."""
    text = "0.3::fires(I) :- between(1, 20, I). dead :- fires(_)."
    row = plpcf.parse(text).blame("dead").causes["fires(7)"]
    blame = sum(comb(19, k) * 0.3**k * 0.7 ** (19 - k) / (k + 1) for k in range(20))
    assert (row["blame"], row["responsibility"]) == pytest.approx((blame, 0.3 * blame / (1 - 0.7**20)))
    probabilities = row["necessity"], row["sufficiency"], row["necessity_and_sufficiency"]
    assert probabilities == pytest.approx((0.7**19, 1, 0.7**19))


def test_necessity_under_a_condition_too_rare_for_floats():
    text = "1e-200::a. 1e-200::b. both :- a, b. 0.5::c(I) :- between(1, 30, I). y :- both. y :- c(_)."
    assert plpcf.parse(text).blame("y").causes["both"]["necessity"] == pytest.approx(0.5**30, abs=0)


def test_a_search_for_causes_ends_once_it_is_hopeless(monkeypatch):
    monkeypatch.setattr("plpcf.analyses.blame.causes._STEPS_PER_NODE", 0.01)
    result = plpcf.parse("0.3::fires(I) :- between(1, 20, I). dead :- fires(_).").blame("dead")
    assert "steps" in result.left_out["blame"] and result.causes["fires(7)"]["necessity"] == pytest.approx(0.7**19)


def test_past_the_limit_the_probabilities_remain():
    result = plpcf.parse(vote(9), max_memory=1).blame("wins", causes="yes(1)")
    assert result.causes["yes(1)"]["necessity_and_sufficiency"] == pytest.approx(comb(8, 4) / 2**8)
    assert set(result.left_out) == {"actual_cause", "responsibility", "blame"}
    assert "--variable" in str(result)


def test_a_partly_known_model_has_bounds_and_a_reason():
    result = plpcf.parse("0.5::a. [0.2,0.6]::b. y :- a. y :- b.").blame("y", causes="a")
    assert result.causes["a"]["necessity"][:2] == pytest.approx((0.4, 0.8))
    assert "partly unknown" in result.left_out["responsibility"]


def test_the_example_is_a_smallest_cause_in_the_likeliest_context():
    text = "0.9::a. 0.8::b. 0.3::c. 0.2::k(x); 0.8::k(z). y :- a. y :- b, k(z). y :- c."
    example = plpcf.parse(text).blame("y").example
    assert example.probability == pytest.approx(0.9 * 0.8 * 0.7 * 0.8 / (1 - 0.1 * (1 - 0.64) * 0.7))
    assert example.context == ["a", "b", "k(z)"]
    assert example.cause in ({"a": "\\+a", "b": "\\+b"}, {"a": "\\+a", "k(z)": "k(x)"})
    assert example.held == []


def test_an_absence_has_a_row_when_it_is_asked_for():
    """The plant died unwatered. Where it did not rain, both omissions were decisive."""
    model = plpcf.parse("0.3::watered. 0.4::rain. dies :- \\+watered, \\+rain.")
    row = model.blame("dies", causes="\\+watered").causes["\\+watered"]
    assert list(row.values()) == pytest.approx([1, 0.6, 0.6, 1, 1, 0.6])
