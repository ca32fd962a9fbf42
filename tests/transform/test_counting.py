import itertools
from fractions import Fraction
from math import comb, prod
from operator import eq, ge, gt, le, lt, ne

import pytest

import plpcf

VOTERS = "0.3::yes(I) :- between(1, {}, I). "


def test_a_count_over_forty_uncertain_answers():
    model = plpcf.parse(VOTERS.format(40) + "wins :- findall(I, yes(I), L), length(L, N), N > 15.")
    others = [comb(39, k) * 0.3**k * 0.7 ** (39 - k) for k in range(40)]
    assert model.query("wins'", do="yes(1)")["wins'"] == pytest.approx(sum(others[15:]))


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("q :- findall(I, yes(I), L), length(L, 1), L = [2].", 0.3 * 0.7),
        ("p(L) :- findall(I, yes(I), L), length(L, 1). q :- p([2]).", 0.3 * 0.7),
        ("q :- findall(I, (yes(I); yes(I)), L), length(L, 2).", 2 * 0.3 * 0.7),
        # Each list has a choice of its own, which the what-if world shares only if its list is the same.
        (
            "0.5::p :- findall(I, yes(I), L), length(L, 1). evidence((p, yes(1))). do(\\+yes(1)). do(yes(2)). q :- p'.",
            0.5,
        ),
    ],
)
def test_items_that_matter_are_kept(rules, expected):
    assert plpcf.parse(VOTERS.format(2) + rules + " query(q).").query()["q"] == pytest.approx(expected)


# Four items, which are packed by their own coins, or all together. Each weight is listed once for each proof.
CHANCES = [Fraction(1, 2), Fraction(1, 3), Fraction(1, 4), Fraction(1, 5), Fraction(1, 7)]
WEIGHTS = [2, Fraction(3, 2), -1, 2]
ITEMS = """
:- use_module(library(lists)). :- use_module(library(aggregate)).
1/2::own(1). 1/3::own(2). 1/4::own(3). 1/5::own(4). 1/7::together.
weight(1, 2). weight(2, 1.5). weight(3, -1). weight(4, 2).
packed(I, W) :- weight(I, W), own(I).
packed(I, W) :- weight(I, W), together.
"""


def mean(numbers):
    return Fraction(sum(numbers), len(numbers))


