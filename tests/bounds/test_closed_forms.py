"""Bounds that are known as formulas."""

import itertools
import math
import random
from fractions import Fraction

import pytest

import plpcf
from tests.bounds.scm import Shape

BOTH_WAYS = "do(x'). do(\\+x'').\n"
EFFECT = "prob(y') - prob(y'')"
WORLDS = [{}, {"x": 1}, {"x": 0}]
RARE_HIT = "[0,1]::a. [0,1]::b. [0,1]::c. e :- a, b, c. h :- e. h :- \\+a, (b ; c)."
THREE = "[0.2,0.4]::a(1). [0.1,0.3]::a(2). 0.5::a(3)."
CASE_CONTROL = f"""
    :- mechanism(x, []). :- mechanism(y, [x]). {BOTH_WAYS}
    :- assume(prob(x | y) = 0.6). :- assume(prob(x | \\+y) = 0.3)."""
RARE_RISK_RATIO = (0.6 / (0.6e-5 + 0.3 * (1 - 1e-5))) / (0.4 / (0.4e-5 + 0.7 * (1 - 1e-5)))
SEEDS = pytest.mark.parametrize("seed", range(4))


def assert_sharp(interval, lower, upper):
    assert (interval.lower, interval.upper) == pytest.approx((float(lower), float(upper)), abs=1e-6)
    assert interval.kind == "sharp"


def study(names, parents, confounded, tables, seed, folder, more=""):
    """A partly known model, and a function for the probabilities of the precise one that made its tables."""
    form = Shape(dict.fromkeys(names, 2), parents, confounded)
    rng = random.Random(seed)
    model = [[(each, rng.randint(1, 9) ** 3) for each in form.responses(group)] for group in form.groups]
    data = "".join(form.data(model, folder / f"{at}.csv", *table) for at, table in enumerate(tables))

    def chance(given=None, world=0, **values):
        event, condition = ([(world, *pair) for pair in each.items()] for each in (values, given or {}))
        return form.probability(model, event, condition, WORLDS)

    return plpcf.parse(form.declarations() + data + BOTH_WAYS + more), chance


@SEEDS
def test_manski_bounds_have_width_one(seed, tmp_path):
    model, p = study("xy", {"y": "x"}, ["xy"], [("xy", "")], seed, tmp_path)
    lower = p(x=1, y=1) - p(x=0, y=1) - p(x=1)
    assert_sharp(model.quantity(EFFECT), lower, lower + 1)


@SEEDS
def test_tian_and_pearl_probabilities_of_causation(seed, tmp_path):
    model, p = study("xy", {"y": "x"}, ["xy"], [("xy", ""), ("xy", "x")], seed, tmp_path)
    treated, untreated, y = p(world=1, y=1), p(world=2, y=1), p(y=1)
    both = (
        max(0, treated - untreated, y - untreated, treated - y),
        min(treated, 1 - untreated, p(x=1, y=1) + p(x=0, y=0), treated - untreated + p(x=1, y=0) + p(x=0, y=1)),
    )
    necessity = max(0, (y - untreated) / p(x=1, y=1)), min(1, (1 - untreated - p(x=0, y=0)) / p(x=1, y=1))
    sufficiency = max(0, (treated - y) / p(x=0, y=0)), min(1, (treated - p(x=1, y=1)) / p(x=0, y=0))
    assert_sharp(model.quantity("prob((y', \\+y''))"), *both)
    assert_sharp(model.quantity("prob(\\+y'' | x, y)"), *necessity)
    assert_sharp(model.quantity("prob(y' | \\+x, \\+y)"), *sufficiency)
    row = model.blame("y").to_dict()["causes"]["x"]
    for name, ends in (("necessity", necessity), ("sufficiency", sufficiency), ("necessity_and_sufficiency", both)):
        assert_sharp(plpcf.Interval(**row[name]), *ends)


@SEEDS
def test_balke_and_pearl_instrument(seed, tmp_path):
    model, p = study("zxy", {"x": "z", "y": "x"}, ["xy"], [("zxy", "")], seed, tmp_path)

    def lowest(flip):
        cell = {(y, x, z): p({"z": z}, x=x, y=y ^ flip) for y, x, z in itertools.product((0, 1), repeat=3)}
        return max(
            bound
            for a, b in ((0, 1), (1, 0))
            for bound in (
                cell[1, 1, a] + cell[0, 0, b] - 1,
                cell[1, 1, a] + cell[0, 0, a] - 1,
                cell[1, 1, a] - cell[1, 1, b] - cell[1, 0, b] - cell[0, 1, a] - cell[1, 0, a],
                cell[0, 0, a] - cell[0, 1, a] - cell[1, 0, a] - cell[0, 1, b] - cell[0, 0, b],
            )
        )

    assert_sharp(model.quantity(EFFECT), lowest(0), -lowest(1))


