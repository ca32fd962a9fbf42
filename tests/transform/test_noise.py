"""Declared noise and soft interventions, against simulations of the draws that they stand for."""

import itertools
from collections import Counter
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import plpcf
from plpcf.questions.noise import coupling

VALUES = ("a", "b", "c")
TENTHS = 10


def random_row(random):
    """Tenths for each value, which may leave some over."""
    cuts = sorted(random.choices(range(TENTHS + 1), k=3))
    return np.diff([0, *cuts[:2], TENTHS if random.random() < 0.7 else cuts[2]]).tolist()


def row_text(name, row, body):
    return (
        "; ".join(f"{tenths}/10::{name}({value})" for value, tenths in zip(VALUES, row, strict=True)) + f" :- {body}."
    )


def by_threshold(row, draw):
    return next((value for value, level in zip(VALUES, itertools.accumulate(row), strict=True) if draw < level), None)


def chain(random, kind):
    """d -> x -> y, with d set to another of three values in each world."""
    tables = {name: {parent: random_row(random) for parent in VALUES} for name in "xy"}
    lines = [f":- noise(x, {kind}). :- noise(y, {kind}). d(a)."]
    for name, parent in ("xd", "yx"):
        lines += [row_text(name, row, f"{parent}({value})") for value, row in tables[name].items()]
    return tables, "\n".join(lines)


@pytest.mark.parametrize("seed", range(8))
def test_monotone_noise_in_three_worlds(seed):
    tables, text = chain(Random(seed), "monotone")
    expected = Counter()
    for draws in itertools.product(range(TENTHS), repeat=2):
        middles = [by_threshold(tables["x"][cause], draws[0]) for cause in VALUES]
        expected[tuple(middle and by_threshold(tables["y"][middle], draws[1]) for middle in middles)] += Fraction(
            1, 100
        )
    cases = list(itertools.product(VALUES, repeat=3))
    goals = [f"y({one}), y'({two}), y''({three})" for one, two, three in cases]
    answers = plpcf.parse(text, fractions=True, shortcuts=seed > 1).query(*goals, do=["d = b", "d'' = c"])
    assert list(answers.values()) == [expected[case] for case in cases]


@pytest.mark.parametrize("seed", range(6))
def test_an_observed_monotone_variable_moves_as_its_draw_would(seed, monkeypatch):
    monkeypatch.setattr(coupling, "_FEW_BANDS", 0)
    tables, text = chain(Random(seed), "monotone")
    courses = Counter()
    for draws in itertools.product(range(TENTHS), repeat=2):
        middles = [by_threshold(tables["x"][cause], draws[0]) for cause in "ab"]
        ends = [middle and by_threshold(tables["y"][middle], draws[1]) for middle in middles]
        courses[(middles[0], *ends)] += 1
    x, y, _ = max((course for course in courses if course[1]), key=courses.get)
    expected = [Fraction(courses[x, y, value], sum(courses[x, y, end] for end in (*VALUES, None))) for value in VALUES]
    model = plpcf.parse(text, fractions=True)
    answers = model.query(*(f"y'({value})" for value in VALUES), evidence={"x": x, "y": y}, do="d = b")
    assert list(answers.values()) == expected


@pytest.mark.parametrize("seed", range(6))
def test_gumbel_noise_against_a_race(seed):
    tables, text = chain(Random(seed), "gumbel")
    size = 200_000
    noise = np.random.default_rng(seed).exponential(size=(2, size, 4))

    def run(cause):
        values = np.full(size, cause)
        for name, own in zip("xy", noise, strict=True):
            rows = np.array([*([*row, TENTHS - sum(row)] for row in tables[name].values()), [0, 0, 0, 1]])
            values = (rows[values] / own).argmax(axis=1)
        return values

    actual, supposed = run(0), run(1)
    model = plpcf.parse(text + " do(d = b).")
    pairs = list(itertools.product(range(3), repeat=2))
    joint = list(model.query(*(f"y({VALUES[one]}), y'({VALUES[other]})" for one, other in pairs)).values())
    assert joint == pytest.approx([np.mean((actual == one) & (supposed == other)) for one, other in pairs], abs=0.005)

    # Evidence leaves out the moves that it rules out, which must change nothing.
    for seen in ("x(a)", "\\+x(b)", "y(c)", "x(b), y(b)"):
        chance, both = model.query(seen, f"{seen}, y'(c)").values()
        if chance:
            assert model.query("y'(c)", evidence=seen)["y'(c)"] == pytest.approx(both / chance)


TWO_ROWS = """:- noise(y, gumbel). 0.5::x.
0.5::y(a); 0.3::y(b); 0.2::y(c) :- \\+x.
0.2::y(a); 0.3::y(b); 0.5::y(c) :- x."""


def test_two_rows_of_gumbel_noise_are_exact_in_any_worlds():
    model = plpcf.parse(TWO_ROWS, fractions=True)
    assert model.quantity("prob(y''(a) | y'(a))", do=["\\+x", "x''"]) == Fraction(2, 5)
    assert model.quantity("prob(y'(a) | y''(a), y(a), x)", do=["\\+x", "x''"]) == 1


def test_gumbel_noise_in_more_worlds_is_sampled_or_refused():
    _, text = chain(Random(3), "gumbel")
    question = {"do": ["d = b", "d'' = c"], "evidence": "x(b)"}
    with pytest.raises(plpcf.Error, match="--estimate"):
        plpcf.parse(text).query("x'(b)", "x''(b)", **question)
    exact = plpcf.parse(text).query("x'(b)", do="d = c", evidence="x(b)")["x'(b)"]
    estimate = plpcf.parse(text, estimate=True, precision=0.02).query("x'(b)", "x''(b)", **question)["x''(b)"]
    assert estimate.estimate == pytest.approx(exact, abs=0.04)


