"""Estimates as a user meets them."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import plpcf
from plpcf import Estimate
from plpcf.base import progress
from plpcf.engines.sampling import totals
from plpcf.engines.sampling.evidence import abduction, particles, populations

SQUAD = "0.6::order. 0.9::a :- order. 0.8::b :- order. 0.05::b. 0.7::dead :- a. 0.5::dead :- b. do(\\+a)."
EPIDEMIC = """
day(T) :- between(1, DAYS, T).
person(X) :- between(0, PEOPLE - 1, X).
near(X, Y) :- person(X), between(1, 2, Step), Y is (X + Step) mod PEOPLE.
0.2::passes(X, Y, T) :- (near(X, Y) ; near(Y, X)), day(T).
0.3::recovers(X, T) :- person(X), day(T).
ill(0, 0).
shielded(nobody).
ill(Y, T) :- day(T), S is T - 1, ill(X, S), passes(X, Y, T), \\+had(Y, S), \\+shielded(Y).
ill(X, T) :- day(T), S is T - 1, ill(X, S), \\+recovers(X, T).
had(X, T) :- ill(X, T) ; day(T), S is T - 1, had(X, S).
do(shielded(1)).
"""


def epidemic(people, days):
    return EPIDEMIC.replace("PEOPLE - 1", str(people - 1)).replace("PEOPLE", str(people)).replace("DAYS", str(days))


def sampled(text, **options):
    return plpcf.parse(text, engine="sample", **options)


def reach(figure):
    return max(figure.upper - figure.estimate, figure.estimate - figure.lower)


def is_near(figure, truth):
    """Twice the interval, so that a change in the order of the draws does not fail a test by chance."""
    if not isinstance(figure, Estimate):
        return figure == pytest.approx(truth)
    return abs(figure.estimate - truth) <= 2 * reach(figure)


@pytest.fixture
def only_particles(monkeypatch):
    monkeypatch.setattr(abduction, "_MOST_FAILURES", 0)
    monkeypatch.setattr(abduction.Abduction, "_is_slow", lambda self, rejection: rejection.rate < 0.9)


def test_an_easy_model_is_answered_exactly_and_a_hard_one_is_sampled():
    assert plpcf.parse(SQUAD, estimate=True).query("dead'") == plpcf.parse(SQUAD).query("dead'")
    assert isinstance(
        plpcf.parse(epidemic(20, 12), estimate=True, precision=0.05).query("had'(9,12)")["had'(9,12)"], Estimate
    )


@pytest.mark.parametrize("precision", [0.005, 0.0007])
def test_precision_is_absolute_up_to_1_and_relative_above(precision):
    small, large = sampled(SQUAD, precision=precision).query("dead'", "1000 * prob(dead')").values()
    assert reach(small) <= precision and 100 * precision < reach(large) <= precision * large.estimate
    assert is_near(small, 0.6 * 0.81 * 0.5 + 0.4 * 0.05 * 0.5)


def test_a_goal_that_no_sample_reaches_has_an_interval_from_0_up():
    figure = sampled("0.000000001::a. 0.5::b. c :- a, b.").query("c")["c"]
    assert figure.estimate == figure.lower == 0 and 3e-5 < figure.upper < 0.005


def test_a_rare_large_amount_widens_an_expectation():
    text = "0.0000001::loss(10000). 0.5::loss(0.001)."
    figure = sampled(text, precision=0.1).quantity("expect(sum(X, loss(X)))")
    assert figure.lower <= 0.0015 <= figure.upper


def test_a_difference_between_worlds_is_tighter_for_the_shared_draws():
    text = "0.5::common. 0.002::rare. on. y :- common. y :- rare, on. do(\\+on)."
    actual, _, difference = sampled(text).query("prob(y)", "prob(y')", "prob(y) - prob(y')").values()
    assert is_near(difference, 0.001) and reach(difference) < reach(actual) / 5


def test_a_rare_condition_gets_samples_of_its_own_and_an_impossible_one_is_an_error():
    model = sampled("0.000000001::a. 0.000000003::b. c :- a ; b. d :- \\+a, \\+b.")
    assert is_near(model.quantity("prob(a | c)"), 0.25)
    with pytest.raises(plpcf.Error, match="the condition of .* is impossible"):
        model.quantity("prob(a | (c, d))")


def test_a_ratio_with_no_samples_below_is_an_error(monkeypatch):
    monkeypatch.setattr("plpcf.engines.sampling.lazy._SEARCH_SECONDS", 0.01)
    with pytest.raises(plpcf.Error, match="samples cannot support an interval"):
        sampled("0.000000000001::a. 0.5::b.").quantity("prob(b) / prob(a)")


def test_a_precision_out_of_reach_is_refused_unless_there_is_a_time_limit(monkeypatch):
    monkeypatch.setattr("plpcf.engines.sampling.lazy._WORK_PER_SECOND", 10**5)
    with pytest.raises(plpcf.LimitError, match="would need about"):
        sampled(SQUAD, precision=1e-9).query("dead'")
    clock = itertools.count()
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": clock.__next__, "perf_counter": float}))
    figure = sampled(SQUAD, precision=1e-9, timeout=500).query("dead'")["dead'"]
    assert is_near(figure, 0.253) and 1e-9 < reach(figure) < 0.002


def test_impossible_evidence_is_named_even_in_a_hard_model():
    with pytest.raises(plpcf.Error, match=r"these observations clash: ill\(3,4\), \\\+had\(3,9\)"):
        sampled(epidemic(20, 10)).query("had'(9,10)", evidence=["ill(5,7)", "ill(3,4)", "\\+had(3,9)"])


def test_a_fully_observed_course_is_settled_by_propagation_alone(monkeypatch):
    monkeypatch.setattr(abduction, "_MOST_FAILURES", 0)
    text = """s(0, a). treated. do(\\+treated). evidence(s(T, b)) :- between(1, 40, T).
    0.2::s(T, a); 0.3::s(T, b); 0.5::s(T, c) :- between(1, 40, T), S is T - 1, (s(S, a) ; s(S, c) ; \\+treated).
    0.8::s(T, a); 0.1::s(T, b); 0.1::s(T, c) :- between(1, 40, T), S is T - 1, s(S, b), treated."""
    answers = sampled(text, precision=0.02).query("s'(40,c)")
    assert is_near(answers["s'(40,c)"], 0.5) and answers.evidence_probability == pytest.approx(3e-40, rel=1e-9, abs=0)


def test_evidence_too_small_for_a_float():
    text = (
        "0.01::c(X, Y) :- between(1, 300, X), between(1, 2, Y). s(X) :- c(X, _). evidence(s(X)) :- between(1, 300, X)."
    )
    answers = sampled(text, precision=0.02).query("c(7,1)")
    assert is_near(answers["c(7,1)"], 1 / 1.99)
    assert answers.log_evidence_probability == pytest.approx(300 * np.log(0.0199))


@pytest.mark.parametrize(
    "evidence",
    [
        ["ill(3,5)", "\\+ill(3,4)", "\\+had(2,5)", "\\+ill(5,2)", "ill(5,3)", "\\+ill(0,2)"],
        ["count(ill(_,5)) >= 5", "count(ill(_,2)) =< 1"],
    ],
)
def test_particles_agree_with_an_exact_epidemic(evidence, only_particles):
    asked = ["had'(3,5)", "expect(count(had'(_,5)))"]
    exact = plpcf.parse(epidemic(6, 5)).query(*asked, evidence=evidence)
    found = sampled(epidemic(6, 5), precision=0.01).query(*asked, evidence=evidence)
    assert exact.evidence_probability < 0.01 and is_near(found.evidence_probability, exact.evidence_probability)
    assert all(isinstance(found[name], Estimate) and is_near(found[name], exact[name]) for name in exact)


@pytest.mark.parametrize("short_tail", [0, 12])
def test_noisy_tests_weigh_the_particles_and_their_noise_gets_its_posterior(short_tail, only_particles, monkeypatch):
    monkeypatch.setattr(populations, "_SHORT_TAIL", short_tail)
    text = (
        epidemic(5, 3)
        + """0.02::fluke(X, T) :- person(X), day(T).
    0.85::positive(X, T) :- had(X, T). positive(X, T) :- fluke(X, T), \\+had(X, T).
    evidence(positive(2, 1)). evidence(\\+positive(2, 3)). evidence(positive(3, 2)). evidence(\\+positive(4, 3))."""
    )
    asked = ["fluke(2,1)", "fluke(3,2)", "had'(3,3)", "expect(count(had(_,3)) - count(had'(_,3)))"]
    exact, found = plpcf.parse(text).query(*asked), sampled(text, precision=0.01).query(*asked)
    assert is_near(found.evidence_probability, exact.evidence_probability)
    assert all(isinstance(found[name], Estimate) and is_near(found[name], exact[name]) for name in exact)


def test_a_cause_too_rare_for_the_particles_is_not_overlooked(only_particles, monkeypatch):
    """The chain can be followed step by step, but the fluke, which no particle shows, is the likelier cause."""
    monkeypatch.setattr(particles, "_MOST_WORDS", 512)
    text = """0.0000001::fluke. early :- fluke. 0.5::noise. start :- noise ; early.
    at(0) :- start. 0.1::at(N) :- between(1, 9, N), M is N - 1, at(M). seen :- at(9) ; early, start."""
    with pytest.raises(plpcf.Error, match="the samples cannot support an interval"):
        sampled(text).query("fluke", evidence=["seen"])


def test_rejection_goes_on_after_tasks_that_keep_nothing(monkeypatch):
    monkeypatch.setattr(abduction, "_MOST_FAILURES", 0)
    monkeypatch.setattr("plpcf.engines.sampling.tapes.tape._MOST_WORDS", 1)
    figure = sampled("0.0005::a. 0.0005::b. c :- a ; b.", precision=0.1).query("a", evidence=["c"])["a"]
    assert is_near(figure, 0.5) and reach(figure) <= 0.1


def test_collapsed_weights_are_an_error(only_particles, monkeypatch):
    monkeypatch.setattr(totals, "_MOST_UNEVENNESS", 0.001)
    with pytest.raises(plpcf.Error, match="a few samples carry nearly all the weight"):
        sampled("0.1::a. 0.1::b. 0.1::c. d :- a, b ; a, c ; b, c.").query("a", evidence=["d"])


def test_one_seed_gives_one_result_on_any_workers_and_after_any_questions():
    def ask(model):
        return dict(model.query("had'(4,6)", evidence=["ill(5,6)", "\\+ill(5,5)", "ill(2,1)", "\\+had(7,3)"]))

    text = epidemic(8, 6)
    expected = ask(sampled(text, precision=0.01))
    used = sampled(text, precision=0.01)
    used.query("ill'(7,3)", "had'(2,6)", evidence=["ill(6,4)"])
    assert (
        ask(used)
        == ask(sampled(text, precision=0.01, jobs=2))
        == expected
        != ask(sampled(text, precision=0.01, seed=1))
    )
    with ThreadPoolExecutor(2) as executor:
        assert ask(sampled(text, precision=0.01, executor=executor)) == expected


def test_harm(root):
    path = root / "programs" / "treatments.pl"
    exact, found = plpcf.load(path).harm(), plpcf.load(path, engine="sample").harm()
    assert found.best == exact.best
    for name, own in exact.options.items():
        for column in ("expected_utility", "harm", "benefit", "value"):
            assert is_near(getattr(found.options[name], column), getattr(own, column))
        assert all(is_near(found.options[name].harm_by_utility[key], each) for key, each in own.harm_by_utility.items())
    summed = plpcf.load(path, engine="sample").harm(measure="summed").options["second"]
    assert is_near(summed.harm, plpcf.load(path).harm(measure="summed").options["second"].harm)


def test_blame():
    text = "0.3::s(low); 0.5::s(mid); 0.2::s(high). 0.4::b. 0.9::y :- s(high). 0.4::y :- s(mid). 0.5::y :- b."
    exact, found = plpcf.parse(text).blame("y"), sampled(text).blame("y")
    assert set(found.left_out) == {"actual_cause", "responsibility", "blame"}
    for cause, figures in exact.causes.items():
        for name in ("necessity", "sufficiency", "necessity_and_sufficiency"):
            assert is_near(found.causes[cause][name], figures[name])


def test_batch():
    rows = [{"query": "dead'", "evidence": seen} for seen in ("dead", "\\+b", "order")]
    for found, exact in zip(sampled(SQUAD).batch(rows), plpcf.parse(SQUAD).batch(rows), strict=True):
        assert is_near(found.answers["dead'"], exact.answers["dead'"])


@pytest.mark.parametrize("evidence", ["x(b)", "\\+x(a)"])
def test_gumbel_noise_over_three_worlds(evidence, only_particles):
    rows = np.array([[0.5, 0.3, 0.2], [0.2, 0.2, 0.6], [0.1, 0.6, 0.3]])
    bodies = ["\\+low, \\+high", "low", "high, \\+low"]
    table = "".join(
        f"{a}::x(a); {b}::x(b); {c}::x(c) :- {body}. " for (a, b, c), body in zip(rows, bodies, strict=True)
    )
    model = plpcf.parse(f":- noise(x, gumbel). 0::low. 0::high. {table} do(low'). do(high'').", estimate=True)
    figure = model.quantity("prob((x'(c), x''(b)))", evidence=[evidence])
    noise = np.random.default_rng(0).gumbel(size=(1_000_000, 3))
    actual, first, second = ((noise + np.log(row)).argmax(axis=1) for row in rows)
    is_seen = actual == 1 if evidence == "x(b)" else actual != 0
    assert isinstance(figure, Estimate) and is_near(figure, ((first == 2) & (second == 1))[is_seen].mean())


def test_the_running_estimate_is_shown():
    shown = []
    ignore = staticmethod(lambda *_: None)
    token = progress.listener.set(type("Terminal", (), {"begin": ignore, "end": ignore, "update": shown.append})())
    try:
        sampled(SQUAD).query("dead'")
    finally:
        progress.listener.reset(token)
    assert shown[0].startswith("dead': 0.2") and "±" in shown[0] and shown[0].endswith(" samples")