@SEEDS
def test_the_front_door_identifies_the_effect(seed, tmp_path):
    model, p = study("xmy", {"m": "x", "y": "m"}, ["xy"], [("xmy", "")], seed, tmp_path)
    value = sum(p({"x": 1}, m=m) * p(x=x) * p({"x": x, "m": m}, y=1) for m in (0, 1) for x in (0, 1))
    assert_sharp(model.query("y'")["y'"], value, value)


def test_the_mediation_formula_identifies_the_direct_effect(tmp_path):
    model, p = study("xmy", {"m": "x", "y": "xm"}, [], [("xmy", "")], 0, tmp_path, "do(x'''). do(m''', m'').")
    value = sum(p({"x": 0}, m=m) * (p({"x": 1, "m": m}, y=1) - p({"x": 0, "m": m}, y=1)) for m in (0, 1))
    assert_sharp(model.quantity("prob(y''') - prob(y'')"), value, value)


TRIAL = f"0.5::x. :- mechanism(y, [x]). :- assume(prob(y | x) = 0.8). :- assume(prob(y | \\+x) = 0.3). {BOTH_WAYS}"


def test_monotonicity_identifies_necessity():
    assert_sharp(plpcf.parse(TRIAL).quantity("prob(\\+y'' | x, y)"), 5 / 8, 7 / 8)
    monotone = plpcf.parse(TRIAL + ":- assume(prob((\\+y', y'')) = 0).")
    assert_sharp(monotone.quantity("prob(\\+y'' | x, y)"), 5 / 8, 5 / 8)


def test_a_monotone_mechanism_needs_no_do_and_stands_beside_a_formula():
    model = plpcf.parse(TRIAL.replace(BOTH_WAYS, ":- monotone(y, [x])."))
    assert_sharp(*model.query("P(\\+y' | x, y, \\+x')").values(), 5 / 8, 5 / 8)


def test_a_monotone_mechanism_follows_the_declared_order_of_values():
    text = """
        :- values(dose, [high, low, none]). 0.3::dose(high); 0.3::dose(low); 0.4::dose(none).
        :- values(pain, [mild, bad, awful]). :- mechanism(pain, [dose]). 0.5::sleep.
        :- mechanism(tired, [sleep]). :- monotone(pain, dose). :- monotone(tired, [\\+sleep])."""
    model = plpcf.parse(text)
    found = model.query("pain'(_)", evidence=["dose(none)", "pain(bad)"], do={"dose": "high"})
    assert [found[f"pain'({value})"][:2] for value in ("mild", "bad", "awful")] == [(0, 1), (0, 1), (0, 0)]
    assert model.query("tired'", evidence=["sleep", "tired"], do="\\+sleep")["tired'"] == plpcf.Interval(1, 1)


def test_no_defiers_identify_the_effect_on_compliers(root):
    lipid = (root / "programs/lipid.csv").as_posix()
    model = plpcf.parse(f"""
        :- mechanism(assigned, []). :- mechanism(treated, [assigned]). :- mechanism(improved, [treated]).
        :- confounded([treated, improved]). :- data('{lipid}').
        do(assigned'). do(\\+assigned''). :- assume(prob((\\+treated', treated'')) = 0).""")
    wald = (Fraction(90, 165) - Fraction(14, 172)) / Fraction(101, 165)
    compliers = "treated', \\+treated''"
    assert_sharp(model.quantity(f"prob(improved' | {compliers}) - prob(improved'' | {compliers})"), wald, wald)


def test_a_chain_of_fifty_mechanisms():
    link = ":- mechanism(v{1}, [v{0}]). :- assume(prob(v{1} | v{0}) = 0.99). :- assume(prob(v{1} | \\+v{0}) = 0.02)."
    model = plpcf.parse("0.5::v0. do(v0'). do(\\+v0''). " + " ".join(link.format(at, at + 1) for at in range(50)))
    # A link passes the difference on with probability 0.97 + r and reverses it with r, for some r up to 0.01.
    assert_sharp(model.quantity("prob((v50', \\+v50''))"), 0.97**50, (0.99**50 + 0.97**50) / 2)


