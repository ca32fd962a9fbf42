"""Learning, against closed forms and against SciPy on an enumerated likelihood."""

import itertools
import math
from random import Random

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import beta

import plpcf
from plpcf.analyses.learn import blocks


def table(columns, *rows):
    return [dict(zip([*columns.split(), "count"], row, strict=True)) for row in rows]


def fitted(text, rows, extra="", **options):
    return plpcf.parse(f"{text}\n:- data(rows, [{extra}]).", tables={"rows": rows}, **options)


@pytest.mark.parametrize(
    "text, rows, extra, expected",
    [
        ("t(_)::s(a); t(_)::s(b); 0.5::s(c).", table("s", ("a", 3), ("b", 1), ("c", 9)), "", [3 / 8, 1 / 8]),
        ("t(_)::a; t(_)::b.", table("a", (1, 3), (0, 5)), "", [3 / 8, 5 / 8]),
        ("t(_)::a; t(_)::b.", table("a b", (1, 0, 3), (0, 1, 5), (0, 0, 2)), "", [0.3, 0.5]),
        (
            "t(_)::a; t(_)::b. t(_)::c; t(_)::d.",
            table("a b c", (1, 0, 1, 3), (0, 1, 0, 5), (0, 0, 0, 2)),
            "",
            [0.3, 0.5, 0.3, 0.7],
        ),
        ("t(1)::a. t(0)::b :- a.", table("a b", (1, 1, 3), (1, 0, 1), (0, 0, 10**6)), "", [4 / 1_000_004, 0.75]),
        ("t(_)::b. t(_)::b :- a. 0.5::a.", table("a b", (1, 1, 1), (1, 0, 9), (0, 1, 3), (0, 0, 27)), "", [0.1, 0]),
        (":- parameter(p, t(0.2)). 2*p::a.", table("a", (1, 7), (0, 3)), "", [0.35]),
        ("t(_)::a. t(_)::b. s :- a ; b.", table("a b", (1, 1, 12), (1, 0, 18), (0, 1, 28)), "given(s)", [0.3, 0.4]),
        ("0.5::u. x :- u. t(_)::y :- x, u.", table("x y", (1, 1, 3), (1, 0, 7), (0, 0, 5)), "x", [0.6]),
        ("t(_)::a. 0.5::b. a :- b, c. c :- a.", table("c", (1, 3), (0, 7)), "", [0.3]),
        ("t(_)::y(X) :- between(1, 3, X). w :- count(y(_)) >= 2.", table("w", (1, 5), (0, 27)), "", [0.25]),
        (
            "t(_)::s(a). t(_)::s(b). k :- s(a), s(b).",
            table("s k", ("a", 0, 1), ("b", 0, 1), (None, 1, 1)),
            "",
            [2 / 3] * 2,
        ),
        (":- parameter(p, t(_)). p::a. 1-p::b.", table("a b", (1, 1, 2), (1, 0, 3)), "", [0.8]),
        (":- parameter(p, t(_)). p/2::a.", table("a", (1, 7), (0, 3)), "", [1.4]),
        (":- parameter(p, t(0.6)). p/2::a. 2-3*p::b.", table("a", (1, 7), (0, 3)), "", [2 / 3]),
        (
            ":- parameter(a, t(_)). :- parameter(b, t(_)). 0.5::x(0); 0.5::x(1). 1/(1+exp(-a-b*X))::y :- x(X).",
            table("x y", (0, 1, 1), (0, 0, 9), (1, 1, 8), (1, 0, 2)),
            "",
            [math.log(1 / 9), math.log(36)],
        ),
    ],
)
def test_closed_forms(text, rows, extra, expected):
    learnt = fitted(text, rows, extra).learn()
    assert learnt.converged and not learnt.unsettled
    assert list(learnt.parameters.values()) == pytest.approx(expected, rel=1e-6, abs=1e-12)
    plpcf.parse(learnt.program).query("true")  # Its rounded numbers are still probabilities.


EACH_ROW_ALONE = {"_SHARED_EFFORT": -(10**9)}
BLANKS_FILLED_IN = {"_WORTH_FILLING": 0}