@pytest.mark.parametrize("engine", ["auto", "problog"])
@pytest.mark.parametrize(
    "text, expected",
    [
        # Computed probabilities, for each person apart.
        (
            ":- noise(ill(_), monotone). 0.5::mask. r(a, 0.4, 0.1). r(b, 0.8, 0.6). evidence(\\+mask). do(mask). "
            "P::ill(X) :- r(X, P, _), \\+mask. P::ill(X) :- r(X, _, P), mask. "
            "evidence(ill(_)). query((ill'(a), ill'(b))).",
            1 / 4 * 3 / 4,
        ),
        # Computed values: each row favours the value that it reads.
        (
            ":- noise(y, gumbel). o(a, b). o(b, a). x(a). 0.9::y(V); 0.1::y(W) :- x(V), o(V, W). "
            "evidence(y(a)). do(x = b). query(y'(a)).",
            1 / 9,
        ),
        # The declared order beats the written one.
        (
            ":- noise(y, monotone). :- values(y, [a, c, b]). 0.5::x. 0.5::y(a); 0.5::y(b) :- x. "
            "0.5::y(b); 0.5::y(c) :- \\+x. evidence(x). evidence(y(a)). do(\\+x). query(y'(c)).",
            1,
        ),
        # A soft intervention on a row of a table.
        (
            ":- parameter(p, 0.5). :- noise(y, gumbel). p::y(a); 0.3::y(b); 0.7-p::y(c). "
            "evidence(y(a)). do(p = 0.2). query(y'(c)).",
            6 / 13,
        ),
        # A soft intervention where the body has a part in the probability.
        (":- parameter(p, 0.3). k(2). p*K::y :- k(K). evidence(\\+y). do(p = p+0.1). query(y').", 1 / 2),
    ],
)
def test_closed_forms(text, expected, engine):
    (figure,) = plpcf.parse(text, engine=engine).query().values()
    assert figure == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_soft_interventions_keep_the_draw(seed):
    random = Random(seed)
    rows = [random_row(random) for _ in range(3)]
    text = "".join(f":- parameter(p{at}, {tenths}/10). " for at, tenths in enumerate(rows[0]))
    text += "one(1). p0*K::y(a); p1::y(b); p2::y(c) :- one(K)." if seed % 2 else "p0::y(a); p1::y(b); p2::y(c)."
    do = [
        f"p{at}{primes} = {tenths}/10"
        for primes, row in (("'", rows[1]), ("''", rows[2]))
        for at, tenths in enumerate(row)
    ]
    expected = Counter(tuple(by_threshold(row, draw) for row in rows) for draw in range(TENTHS))
    cases = list(itertools.product(VALUES, repeat=3))
    answers = plpcf.parse(text, fractions=True).query(*(f"y({a}), y'({b}), y''({c})" for a, b, c in cases), do=do)
    assert list(answers.values()) == [Fraction(expected[case], TENTHS) for case in cases]


@pytest.mark.parametrize(
    "rows, do",
    [
        ("0.5::y :- a. 0.2::y :- b.", None),
        ("0.5::y :- a. 0.2::y :- c.", "c"),
        ("0.5::y :- f(_).", None),
        ("0.5::y :- s(1). 0.2::y :- s(2).", ["s(1)", "s(2)"]),
        ("y :- a. 0.2::y :- b.", None),
    ],
)
def test_rows_that_can_hold_together_are_refused(rows, do):
    model = plpcf.parse(f":- noise(y, monotone). 0.5::a. 0.5::b. c :- \\+a. f(1). f(2). 0.5::s(1); 0.5::s(2). {rows}")
    with pytest.raises(plpcf.Error, match="no table"):
        model.query("y", do=do, every_world=True)


def test_rows_may_exclude_one_another_for_reasons_that_need_inference():
    text = """:- noise(y, monotone). 0.5::a. 0.3::s(1); 0.7::s(2) :- a. 0.6::s(1); 0.4::s(2) :- \\+a.
    0.5::y :- \\+s(1). 0.2::y :- \\+s(2)."""
    assert plpcf.parse(text).query("y")["y"] == pytest.approx(0.55 * 0.5 + 0.45 * 0.2)


@pytest.mark.parametrize(
    "text, message",
    [
        (":- noise(y, monotonic). 0.5::y.", "did you mean monotone"),
        (":- noise(y(_), monotone). 0.5::y(a); 0.5::y(b). y :- y(a).", "includes the value"),
        (":- noise(y, monotone). :- noise(y, gumbel). 0.5::y.", "declared twice"),
        (":- noise(y, monotone). 0.5::y; 0.5::z.", "not all values of one variable"),
        (":- noise(y, monotone). 0.5::y. 0.5::\\+y.", "negated head"),
        (":- noise(y, monotone). [0.1,0.2]::y.", "unknown"),
        (":- noise(z(1), monotone). 0.5::z(X) :- between(1, 2, X). y :- z(1).", "only a part"),
        (":- noise(z, monotone). 0.5::z(1, a). y.", "too few arguments"),
        (":- noise(z, monotone). 0.5::y.", "unknown predicate"),
    ],
)
def test_bad_declarations(text, message):
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(text).query("y")
