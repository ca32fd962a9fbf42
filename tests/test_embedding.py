"""What a program that embeds plpcf can rely on."""

import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

import plpcf

PLUGIN = """
from problog.extern import problog_export
open("ran", "w").close()

@problog_export("+int", "-int")
def twice(number):
    return 2 * number
"""
COINS = """
    :- use_module(library(lists)).
    P::coin(N) :- between(1, 9, N), P is N / 10.
    both(N, M) :- coin(N), coin(M), member(N, [1,2,3,4,5,6,7,8,9]).
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plugin.py").write_text(PLUGIN)
    (tmp_path / "loader.pl").write_text(":- use_module(plugin).")
    return tmp_path / "plugin.py"


@pytest.mark.parametrize("place", [":- {}. a.", ":- true, {}. a.", "a :- {}.", "a. evidence(a) :- {}."])
@pytest.mark.parametrize(
    "goal",
    [
        "use_module('plugin.py')",
        "use_module(plugin, [twice/2])",
        'use_module("plugin")',
        "consult(plugin)",
        "consult(loader)",
        "[plugin]",
        "ensure_loaded(plugin)",
        "load_external('plugin.py')",
        "use_module(library('PATH'))",
        f"use_module(library('{'../' * 30}PATH'))",
        "'_use_module'('None', plugin)",
        "'_consult'('None', loader)",
        "call(use_module, plugin)",
        "G =.. [use_module, plugin], G",
        "subquery(use_module(plugin), _)",
        "use_module(library(assert)), assertz((b :- use_module(plugin))), b",
    ],
)
def test_no_python_runs_unless_allowed(plugin, place, goal):
    with pytest.raises(plpcf.Error):
        plpcf.parse(place.format(goal.replace("PATH", plugin.as_posix()))).query("a")
    assert not plugin.with_name("ran").exists()


def test_a_question_runs_no_python(plugin):
    with pytest.raises(plpcf.Error, match="--allow-python"):
        plpcf.parse("a.").query("use_module(plugin)")
    assert not plugin.with_name("ran").exists()


def test_python_runs_when_allowed(plugin):
    text = ":- use_module(plugin). 0.5::a(Y) :- twice(2, Y)."
    with pytest.raises(plpcf.Error, match="--allow-python"):
        plpcf.parse(text)
    assert dict(plpcf.parse(text, allow_python=True).query("a(_)")) == {"a(4)": 0.5}


def test_a_model_cannot_read_standard_input(cli, tmp_path):
    (tmp_path / "model.pl").write_text(":- consult('-'). query(a).")
    assert "cannot read" in cli("model.pl", input="a.", status=1).stderr


HOST = """
import decimal, gc, os, sys
import problog
from problog.extern import problog_export
from problog.program import PrologString

def state():
    text = ":- use_module(library(lists)). 0.3::a. b :- a, member(1, [1]), 10 @< 9. query(b)."
    answers = problog.get_evaluatable("sdd").create_from(PrologString(text)).evaluate()
    settings = sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold(), decimal.getcontext().prec
    return answers, settings, sys.path[:], dict(os.environ), os.getcwd(), problog.logic.Constant.FLOAT_PRECISION

sys.setrecursionlimit(1500)
before, database = state(), problog_export.database
import plpcf
deep = "f(" * 900 + "x" + ")" * 900
for engine in ("auto", "bdd", "elimination", "sdd", "ddnnf"):
    text = f":- use_module(library(lists)). 0.5::a. b :- a, member(_, [{deep}])."
    assert plpcf.parse(text, engine=engine).query("b")["b"] == 0.5
assert problog_export.database is database
assert state() == before, (state(), before)
"""


def test_the_host_is_left_as_it_was():
    subprocess.run([sys.executable, "-c", HOST], check=True)


@pytest.mark.parametrize("is_shared", [True, False])
def test_threads_get_right_answers(is_shared):
    shared = plpcf.parse(COINS, fractions=True)

    def ask(number):
        model = shared if is_shared else plpcf.parse(COINS, fractions=True)
        (answer,) = model.query(f"both'({number},1)", do=f"coin({number})", evidence=rf"\+coin({number})").values()
        (plain,) = model.query(f"both({number},1)").values()
        return answer, plain

    numbers, interval = [*range(2, 10)] * 3, sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(ask, numbers)) == [(Fraction(1, 10), Fraction(number, 100)) for number in numbers]
    finally:
        sys.setswitchinterval(interval)
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("text", "goal", "do"),
    [
        ("0.5::p(0). 0.5::b. a :- p(X), b.", "a'", ["p(N)"]),
        ("0.5::p(0). 0.5::b. a :- p(X), X > 0, b.", "a'", ["p(N)"]),
        ("0.5::b. a(X) :- X > 0, b.", "a(N)", []),
    ],
)
def test_questions_leave_nothing_behind(text, goal, do, monkeypatch):
    monkeypatch.setattr("plpcf.grounding.reasoner._SPARE_SIZE", 20)
    model = plpcf.parse(text)

    def objects_after(numbers):
        for number in map(str, numbers):
            answers = model.query(goal.replace("N", number), do=[each.replace("N", number) for each in do])
            assert list(answers.values()) == [0.5]
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(range(1, 200))  # These fill the caches of texts and answers.
    assert objects_after(range(200, 800)) < before + 500
