import pickle
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import plpcf

DRUG = "0.5::drug. 0.5::well. 0.2::well :- drug. utility(well, 10). utility(drug, -1). "


@pytest.mark.parametrize("size", [40, 150])
def test_many_patients_have_few_totals(size):
    text = f"""
        patient(I) :- between(1, {size}, I).  0.5::drug.
        0.5::well(P) :- patient(P).  0.2::well(P) :- patient(P), drug.
        utility(well(P), 1) :- patient(P).  utility(drug, -1).
        option(wait, \\+drug).  option(treat, drug).  default_option(wait).
    """
    treat = plpcf.parse(text).harm().options["treat"]
    assert (treat.expected_utility, treat.harm) == pytest.approx((0.6 * size - 1, 0.9**size), rel=1e-12)
    if size == 40:  # All 40 are well, and the drug cost 1 in vain, if all would have been well without it.
        assert pickle.loads(pickle.dumps(treat)).harm_by_utility["39"] == pytest.approx((0.5 / 0.6) ** 40)


@pytest.mark.parametrize("asked", [{}, {"outcome": "won(_)"}])
def test_a_summed_estimate_counts_the_outcomes_that_samples_would_miss(asked):
    text = """1e-9::jinx. 0.5::luck. 0.5::bet.
        won(1) :- bet, \\+jinx, luck.  won(3) :- bet, \\+jinx, \\+luck.  won(2) :- \\+bet.
        utility(won(N), N). option(go, bet). option(stay, \\+bet). default_option(stay)."""
    go = plpcf.parse(text, engine="sample").harm(measure="summed", **asked).options["go"]
    assert (float(go.harm), float(go.benefit)) == pytest.approx((2 + 1, 1), abs=0.02)


@pytest.mark.parametrize("nothing", ["[]", "true"])
def test_an_option_may_leave_things_as_they_are(nothing):
    result = plpcf.parse(DRUG + f"option(as_is, {nothing}). option(treat, drug).", fractions=True).harm()
    as_is, treat = result.options.values()
    assert as_is.expected_utility == Fraction(11, 2) - Fraction(1, 2)
    assert treat.harm == Fraction(1, 2) * Fraction(9, 10)  # The drug was not taken, and would not have cured.


def test_the_report_names_both_sides_of_a_switch():
    text = DRUG.replace("10", "20") + "option(wait, \\+drug). option(treat, drug). default_option(wait)."
    assert "At lambda = 10/9 the best changes from treat to wait." in str(plpcf.parse(text, fractions=True).harm())


@pytest.mark.parametrize(
    ("text", "message", "shown"),
    [
        (DRUG, "no option/2", "option(treat, drug)"),
        ("0.5::a. option(x, a). option(y, \\+a).", "no utility/2", "utility(alive, 10)"),
        ("0.5::a. option(x, a). option(y, \\+a). utility(a, lots).", "must be a number", "utility(alive, 10)"),
        (DRUG + "option(treat, drug). default_option(traet).", "not an option", "did you mean treat"),
        (DRUG + "option(a, drug). option(b, well). option(c, []).", "there is none", "default_option(a)"),
    ],
)
def test_a_fault_shows_what_to_write(text, message, shown):
    with pytest.raises(plpcf.Error, match=message) as caught:
        plpcf.parse(text).harm()
    assert caught.value.span and shown in caught.value.hint


def test_the_plot_has_a_line_for_each_option_and_names_stay_text(tmp_path):
    result = plpcf.parse(DRUG + "option('$\\\\bad<', \\+drug). option(treat, drug).").harm()
    (axes,) = result.plot(tmp_path / "value.svg").axes
    assert [label.get_text() for label in axes.get_legend().get_texts()] == list(result.options)
    assert [line.get_ydata()[0] for line in axes.lines[:2]] == [5, 5]
    assert ElementTree.parse(tmp_path / "value.svg").getroot().tag.endswith("svg")


def test_a_utility_over_every_term_is_refused():
    with pytest.raises(plpcf.Error, match="holds for anything"):
        plpcf.parse("0.5::x(1). 0.5::x(2). utility(x(_), 1). option(a, x(_)). option(b, \\+x(_)).").harm()


def test_many_utilities_on_few_choices():
    """Two dice of ten faces give 100 prizes in each world, and the evidence rules some out."""
    faces = range(10)
    dice = [" ; ".join(f"1/10::{name}({face})" for face in faces) + "." for name in ("a", "b")]
    rules = """dose(0). prize(Y) :- dose(K), a(A), b(B), Y is 10 * A + B + K * (B - 4) / 7.
        utility(prize(Y), Y). option(K, dose = K) :- between(0, 1, K). default_option(0). evidence(\\+b(0))."""
    treated = plpcf.parse(" ".join([*dice, rules]), fractions=True).harm().options["1"]
    assert treated.expected_utility == 50 + Fraction(1, 7)
    assert treated.harm == sum(Fraction(4 - face, 7) for face in (1, 2, 3)) / 9
