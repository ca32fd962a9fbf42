"""Models that cannot be bounded, and what is said about them."""

import pytest

import plpcf

INSTRUMENT = ":- mechanism(z, []). :- mechanism(x, [z]). :- mechanism(y, [x]). :- confounded([x, y]).\n"
CONFOUNDED = ":- mechanism(x, []). :- mechanism(y, [x]). :- confounded([x, y]).\n"
COINS = " ".join(f"0.5::a{at}." for at in range(13)) + "\n"


def parents(count):
    return ", ".join(f"a{at}" for at in range(count))


@pytest.mark.parametrize(
    "text, message",
    [
        (":- mechanism(y, [x]).", "unknown predicate x/0"),
        ("0.5::x. :- mechanism(y, x).", "x should be a list"),
        ("0.5::x. :- mechanism(y, [x, x]).", "distinct ground atoms"),
        ("0.5::w(a); 0.5::w(b). :- mechanism(y, [w]).", "w is neither an atom nor a declared variable"),
        (":- mechanism(y, []). :- mechanism(y, []).", "already has a mechanism"),
        (":- mechanism(y, []). y.", "cannot have clauses too"),
        (":- mechanism(y, []). 0.5::x. :- confounded([x, y]).", "x is confounded, but has no mechanism"),
        (":- mechanism(y, [x]). :- mechanism(x, [y]).", "depends on itself"),
        (":- values(w, [a, b]). 0.4::w(a); 0.5::w(b). :- mechanism(y, [w]).", "can have none of its values"),
        (":- values(w, [a, b]). w(a). 0.5::w(b). :- mechanism(y, [w]).", "can have two values at once"),
        ("[0,1]::y. :- assume(prob(y) > 0.5).", "with =, =< or >="),
        ("[0,1]::y. :- assume(0.5 = 0.5).", "with =, =< or >="),
        (
            "[0,0.3]::y. :- assume(prob(y) = 0.5).",
            "should be 0.5, but the nearest model gives 0.3, which misses by 0.2",
        ),
        ("0.3::y. :- assume(prob(y) >= 0.5).", "should be at least 0.5, but the nearest model gives 0.3"),
        ("[0,1]::y. :- assume(prob(y) = 1.5).", "misses by 0.5"),
        ("[0,0.5]::y. [0,0.5]::x. :- assume(prob((x, y)) = 0.5).", "misses by 0.25"),
        (CONFOUNDED + ":- assume(prob(y | x) = 0.3). :- assume(prob(\\+y | x) = 0.5).", "misses by 0.1"),
        (CONFOUNDED + ":- assume(prob(x) = 0). :- assume(prob(y | x) = 0.5).", "condition"),
        (INSTRUMENT + ":- assume(prob(x) = 0). :- assume(prob(y | x) = 0.5).", "condition"),
        (":- mechanism(y, []). :- assume(prob(y) = 0). :- assume(prob(y) = 1e-12).", "no model of this shape fits"),
        ("[0,1]::y. :- assume(prob(y) = 0). evidence(y).", "the evidence is impossible"),
        ("[0,1]::x. [0,1]::y. :- assume(prob((x, y)) = 0). evidence(x). evidence(y).", "the evidence is impossible"),
        (f"{COINS} :- mechanism(y, [{parents(13)}]).", "the mechanism of y has too many response functions"),
        ("0.5::x. 0.8::y :- x. :- monotone(y, [x]).", "y has no mechanism, so it cannot be monotone"),
        ("0.5::x. 0.5::z. :- mechanism(y, [x]). :- monotone(y, [z]).", "z is not a parent of y"),
        ("0.5::x. :- mechanism(y, [x]). :- monotone(y, []).", "at least one parent"),
    ],
)
def test_a_fault_is_named_and_located(text, message):
    with pytest.raises(plpcf.Error) as caught:
        plpcf.parse(text).query("y")
    assert message in caught.value.message and caught.value.span


def test_a_quantity_that_always_divides_by_zero_is_refused():
    with pytest.raises(plpcf.Error, match="divides by 0 in every fitting model"):
        plpcf.parse("[0,1]::a. [0,1]::b.").quantity("1 / (prob(a) * prob(b) - prob((a, b)))")


def test_parents_that_a_whole_group_has_do_not_count_against_the_limit():
    text = f"{COINS} :- mechanism(x, [{parents(5)}]). :- mechanism(y, [x, {parents(5)}]). :- confounded([x, y])."
    assert plpcf.parse(text).query("y'", do="x", evidence=["x", "y"])["y'"] == plpcf.Interval(1, 1)


@pytest.mark.parametrize("given", ["", " | x"])
def test_thirds_in_decimals_are_no_fault(given):
    thirds = " ".join(f":- assume(prob(y({value}){given}) = 0.333333333333)." for value in "abc")
    model = plpcf.parse(
        f":- values(y, [a, b, c]). :- mechanism(x, []). :- mechanism(y, [x]). :- confounded([x, y]). {thirds}"
    )
    assert model.quantity(f"prob(y(a){given})")[:3] == (pytest.approx(1 / 3), pytest.approx(1 / 3), "sharp")
