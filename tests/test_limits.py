"""Below a limit, large input is answered. Past it, the error names the limit and its option."""

import pytest

import plpcf

MANY = 3000  # Several times what a recursion over a body or a list could take.
UP = "n(N) :- M is N+1, n(M). "


def each(pattern, separator=" "):
    return separator.join(pattern.replace("#", str(number)) for number in range(MANY))


LARGE = {
    "body": (f"{each('0.9999::b(#).')} a :- {each('b(#)', ',')}. do(b(0)).", 0.9999 ** (MANY - 1)),
    "disjuncts": (f"{each('0.0001::b(#).')} a :- {each('b(#)', ';')}. do(\\+b(0)).", 1 - 0.9999 ** (MANY - 1)),
    "heads": (f"{each('0.0001::b(#)', ';')}. a :- b(7). do(\\+b(0)).", 0.0001),
    "list": (f":- use_module(library(lists)). 0.5::b. a :- member({MANY - 1}, [{each('#', ',')}]), b. do(b).", 1),
    "negations": ("0.5::b. a :- " + "\\+" * 990 + "b. do(b).", 1),
    "term": (f"0.5::b. p({'f(' * 990}x{')' * 990}). a :- p(f(_)), b. do(b).", 1),
    "parentheses": (f"0.5::b. a :- {'(' * MANY}b{')' * MANY}. do(b).", 1),
}


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("name", LARGE)
def test_large_models(name, shortcuts):
    text, expected = LARGE[name]
    assert plpcf.parse(text, shortcuts=shortcuts).query("a'")["a'"] == pytest.approx(expected)


def test_hundreds_of_worlds():
    policies = [f"do(a{chr(39) * (world + 1)}, \\+a{chr(39) * world})." for world in range(301)]
    assert list(plpcf.parse("0.25::a. " + " ".join(policies)).query("a" + "'" * 301).values()) == [0.75]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"p({'f(' * 60}x{')' * 60}).", "nested deeper than the limit of 50(?s:.*)--max-depth"),
        ("a :- " + "\\+" * 5000 + "b.", "--max-depth"),
        ("n(0). n(s(X)) :- n(X). a :- n(_).", "grew deeper than the limit of 50(?s:.*)--max-depth"),
        ("n(X) :- n(s(X)). a :- n(0).", "--max-depth"),
        (UP + "a :- n(0).", "2000 nested calls(?s:.*)--max-ground"),
        (UP + "a :- try_call(findall, x, n(0), _).", "--max-ground"),
        (UP + ":- n(0), write(done).", "--max-ground"),
        ("n(0). n(N) :- n(M), N is M+1. a :- n(_).", "2000 answers(?s:.*)--max-ground"),
        ("n(X) :- n([_|X]). a :- n([]).", "20000 steps(?s:.*)--max-ground"),
        ("n(X) :- n(f(X,X)). a :- n(0).", "--max-ground"),
        (":- use_module(library(string)). n(X) :- concat([X,X], Y), n(Y). a :- n(x).", "--max-ground"),
        ("a :- between(1, 1000000000000, _).", "--max-ground"),
        ("a :- length(_, 1000000000000).", "limit of 1000000 variables"),
        ("a :- functor(_, f, 1000000000000).", "limit of 1000000 variables"),
        ("0.5::c(X) :- between(1,40,X). a :- findall(X, c(X), L), L = [1|_].", "--max-ground"),
    ],
)
def test_endless_or_deep(text, message):
    with pytest.raises(plpcf.LimitError, match=message):
        plpcf.parse(text, max_depth=50, max_ground=20_000).query("a")


@pytest.mark.parametrize(
    "text",
    [
        "a :- _ is 9^9^9.",
        "a :- _ is 9**(9**9).",
        "9^9^9::a.",
        "1/(1 << 10^12)::a.",
        "n(X) :- Y is X*X, n(Y). a :- n(2).",
        "1e99999::a.",
        f"a :- p({'9' * 5000}).",
        f"a :- p(0x{'f' * 3900}).",
    ],
    ids=lambda text: text[:20],
)
def test_huge_numbers(text):
    with pytest.raises(plpcf.Error, match="than the limit of"):
        plpcf.parse(text).query("a")


def test_file_size(tmp_path):
    path = tmp_path / "model.pl"
    path.write_text("a. %" + "x" * 10**6)
    with pytest.raises(plpcf.LimitError, match="limit of 1 MB(?s:.*)--max-file-size"):
        plpcf.load(path, max_file_size=1)
    assert plpcf.load(path, max_file_size=2).query("a")["a"] == 1


def test_a_model_can_be_asked_again_after_a_limit():
    model = plpcf.parse(UP + "0.5::b(X) :- X is 1.", max_ground=4000)
    with pytest.raises(plpcf.LimitError):
        model.query("b(1), n(0)")
    assert model.query("b(1)")["b(1)"] == 0.5


def test_time_limit():
    with pytest.raises(plpcf.LimitError, match="time limit of 0.3 s"):
        plpcf.parse("a :- between(1,9999,X), between(1,9999,Y), X + Y < 0.", timeout=0.3, max_ground=10**9).query("a")


@pytest.mark.parametrize("options", [{"max_depth": 0}, {"timeout": "1"}, {"engine": "fast"}, {"tolerance": None}])
def test_options_are_checked(options):
    with pytest.raises(plpcf.Error, match="must be"):
        plpcf.parse("a.", **options)


def test_the_last_step_may_fall_anywhere():
    text = r"0.5::p(0). 0.5::p(T) :- T > 0, S is T-1, (p(S) ; \+p(S), findall(S, p(S), _)). a :- call(p(300))."
    for steps in range(2000, 2040):
        with pytest.raises(plpcf.LimitError, match="<text>:1:"):
            plpcf.parse(text, max_ground=steps).query("a")
