import pytest

import plpcf

FACTS = "0.5::x(1). 0.5::x(2). g(1). h(2). p(I) :- between(1, 2, I). 0.3::s(X) :- p(X). "


@pytest.mark.parametrize(
    "rules",
    [
        "y :- x(X), x(Y), X \\= Y. do(x(_)).",
        "y :- x(X), \\+g(X), h(X). do(x(_)).",
        "y :- findall(X, x(X), [_]). do(x(_)).",
        "z(X) :- x(X). differ(X, Y) :- X \\= Y. y :- z(X), z(Y), differ(X, Y). do(x(_)).",
        "y :- x(X), Y = X, (h(Y) ; \\+g(Y)). do(x(_)).",
        "y :- \\+((x(X), \\+g(X))). do(x(_)).",
        "y :- x(_). do(x'(X), \\+s(X)).",
        "y :- x(X), count(g(X)) =:= 0. do(x(_)).",
        "y :- x(X), (g(X) -> fail ; true). do(x(_)).",
        "y :- x(X), x(Y), sort([X,Y], [_]). do(x(_)).",
    ],
)
def test_an_unbound_answer_that_would_be_misread_is_refused(rules):
    with pytest.raises(plpcf.Error, match="leaves a variable unbound"):
        plpcf.parse(FACTS + rules).query("y'")


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("y :- x(_). do(x(_)).", 1),
        ("y :- \\+x(_). do(x(_)).", 0),
        ("y :- x(X), p(X), \\+g(X). do(x(_)).", 1),
        ("y :- p(X), p(Y), x(X), x(Y), X \\= Y. do(x(_)).", 1),
        ("y :- findall(X, (p(X), x(X)), [_, _]). do(x(_)).", 1),
        ("y :- p(X), x(X). do(x'(X), \\+s(X)).", 0.91),
        ("y :- x(X), \\+g(X). do(x'(X), s(X)).", 0.3),
        ("y :- x(X), x(Y), X \\= Y. do(x(X)) :- p(X).", 1),
        ("well(X) :- p(X), \\+s(X). y :- x(_). do(x'(X), well(X)).", 0.91),
        ("well(X) :- p(X), \\+s(X). y :- x(X), well(X). do(x(_)).", 0.91),
    ],
)
def test_a_harmless_one_is_answered(rules, expected):
    assert plpcf.parse(FACTS + rules).query("y'")["y'"] == pytest.approx(expected)


@pytest.mark.parametrize(("query", "held"), [("y(_)", 1), ("\\+y(_)", 0)])
def test_an_open_target_covers_each_row_of_an_open_query(query, held):
    answers = plpcf.parse(f"0.5::x(1). 0.5::x(2). y(X) :- x(X). 0.2::y(2). do(x(_)). query({query}).").query()
    rows = {name.removeprefix("\\+"): chance for name, chance in answers.items()}
    actual = {"y(1)": 0.5, "y(2)": 0.6 if held else 0.4}
    assert rows == pytest.approx(actual | dict.fromkeys(["y'(1)", "y'(2)", "y'(_)"], held))