@pytest.mark.parametrize(
    "text, quantity, lower, upper",
    [
        ("[0,1]::f(X).", "prob((f(1), f(2), \\+f(3)))", 0, 4 / 27),
        ("[0,1]::f(X).", "prob(f(1) | (f(1) ; f(2)))", 1 / 2, 1),
        ("[0,1]::a. [0,1]::b.", "prob(a | (a ; b))", 0, 1),
        ("[1e-30,3e-30]::a. [1e-30,2e-30]::b.", "prob(a | (a ; b))", 1 / 3, 3 / 4),
        ("[0.1,0.5]::a; [0.2,0.6]::b; [0.3,0.4]::c.", "prob(a | \\+c)", 1 / 7, 5 / 7),
        ("[0.2,0.4]::a. [0.1,0.5]::b.", "prob(a) / prob(b)", 0.4, 4),
        ("[0.2,0.4]::a. [0,0.5]::b.", "prob(a) / prob(b)", 0.4, math.inf),
        ("[0.2,0.4]::a. [0,0.5]::b.", "1 - prob(a) / prob(b)", -math.inf, 0.6),
        ("[0.2,0.4]::a. [0,0.5]::b.", "prob(a) / prob(b) / prob(b)", 0.8, math.inf),
        ("[0.6,0.7]::a. [0.1,0.5]::b.", "1 / (prob(b) - prob(a))", -10, -1 / 0.6),
        ("[0,1]::a. [0,1]::b. :- assume(prob((a, b)) = 0.25).", "prob((a ; b))", 0.75, 1),
        ("[0,1]::a. [0,1]::b. :- assume(prob(a) =< prob(b)).", "prob((a, \\+b))", 0, 0.25),
        ("[0,1]::a. 0.5::b. :- assume(prob(a | (a ; b)) >= 0.5).", "prob(a)", 1 / 3, 1),
        (f"{RARE_HIT} :- assume(prob(e | h) >= 0.001).", "prob(a)", 0.001, 1),
        (f"{RARE_HIT} :- assume(prob(e | h) = 0.00001).", "prob(a)", 1e-5, 1),
        ("[0,1]::a. [0,1]::b. :- assume(prob((a, b)) = 0.00001).", "prob((a ; b))", 2 * 1e-5**0.5 - 1e-5, 1),
        ("[0,1]::a. [0,1]::b. :- assume(prob((a, b)) = 1e-9).", "prob((a, b)) / 1e-9", 1, 1),
        ("[0,1]::a. [0,1]::b. :- assume(prob(a) / prob(b) = 2).", "prob(a | (a ; b))", 2 / 3, 1),
        ("[0,1]::f(X). :- assume(prob((f(1), \\+f(2))) = 0.25).", "prob(f(1))", 0.5, 0.5),
        (CASE_CONTROL, "prob(y') / prob(y'')", 1, 3.5),
        (f"{CASE_CONTROL} :- assume(prob(y) = 0.00001).", "prob(\\+y'' | x, y)", 1 - 1 / RARE_RISK_RATIO, 1),
        (
            f":- noise(y, monotone). 0.5::x. 0.8::y :- x. 0.6::y :- \\+x. [0,1]::u. z :- u, y. {BOTH_WAYS}"
            ":- assume(prob(z', z'') = 0.3).",
            "prob(z')",
            0.4,
            0.4,
        ),
        (THREE, "expect(count(a(_)))", 0.8, 1.2),
        (THREE, "prob(count(a(_)) >= 2)", 0.15, 0.35),
        (f"{THREE} e(1, 2). e(2, 3). e(3, 1). r(X) :- a(X). r(Y) :- e(X, Y), r(X).", "prob(r(1))", 0.64, 0.79),
        ("[0,1]::a(1). [0,1]::a(2). :- assume(expect(count(a(_))) = 1.5).", "prob((a(1), a(2)))", 0.5, 0.5625),
    ],
)
def test_small_problems_by_hand(text, quantity, lower, upper):
    assert_sharp(plpcf.parse(text).quantity(quantity), lower, upper)


def test_a_ratio_whose_denominator_changes_sign_has_no_finite_bound():
    found = plpcf.parse("[0,1]::a. [0,1]::b.", timeout=2).quantity("1 / (prob(a) - prob(b))")
    assert (found.lower, found.upper) == (-math.inf, math.inf)


def test_tiny_bounds_keep_their_digits():
    found = plpcf.parse("[1e-20,3e-20]::f(X).").quantity("prob((f(1), f(2)))")
    assert (found.lower, found.upper) == pytest.approx((1e-40, 9e-40), rel=1e-6, abs=0)


@pytest.mark.parametrize("aversion, best", [(1, ["treat"]), (3, ["wait", "treat"])])
def test_an_option_is_dropped_only_if_it_is_beaten_in_every_model(aversion, best):
    text = "0.5::x. :- mechanism(y, [x]). :- assume(prob(y | x) = 0.8). :- assume(prob(y | \\+x) = 0.5)."
    decision = "utility(y, 1). option(wait, \\+x). option(treat, x). default_option(wait)."
    result = plpcf.parse(f"{text} {decision}").harm(aversion=aversion)
    assert_sharp(result.options["treat"].harm, 0, 0.2)
    assert result.best == best and "switches" not in result.to_dict()


def test_a_front_door_that_is_known_only_for_the_treated():
    """The effect is that of x on m, from -0.1 to 0.9, times that of m on y, which the untreated leave wholly open."""
    text = r"""
        :- mechanism(x, []). :- mechanism(m, [x]). :- mechanism(y, [m]). :- confounded([x, y]).
        :- assume(prob(m | x) = 0.9). :- assume(prob(y | x, m) = 0.2). :- assume(prob(y | x, \+m) = 0.4).
        do(x'). do(\+x'').
    """
    found = plpcf.parse(text).quantity("prob(y') - prob(y'')")
    assert found[:3] == (pytest.approx(-0.9), pytest.approx(0.9), "sharp")