@pytest.mark.parametrize(
    "seed, limits", [(0, {}), (1, {}), (2, {}), (0, EACH_ROW_ALONE), (0, BLANKS_FILLED_IN), (1, BLANKS_FILLED_IN)]
)
def test_hidden_variables_blanks_and_a_trial_against_scipy(seed, limits, monkeypatch):
    for name, limit in limits.items():
        monkeypatch.setattr(blocks, name, limit)
    random, size = Random(seed), 4
    causes = [
        (child, parent) for child in range(size) for parent in [None, *random.sample(range(child), min(child, 2))]
    ]
    worlds = np.array([*itertools.product((0, 1), repeat=size)])

    def joint(chances, imposed=None):
        misses = np.ones(worlds.shape)
        for (child, parent), chance in zip(causes, chances, strict=True):
            misses[:, child] *= 1 - chance * (1 if parent is None else worlds[:, parent])
        if imposed is not None:
            misses[:, 1] = 1 - imposed
        return np.where(worlds, 1 - misses, misses).prod(axis=1)

    truth = [random.uniform(0.2, 0.7) for _ in causes]
    tables, masks = {"survey": [], "trial": []}, {None: [], 0: [], 1: []}
    for imposed in masks:
        for world in random.choices(worlds.tolist(), joint(truth, imposed), k=40):
            seen = [at for at in range(1, size) if random.random() < 0.8 or (at == 1 and imposed is not None)] or [2]
            tables["survey" if imposed is None else "trial"].append(
                {f"v{at}": world[at] if at in seen else None for at in range(1, size)}
            )
            masks[imposed].append((worlds[:, seen] == np.array(world)[seen]).all(axis=1))

    def log_likelihood(chances):
        return sum(np.log(np.array(own) @ joint(chances, imposed)).sum() for imposed, own in masks.items())

    text = " ".join(
        f"t(_)::v{child}." if parent is None else f"t(_)::v{child} :- v{parent}." for child, parent in causes
    )
    learnt = plpcf.parse(f"{text} :- data(survey). :- data(trial, [v1]).", tables=tables).learn()
    best = minimize(lambda x: -log_likelihood(x), truth, bounds=[(1e-6, 1 - 1e-6)] * len(causes))
    assert learnt.converged and learnt.log_likelihood >= -best.fun - 1e-6
    assert learnt.log_likelihood == pytest.approx(log_likelihood(list(learnt.parameters.values())))


PRODUCT = "t(_)::a. t(_)::b. c :- a, b."
MIXTURE = "t(_)::h. " + " ".join(f"t(_)::{name} :- h. t(_)::{name} :- \\+h." for name in "abc")
MIXED = table("a b c", *((*row, [370, 90, 50, 220][sum(row)]) for row in itertools.product((0, 1), repeat=3)))


@pytest.mark.parametrize(
    "text, rows, settled, value, unsettled",
    [
        (PRODUCT, table("c", (1, 25), (0, 75)), "c", 0.25, "a"),
        (PRODUCT, table("c", (0, 75)), "c", 0, "b"),
        (PRODUCT, table("c", (1, 999), (0, 1)), "c", 0.999, "a"),
        (PRODUCT + " 1e-12::d.", table("c", (1, 1), (0, 3)), "c, d", 0.25e-12, "a, d"),
        ("t(_)::a. t(_)::b. c :- a ; b.", table("c", (1, 1), (0, 10**5 - 1)), "c", 1e-5, "a"),
        ("t(_)::a. t(_)::b. c :- a ; b.", table("c", (1, 1), (0, 10**7 - 1)), "c", 1e-7, "a"),
        (PRODUCT, table("c", (1, 10**5 - 1), (0, 1)), "\\+c", 1e-5, "\\+a"),
        (MIXTURE, MIXED, "a", 410 / 1010, "h"),
        ("t(_)::a. t(_)::b :- a. t(_)::b :- \\+a. do(a).", table("a b", (0, 1, 7), (0, 0, 3)), "b, a'", 0.7, "b'"),
        ("t(_,X)::a(X) :- between(1, 2, X).", table("a(1)", (1, 1), (0, 3)), "a(1)", 0.25, "a(2)"),
        (":- parameter(p, t(_)). t(_)::a. 0.5::b. p/50::b.", table("a", (1, 1), (0, 3)), "a", 0.25, "b"),
    ],
)
def test_only_what_the_data_settle_is_answered(text, rows, settled, value, unsettled):
    model = fitted(text, rows)
    assert list(model.query(settled).values()) == pytest.approx([value], rel=1e-6)
    for ask in (model.query, model.compile, model.twin, fitted(text, rows, engine="sample").query):
        with pytest.raises(plpcf.Error, match="do not settle"):
            ask(unsettled)


def test_harm_is_refused_or_given_an_interval():
    text = (
        "0.5::x. t(_)::y :- x. t(_)::y :- \\+x. option(on, x). option(off, \\+x). default_option(off). utility(y, 1)."
    )
    rows = table("x y", (1, 1, 80), (1, 0, 20), (0, 1, 60), (0, 0, 40))
    harm = fitted(text, rows, confidence=0.9).harm().options["on"].harm
    assert harm.estimate == pytest.approx(0.12) and 0.05 < harm.lower < 0.12 < harm.upper < 0.2
    with pytest.raises(plpcf.Error, match="do not settle"):
        fitted(text, rows[:2]).harm()


@pytest.mark.parametrize("hits, count", [(0, 20), (1, 20), (300, 1000)])
def test_the_bootstrap_of_a_coin_is_near_jeffreys_interval(hits, count):
    figure = fitted("t(_)::a.", table("a", (1, hits), (0, count - hits)), confidence=0.95).query("a")["a"]
    lower, upper = beta.ppf([0.025, 0.975], hits + 0.5, count - hits + 0.5)
    assert figure.estimate == pytest.approx(hits / count)
    assert (figure.lower, figure.upper) == pytest.approx((lower, upper), abs=(upper - lower) / 3)


