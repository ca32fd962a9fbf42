"""Search, against asking about every set of levers in turn."""

import itertools
import json
import math
import random
from fractions import Fraction

import pytest

import plpcf
from plpcf.analyses import search
from plpcf.analyses.search import sampled
from plpcf.analyses.switches import exact

AIMS = [
    "prob(a'(6))",
    "expect(count(a'(_)))",
    "2 * prob(a'(6)) - prob(a'(5)) + prob(a(4)) - 0.3 * expect(count(a'(_)))",
    "prob(count(a'(_)) >= 4)",
    "prob(a'(6) | a'(3) ; u)",
    "prob(a'(6)) * prob(a'(5)) - abs(prob(a'(4)) - 0.5)",
]


def random_task(seed):
    """A model, and its levers with their costs. By turns its rules only spread, also need pairs, or also negate."""
    rng, kind = random.Random(seed), seed % 3
    lines = ["0.5::u. 0.6::a(0). 0.2::a(1). 0.3::w(x); 0.3::w(y); 0.4::w(z). 0.5::a(4) :- w(y). 0.2::a(6) :- w(x)."]
    for _ in range(10):
        head = rng.randint(2, 6)
        body = [f"a({rng.randint(0, 6) if kind < 2 else rng.randrange(head)})" for _ in range(rng.randint(1, kind + 1))]
        body = [f"\\+{goal}" if kind == 2 and rng.random() < 0.3 else goal for goal in body]
        lines.append(f"0.{rng.randint(3, 9)}::a({head}) :- {', '.join(body)}.")
    sign = rng.choice(["", "\\+", None])
    pool = [f"{rng.choice(['', chr(92) + '+']) if sign is None else sign}a({at})" for at in range(6)]
    if sign is None:
        pool += ["w=x", "w=y", "\\+a(3)", "[a(2),\\+a(5)]", "do(a'(4),u)"]
    lines.append(rng.choice(["", "evidence((a(6) ; u)).", "evidence(\\+a(1)).", "evidence((a'(5) ; a'(0)))."]))
    return "\n".join(lines), {action: rng.choice([0, 1, 1, 1, 1.5, 2, 3]) for action in rng.sample(pool, 5)}


def every_set(text, costs, aim):
    model, found = plpcf.parse(text + " 0.5::idle. do(idle)."), {}
    for size in range(len(costs) + 1):
        for levers in itertools.combinations(costs, size):
            try:
                found[frozenset(levers)] = sum(map(costs.get, levers)), model.quantity(aim, do=levers)
            except plpcf.Error as error:
                assert "differently" in error.message or "impossible" in error.message
    return found


