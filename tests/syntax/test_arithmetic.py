"""One arithmetic for `is`, comparisons and annotations."""

import math
import pickle
import random
from fractions import Fraction

import pytest

import plpcf
from plpcf.base.errors import Source
from plpcf.syntax.arithmetic import COMPARISONS, evaluate
from plpcf.syntax.numbers import as_term
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import key

CPLINT = ":- use_module(library(pita)). "


def value(text):
    return evaluate(parse_goal(Source("", text)).term)


def bound(expression, header="", **options):
    (label,) = plpcf.parse(f"{header} v(X) :- X is {expression}.", **options).query("v(_)")
    return label[2:-1]


@pytest.mark.parametrize(
    ("expression", "in_problog", "in_prolog"),
    [
        ("-7 // 2", "-4", "-3"),
        ("-7 rem 2", "1", "-1"),
        ("round(2.5) + round(-0.5)", "2", "2"),
        ("round(2.5)", "2", "3"),
        ("integer(2.7)", "2", "3"),
        ("4 / 2", "2.0", "2"),
        ("7 / 2", "3.5", "3.5"),
        ("sign(-2.5)", "-1", "-1.0"),
        ("float_integer_part(2.5)", "2", "2.0"),
        ("-7 mod 2 + -7 div 2", "-3", "-3"),
        ("2 ^ 3 * 2", "16", "16"),
        ("2 / 3", "0.666666666666667", "0.666666666666667"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"shortcuts": False}, {"engine": "problog"}], ids=str)
def test_each_dialect_keeps_its_meaning(expression, in_problog, in_prolog, options):
    assert (bound(expression, **options), bound(expression, CPLINT, **options)) == (in_problog, in_prolog)


def test_the_dialect_reaches_data_annotations_and_consulted_files(tmp_path):
    (tmp_path / "rules.pl").write_text("e(-7 // 2). a :- e(E), -3 is E. b:0.1 * (-7 rem 2 + 2).")
    (tmp_path / "model.pl").write_text(f"{CPLINT} :- consult(rules).")
    assert dict(plpcf.load(tmp_path / "model.pl").query("a", "b")) == {"a": 1, "b": pytest.approx(0.1)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1 / 3 * 3", "1.0"),
        ("floor(0.3 / 0.1)", "3"),
        ("1 - 1e-20", "0.99999999999999999999"),
        ("sqrt(2) * sqrt(2)", "2.0"),
        ("log(1000) / log(10)", "3.0"),
        ("1e-200 * 1e-200", "1e-400"),
        ("round(log(1e-400))", "-921"),
        ("7.0 // 2", "3.0"),
        ("2 ** -1", "0.5"),
        ("0b101 + 0o17 + 0xf", "35"),
        (r"0'\a + 0'\x41\ + 0'\s + 0''' + 0'\\", str(7 + 65 + 32 + 39 + 92)),
        ("-inf", "'-'(inf)"),
    ],
)
def test_what_is_binds(text, expected):
    assert key(as_term(value(text))) == expected


def random_expression(rng, depth):
    if not depth:
        return rng.choice(["1", "2", "3", "7", "0.1", "0.3", "1e-20", "pi"])
    shape = rng.choice(["({} + {})", "({} * {})", "({} / {})", "sqrt({})", "max({}, {})", "({}) ** 4", "log(2 + {})"])
    return shape.format(random_expression(rng, depth - 1), random_expression(rng, depth - 1))


def test_a_bound_value_equals_its_expression_and_is_near_pythons():
    for seed in range(300):
        rng = random.Random(seed)
        text = random_expression(rng, rng.randint(1, 3))
        again = evaluate(pickle.loads(pickle.dumps(as_term(value(text)))))
        assert COMPARISONS["=:="](again, value(text)) and not COMPARISONS["<"](again, value(text)), text
        assert float(again) == pytest.approx(eval(text, vars(math)), rel=1e-9, abs=1e-300), text


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("P::a :- X = 17, P is 0.9 + X mod 10 / 101.", Fraction(9, 10) + Fraction(7, 101)),
        ("P::a :- Q is 1 / 123457, P is 1 - Q.", Fraction(123456, 123457)),
        (r"1.0::c. P::b :- c, P is 1 - 1e-20. a :- \+b.", Fraction(1, 10**20)),
        ("a :- X is sqrt(2), Y is X * X, Y =:= 2, sqrt(1/9) =:= 1/3.", 1),
        ("h(X) :- X is 2/3. a :- h(0.666666666666667).", 1),
        ("f(0, 0.3). f(N, X) :- N > 0, M is N - 1, f(M, Y), X is 2.5 * Y * (1 - Y). a :- f(200, 0.6).", 1),
    ],
)
def test_computed_numbers(source, expected, shortcuts):
    assert plpcf.parse(source, fractions=True, shortcuts=shortcuts).query("a")["a"] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 / 0", "division by zero"),
        ("sqrt(-1)", "cannot compute sqrt"),
        ("1.5 << 2", "it takes integers"),
        ("9 ^ 9 ^ 9", "longer than the limit"),
        ("rate + 1", "rate is not a number"),
        ("random(6)", "is not read"),
        (r"0'\q", "is no character"),
    ],
)
def test_faults(text, message):
    with pytest.raises(plpcf.Error, match=message):
        value(text)