@pytest.mark.parametrize(
    ("rules", "holds"),
    [
        *(
            (f"q :- sum(W, packed(_, W)) {name} 2.5.", lambda items, _, test=test: test(sum(items), 2.5))
            for name, test in {"<": lt, ">": gt, "=<": le, ">=": ge, "=:=": eq, "=\\=": ne}.items()
        ),
        (
            "q :- 2 * count(packed(_, 2)) - 1 > count(packed(_, _)) / 2.",
            lambda items, _: 4 * items.count(2) - 2 > len(items),
        ),
        ("q :- 3 < count(packed(_, _)) + count(packed(_, 2)).", lambda items, _: len(items) + items.count(2) > 3),
        ("q :- count(packed(_, _)) * sum(W, packed(_, W)) > 7.", lambda items, _: len(items) * sum(items) > 7),
        ("q :- count(packed(_, _)) mod 2 =:= 1.", lambda items, _: len(items) % 2),
        ("q :- 2 is count(packed(_, _)).", lambda items, _: len(items) == 2),
        ("q :- N is count(packed(_, _)), \\+ (N < 2 ; N > 3).", lambda items, _: 2 <= len(items) <= 3),
        ("q :- S is sum(W * W, packed(_, W)), S >= 5.", lambda items, _: sum(each**2 for each in items) >= 5),
        ("q :- W = 2, count(packed(_, W)) =:= 1.", lambda items, _: items.count(2) == 1),
        ("q :- count(packed(_, W)) =:= 1, W = 2.", lambda items, _: len(items) == 1),
        ("q :- count((packed(_, W), count(packed(_, W)) > 1)) > 0.", lambda items, _: items.count(2) > 1),
        ("q :- count(packed(_, _)) < inf.", lambda *_: True),
        ("s(S) :- S is sum(W, packed(_, W)). q :- s(4).", lambda items, _: items == [2, 2]),
        ("s(S) :- S is sum(W, packed(_, W)). q :- s(0.5).", lambda items, _: sum(items) == 0.5),
        ("q :- findall(W, packed(_, W), L), sum_list(L, S), S > 5.", lambda _, proofs: sum(proofs) > 5),
        ("q :- findall(W, packed(_, W), L), length(L, 5).", lambda _, proofs: len(proofs) == 5),
        ("q :- findall(W, packed(_, W), L), max_list(L, 1.5).", lambda items, _: max(items, default=0) == 1.5),
        ("q :- findall(W, packed(_, W), L), min_list(L, M), M > 0.", lambda items, _: min(items, default=0) > 0),
        ("q :- findall(W, packed(_, W), L), sort(L, K), length(K, 2).", lambda items, _: len(set(items)) == 2),
        ("q :- all(W, packed(_, W), L), sum_list(L, S), S < 2.", lambda items, _: items and sum(items) < 2),
        (
            "q :- findall(W, packed(_, W), L), length(L, N), N > 0, sum_list(L, S), S / N > 1.2.",
            lambda _, proofs: proofs and mean(proofs) > Fraction(6, 5),
        ),
        ("t(sum<W>) :- packed(_, W). q :- t(S), S < 2.", lambda items, _: items and sum(items) < 2),
        ("t(avg<W>) :- packed(_, W). q :- t(A), A > 1.", lambda items, _: items and mean(items) > 1),
        ("t(min<W>) :- packed(_, W). q :- t(2).", lambda items, _: min(items, default=0) == 2),
        ("t(W, length<I>) :- packed(I, W). q :- t(_, 2).", lambda items, _: items.count(2) == 2),
    ],
)
def test_against_enumeration(rules, holds):
    expected = 0
    for world in itertools.product((True, False), repeat=5):
        own = list(itertools.compress(WEIGHTS, world))
        items, proofs = (WEIGHTS, own + WEIGHTS) if world[-1] else (own, own)
        if holds(items, proofs):
            expected += prod(chance if true else 1 - chance for chance, true in zip(CHANCES, world, strict=True))
    assert plpcf.parse(ITEMS + rules, fractions=True).query("q")["q"] == expected


@pytest.mark.parametrize(
    "rules",
    [
        "q :- sum(I, yes(I)) >= 820.",
        "q :- findall(W, (yes(I), W is sqrt(I)), L), sum_list(L, S), S > sum(sqrt(I), between(1, 40, I)) - 0.5.",
        ":- use_module(library(aggregate)). t(sum<I>) :- yes(I). q :- t(820).",
        "q :- findall(I, yes(I), L), sort(L, K), length(K, 40).",
    ],
)
def test_no_form_lists_subsets(rules):
    model = plpcf.parse(":- use_module(library(lists)). " + VOTERS.format(40) + rules)
    assert model.query("q")["q"] == pytest.approx(0.3**40, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5::p(1). q :- count(p(_)) = 1.", "does not compute(?s:.*)=:="),
        ("0.5::p(1). q :- count(\\+p(_)) > 0.", "which instances"),
        ("p(_). q :- count(p(_)) > 0.", "unbound variable"),
        ("0.5::p(1). q :- 1 / count(p(_)) > 0.", "division by zero(?s:.*)N > 0"),
        ("0.5::p(a). q :- sum(X, p(X)) > 0.", "a is not a number"),
        ("0.5::p(1). p(2) :- count(p(_)) > 0. q :- p(2).", "its own"),
    ],
)
def test_faults_have_a_place(text, message):
    with pytest.raises(plpcf.Error, match=f"<text>:1:.*{message}"):
        plpcf.parse(text).query("q")


@pytest.mark.parametrize("total", ["count(X, yes(X))", "sum(yes(X))", "sum(yes(X), X)"])
def test_a_total_with_the_wrong_arguments(total):
    with pytest.raises(plpcf.Error) as caught:
        plpcf.parse(f"0.5::yes(1). passes :- {total} > 0.").query("passes")
    assert "sum(Amount, Goal)" in caught.value.hint