@pytest.mark.parametrize("seed", range(36))
def test_against_every_set(seed, monkeypatch):
    text, costs = random_task(seed)
    aim, sign = AIMS[seed // 3 % len(AIMS)], random.Random(seed).choice([1, -1])
    known = every_set(text, costs, aim)
    if seed % 4:  # The bounds must hold without a good first guess to hide behind.
        monkeypatch.setattr(search, "climb", lambda _: None)
        monkeypatch.setattr(search, "swap", lambda _: None)
    if seed % 5:  # On so small a model a pass back would not pay.
        monkeypatch.setattr(exact, "_PASSES_PER_GRADIENT", 0)
    if seed % 7 == 0:
        monkeypatch.setattr(exact, "_EFFORT", -(10**9))
    model = plpcf.parse(text + "".join(f" lever({action}, {cost})." for action, cost in costs.items()))
    objective = {"maximize" if sign > 0 else "minimize": aim}

    def checked(found):
        assert found.proved
        assert (found.cost, found.value) == pytest.approx(known[frozenset(found.best)])
        return found

    for budget in (2, 3.5, 100):
        best = max(sign * value for cost, value in known.values() if cost <= budget)
        found = checked(model.search(**objective, budget=budget))
        assert found.cost <= budget and sign * found.value == pytest.approx(best)
    target = sorted(sign * value for _, value in known.values())[-3] - 1e-9
    least = min(cost for cost, value in known.values() if sign * value >= target)
    found = checked(model.search(**objective, reach=sign * target))
    assert found.cost == least and sign * found.value >= target
    ranked = [each for each in model.search(**objective).ranking if each.value is not None]
    singles = sorted((value for levers, (_, value) in known.items() if len(levers) == 1), reverse=sign > 0)
    assert [each.value for each in ranked] == pytest.approx(singles)
    assert [each.value for each in ranked] == pytest.approx([known[frozenset(each.levers)][1] for each in ranked])


LOCK = """
0.1::key(K) :- between(1, 40, K).
0.9::open :- key(7), key(19), key(33).
0.3::open :- key(2).
evidence(\\+key(_)).
"""


def test_levers_that_only_help_together():
    found = plpcf.parse(LOCK, fractions=True).search(maximize="open", levers="key(_)", budget=3)
    assert (found.best, found.value, found.proved) == (["key(7)", "key(19)", "key(33)"], Fraction(9, 10), True)


def test_a_value_out_of_reach():
    found = plpcf.parse(LOCK).search(maximize="open'", levers="key(_)", reach=0.95)
    assert (found.best, found.value, found.proved) == (None, None, True)
    assert "No set reaches 0.95" in str(found) and json.dumps(found.to_dict())


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(exact, "_NUMBERS", 10**4)
    model = plpcf.parse("0.5::on(K) :- between(1, 30, K).")
    found = model.search(maximize="prob(count(on'(_)) =:= 18)", levers="on(_)", budget=4)
    assert not found.proved and "not proved" in str(found)


def test_the_files_do_applies_beside_the_levers():
    text = "0.5::a(1). 0.5::a(2). 0.5::a(3). do(\\+a(_)). do(a(3)). lever(a(X), 1) :- between(1, 3, X)."
    found = plpcf.parse(text).search(maximize="count(a(_))", budget=1)
    assert (found.baseline.value, found.value) == (1, 2)


def test_a_pattern_lists_the_atoms_that_could_be_made_true():
    text = "p(a). p(b). 0.5::ill(X) :- p(X), \\+vac(X). vac(nobody). bad :- ill(_)."
    found = plpcf.parse(text).search(minimize="bad", levers="vac(_)", budget=2)
    assert (found.best, found.value) == (["vac(a)", "vac(b)"], 0)


def ladder(rungs):
    """A network with cycles, in which the last node was reached."""
    links = [(at, at + step) for at in range(2 * rungs) for step in (1, 2) if at + step < 2 * rungs]
    rules = f"on(0). on(Y) :- on(X), (link(X, Y) ; link(Y, X)). evidence(on({2 * rungs - 1})). "
    return rules + " ".join(f"0.{5 + (one + other) % 4}::link({one}, {other})." for one, other in links)


@pytest.mark.parametrize("engine", ["bdd", "elimination", "sample"])
def test_knock_outs_of_facts_that_the_evidence_reads(engine, monkeypatch):
    monkeypatch.setattr(search.ranking, "_FRESH_GATES", 0)
    ranking = plpcf.parse(ladder(4), engine=engine).search(minimize="on(7)", levers="\\+link(_, _)").ranking
    model = plpcf.parse(ladder(4))
    expected = [model.quantity("prob(on'(7))", do=each.levers) for each in ranking]
    assert len(ranking) == 13
    if engine == "sample":
        misses = [not each.value.lower <= own <= each.value.upper for each, own in zip(ranking, expected, strict=True)]
        assert sum(misses) <= 1 and max(each.value.upper - each.value.lower for each in ranking) < 0.02
    else:
        assert [each.value for each in ranking] == pytest.approx(expected, rel=1e-12)


def test_facts_that_the_evidence_reads_are_made_true():
    model = plpcf.parse(ladder(3).replace("evidence(", "evidence(\\+"))
    ranking = model.search(maximize="on(5)", levers="link(_, _)").ranking
    expected = [model.quantity("prob(on'(5))", do=each.levers) for each in ranking]
    assert [each.value for each in ranking] == pytest.approx(expected, rel=1e-12) and expected[0] > 0


def test_a_lever_that_leaves_a_tiny_chance():
    text = "0.9::part(K) :- between(1, 20, K). fails :- part(1). 1e-30::fails :- part(_)."
    best = plpcf.parse(text).search(minimize="fails", levers="\\+part(_)").winner
    assert best.levers == ("\\+part(1)",) and best.value == pytest.approx(19 * 0.9e-30, rel=1e-9, abs=0)


def test_few_samples_screen_many_levers(monkeypatch):
    monkeypatch.setattr(sampled, "_SCREENING", 10**5)
    text = "P::gain(K) :- between(1, 200, K), try(K), (K mod 70 =:= 0 -> P = 0.9 ; P = 0.1). try(0)."
    found = plpcf.parse(text, engine="sample").search(maximize="count(gain(_))", levers="try(_)", budget=2)
    assert found.best == ["try(70)", "try(140)"]


def test_a_parameter_as_a_lever():
    text = ":- parameter(rate, 0.5). rate::ill. evidence(ill). lever(rate = 0.2, 1). lever(rate = 0.1, 2)."
    found = plpcf.parse(text).search(minimize="ill", budget=3)
    assert (found.best, found.value) == (["rate=0.1"], pytest.approx(0.2))


def test_an_estimated_winner_is_valued_afresh():
    """Of many equal levers one looks best on the samples that chose it. Fresh ones do not share the luck."""
    text = "0.5::won :- between(1, 60, K), try(K). try(_) :- false. lever(try(K), 1) :- between(1, 60, K)."
    found = [plpcf.parse(text, engine="sample", seed=seed).search(maximize="won", budget=1) for seed in range(8)]
    assert not any(each.proved for each in found)
    assert sum(each.value.estimate for each in found) / 8 == pytest.approx(0.5, abs=0.002)


def test_an_estimate_finds_the_clear_winner():
    found = plpcf.parse(LOCK, engine="sample").search(maximize="open", levers="key(_)", budget=3)
    assert found.best == ["key(7)", "key(19)", "key(33)"] and found.value.estimate == pytest.approx(0.9, abs=0.01)


MARKETING = """
person(a). person(b). person(c). trusts(b, a). trusts(c, b). trusts(a, c). trusts(c, a).
?::marketed(P) :- person(P).
0.3::buys(X) :- marketed(X).
0.6::buys(X) :- trusts(X, Y), buys(Y).
utility(buys(P), 5) :- person(P).
utility(marketed(P), -2) :- person(P).
"""
ERRAND = """
0.3::rain. ?::walk; ?::cycle; ?::bus. ?::coat.
wet :- rain, \\+bus, \\+coat.
utility(wet, -20). utility(walk, -4). utility(cycle, {cycle}). utility(bus, -5). utility(coat, -0.5).
"""


@pytest.mark.parametrize(
    "text",
    [MARKETING, ERRAND.format(cycle=-1), ERRAND.format(cycle=-9), ERRAND.format(cycle=-1) + "evidence(\\+rain)."],
)
def test_dtproblog_programs_run_unchanged(text):
    from problog.program import PrologString
    from problog.tasks.dtproblog import dtproblog

    choices, score, _ = dtproblog(PrologString(text))
    taken = {str(name.args[2] if name.functor == "choice" else name) for name, on in choices.items() if on}
    found = plpcf.parse(text).search()
    assert set(found.best) == taken and math.isclose(found.value, score) and found.proved


@pytest.mark.parametrize(
    ("text", "asked", "message"),
    [
        ("", {"maximize": "a"}, "no lever"),
        ("lever(b, 1).", {}, "no objective"),
        ("lever(b, 1).", {"maximize": "a", "minimize": "a"}, "one objective"),
        ("lever(b, -1).", {"maximize": "a"}, "cannot be negative"),
        ("lever(b, dear).", {"maximize": "a"}, "cost must be a number"),
        ("lever(b, 1). lever(b, 2).", {"maximize": "a"}, "two costs"),
        ("lever(b, 1) :- a.", {"maximize": "a"}, "depends on chance"),
        ("lever(bb, 1).", {"maximize": "a"}, "unknown predicate bb"),
        ("lever(b'', 1).", {"maximize": "a"}, "first what-if world"),
        ("lever(b, 1). do(\\+b).", {"maximize": "a"}, "differently"),
        ("lever(b, 1). evidence(a). evidence(\\+b).", {"maximize": "a"}, "evidence is impossible"),
        ("lever(b, 1). [0.1,0.2]::a.", {"maximize": "a"}, "precise"),
        ("lever(b, 1).", {"maximize": "prob(a' | a', \\+b')"}, "impossible"),
        ("c(_) :- false.", {"maximize": "a", "levers": "\\+c(_)"}, "no ground instances"),
        ("c(1). lever(c(X), 1).", {"maximize": "a"}, "nothing binds X"),
        ("", {"maximize": "a", "levers": "b/0"}, "no predicate's name"),
        ("lever(b, 1).", {"maximize": "a", "reach": "75%"}, "plain number"),
        ("lever(b, 1).", {"maximize": "a", "budget": -1}, "cannot be negative"),
    ],
)
def test_faults(text, asked, message):
    with pytest.raises(plpcf.Error, match=message) as caught:
        plpcf.parse("0.5::b. 0.5::a :- b. " + text).search(**asked)
    assert caught.value.span


def test_a_name_in_a_pattern_does_not_stand_for_everything():
    model = plpcf.parse("0.5::binds('EGFR', a). 0.25::binds('EGFR', b). 0.5::binds('KRAS', b).")
    ranked = model.search(minimize="count(binds(_, _))", levers="\\+binds(EGFR, _)")
    assert [row["value"] for row in ranked.to_records()] == pytest.approx([0.75, 1, 1.25])
