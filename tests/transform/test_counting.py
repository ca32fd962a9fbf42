from math import comb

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