def test_the_bootstrap_varies_a_trial_with_one_subject_in_each_arm():
    text = f":- values(dose, {list(range(40))}). dose(0). t(_)::y :- dose(_)."
    rows = [{"dose": dose, "y": dose % 2} for dose in range(40)]
    figure = fitted(text, rows, "dose", confidence=0.95).query("y")["y"]
    assert (figure.lower, figure.upper) == pytest.approx(beta.ppf([0.025, 0.975], 20.5, 20.5), abs=0.05)


def test_one_relational_example_has_no_bootstrap():
    model = plpcf.parse("t(_)::heads(X) :- between(1, 30, X).", confidence=0.95)
    with pytest.raises(plpcf.Error, match="needs 20 of them, and the data have 1"):
        model.learn([{f"heads({toss})": toss % 2 == 0 for toss in range(1, 31)}])


def test_the_bootstrap_follows_thresholds_that_change_their_order():
    text = ":- noise(y, monotone). 0.5::x. t(_)::y :- x. t(_)::y :- \\+x."
    model = fitted(text, table("x y", (1, 1, 11), (1, 0, 9), (0, 1, 10), (0, 0, 10)), confidence=0.95)
    figure = model.query("y'", evidence=["\\+x", "\\+y"], do="x")["y'"]
    assert figure.estimate == pytest.approx(0.1) and figure.lower == 0 and 0.3 < figure.upper < 0.8


def test_the_text_keeps_its_layout(cli, tmp_path):
    (tmp_path / "m.pl").write_text(
        "% t(_)::a is a comment.\nt(0.9) ::  't(_)::a'.  /* t(_):: */ t(_)::b;\n    t(_)::c.\n"
        ":- consult(more).\nt(_)::unseen.\np(1). p(2).\n"
    )
    (tmp_path / "more.pl").write_text("t(_,X)::d(X) :- p(X).\n")
    (tmp_path / "e.ev").write_text(
        "evidence('t(_)::a', true). evidence(b). evidence(d(1), true).\n-----\n"
        "evidence('t(_)::a', false). evidence(\\+c). evidence(d(1), none).\n"
    )
    printed = cli("learn", "m.pl", "e.ev").stdout
    assert printed.startswith(
        "% t(_)::a is a comment.\n0.5 ::  't(_)::a'.  /* t(_):: */ 1::b;\n    0::c.\n"
        "% :- consult(more).\nt(_)::unseen.\np(1). p(2).\n\n1::d(1) :- p(1).\nt(_,X)::d(X) :- p(X), X \\= 1.\n"
    )
    assert plpcf.parse(printed).query("d(1)")["d(1)"] == 1
    with pytest.raises(plpcf.Error, match="no data"):
        plpcf.parse(printed).query("d(2)")


@pytest.mark.parametrize(
    "text, rows, extra, message",
    [
        ("t(_)::a. b :- a.", table("a b", (0, 1, 7)), "", r"explain this row of the data: \\\+a, b"),
        ("t(_)::a. [0,1]::b.", table("a", (0, 7)), "", "cannot also have intervals"),
        ("t(_)::a. t(_)::b.", table("a b", (None, 1, 7)), "missing(unknown)", "at random"),
        ("t(P)::a :- p(P). p(0.2).", table("a", (0, 7)), "", "P is a variable of the clause"),
        ("t(_)/2::a.", table("a", (0, 7)), "", "whole annotation"),
        ("t(2)::a.", table("a", (0, 7)), "", "starting value"),
        (":- noise(a, monotone). t(_)::a. t(_)::a :- b. 0.5::b.", table("a", (0, 7)), "", "no table"),
    ],
)
def test_refusals(text, rows, extra, message):
    with pytest.raises(plpcf.Error, match=message):
        fitted(text, rows, extra)


def test_latent_classes_get_a_circuit_that_is_linear_in_their_items(monkeypatch):
    factorised, sizes = blocks.Factoriser.factorised, []

    def measured(self):
        found = factorised(self)
        sizes.extend(block.compiled.size for block in found.blocks)
        return found

    monkeypatch.setattr(blocks.Factoriser, "factorised", measured)
    items = [f"v{number}" for number in range(10)]
    text = "t(_)::c(0); t(_)::c(1); t(_)::c(2). " + " ".join(f"t(_,C)::{item} :- c(C)." for item in items)
    random = np.random.default_rng(0)
    answers = random.random((1000, len(items))) < random.random((3, len(items)))[random.integers(3, size=1000)]
    rows = [dict(zip(items, each, strict=True)) for each in answers.tolist()]
    found = plpcf.parse(f"{text} :- data(t).", tables={"t": rows}).query("v0")["v0"]
    assert found == pytest.approx(answers[:, 0].mean()) and max(sizes) < 50 * len(items)
