"""bagof, setof and aggregate_all. The expected answers are SWI-Prolog's in each world."""

from fractions import Fraction

import pytest
from problog import get_evaluatable

import plpcf

MODEL = "0.5::p(c,1). p(a,3). p(b,1). member(ann, club). "


@pytest.mark.parametrize(
    ("goal", "with_c", "without_c"),
    [
        ("setof(X, S^p(X,S), R)", ["[a,b,c]"], ["[a,b]"]),
        ("bagof(X, p(X,_), R)", ["[c,b]", "[a]"], ["[b]", "[a]"]),
        ("once(bagof(X, p(X,_), R))", ["[c,b]"], ["[b]"]),
        ("bagof(S, p(c,S), R)", ["[1]"], []),
        ("setof(f(S,L), setof(X, p(X,S), L), [R|_])", ["f(1,[b,c])"], ["f(1,[b])"]),
        ("aggregate_all(count, p(_,_), R)", ["3"], ["2"]),
        ("aggregate_all(sum(2 * S), p(_,S), R)", ["10"], ["8"]),
        ("aggregate_all(max(S), p(c,S), R)", ["1"], []),
        ("aggregate_all(set(S), p(c,S), R)", ["[1]"], ["[]"]),
    ],
)
def test_each_world_has_its_own_answers(goal, with_c, without_c):
    model = plpcf.parse(f"{MODEL} r(R) :- {goal}. evidence(p(c,1)). do(\\+p(c,1)). query(r(_)). query(r'(_)).")
    expected = {f"r({answer})" for answer in with_c} | {f"r'({answer})" for answer in without_c}
    assert {label for label, share in model.query().items() if share == 1} == expected
    by_problog = get_evaluatable().create_from(model.twin_program()).evaluate()
    certain = {str(label) for label, share in by_problog.items() if share > 0.99}
    assert {label.replace("_prime", "'").replace(" ", "") for label in certain} == expected


def test_the_list_behind_a_result_makes_no_choice_of_its_own():
    model = plpcf.parse(f"{MODEL} 0.4::r :- aggregate_all(min(S), p(_,S), 1).", fractions=True)
    assert model.query("r'", evidence=["r"], do=["\\+p(c,1)"])["r'"] == Fraction(1)


def test_a_set_that_is_only_measured_is_not_listed():
    model = plpcf.parse("0.5::up(X) :- between(1, 41, X). most :- setof(X, up(X), L), length(L, N), N > 20.")
    assert model.query("most")["most"] == pytest.approx(0.5)


def test_other_aggregates_are_refused():
    with pytest.raises(plpcf.Error, match="aggregate_all is not read with max"):
        plpcf.parse(f"{MODEL} r(R) :- aggregate_all(max(S,X), p(X,S), R).").query("r(_)")
