import pytest

import plpcf


@pytest.mark.parametrize(
    ("text", "name"),
    [("g(a). g(X):gaussian(X,0,1).", "gaussian"), (":- set_pita(single_var, true). a:0.3.", "single_var")],
)
def test_what_would_change_the_meaning_is_refused(text, name):
    with pytest.raises(plpcf.Error, match=f"cplint's {name}"):
        plpcf.parse(text)


def test_a_setting_at_its_default_is_accepted():
    assert plpcf.parse(":- set_pita(single_var, false). a:0.3.").query("a")["a"] == 0.3


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a. \\+a:0.3.", 0.7), ("p(0.2). a:P :- p(P). k(1,2). c(L) :- findall(X:Y, k(X,Y), L).", 0.2)],
)
def test_annotations(text, expected):
    assert plpcf.parse(text).query("a")["a"] == pytest.approx(expected)
