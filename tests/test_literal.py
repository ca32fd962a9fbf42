"""The literal road: the twin program, run by ProbLog as it is published, gives our answers."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
from problog import get_evaluatable
from problog.logic import Term
from problog.program import PrologFile, PrologString, SimpleProgram

import plpcf
from plpcf.base.errors import Source
from plpcf.grounding.problog.literal import run
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.printer import show_for_problog
from tests import test_cases
from tests.transform import prolog

FOLDERS = ("queries", "numbers", "programs", "counts", "parameters")
# The faults that docs/comparison.md lists, and the programs that ProbLog does not finish.
BEYOND_PROBLOG = {
    *("certain_atom_in_loop", "near_one", "positive_loops", "tiny_answer", "tiny_likelihoods"),
    *("closure_doubling_ring", "endless_retry", "findall_sum"),
}


def query_runs():
    for case in test_cases.runs():
        path, arguments, stated = case.values
        is_query = arguments.strip()[:1] in ("", "-") and not any(word in arguments for word in ("--frac", "--sweep"))
        if path.parent.name in FOLDERS and path.stem not in BEYOND_PROBLOG and is_query and "% error" not in stated:
            yield case


@pytest.mark.parametrize(("path", "arguments", "stated"), list(query_runs()))
def test_case(path, arguments, stated, capsys):
    test_cases.test_case(path, f"{arguments} -k problog", stated, capsys)


def test_random_control():
    coins = "".join(f"0.5::{coin}. " for coin in prolog.COINS)
    for seed in range(5):
        rng = random.Random(seed)
        rules, imposed = prolog.random_rules(rng).split("\nq(")[0] + " top(X) :- p(X).", rng.choice(prolog.COINS[:3])
        text = f"{coins} {rules} {prolog.QUESTIONS} evidence(k). do({imposed}). query(first(_))."
        found = {label: share for label, share in plpcf.parse(text, engine="problog").query().items() if share > 1e-12}
        expected = {label: share for label, share in prolog.expected(rules, imposed).items() if "first" in label}
        assert found == pytest.approx(expected), text


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("prob(c(1) | n(1))", "1/3"),
        ("expect(2 * count(c(_)) - sum(X, c(X)) / 2 | c(1))", "9/4"),
        ("expect(count(c(_)) * count(c(_)))", "3"),
        ("expect(max(count(c'(_)), 2))", "9/4"),
        ("all_or_nothing", "1/4"),
        ("two", "1/2"),
        ("once_only", "3/4"),
    ],
)
def test_counts_and_quantities(goal, expected):
    text = r"""0.5::c(X) :- between(1, 3, X). n(N) :- N is count(c(_)).
        all_or_nothing :- forall((between(1, 3, X), c(X)), (c(1), c(2), c(3))).
        two :- findall(x, (c(3), (c(_) -> true ; fail)), [x]).
        some :- c(1) ; c(2). once_only :- findall(x, count(some) > 0, [x])."""
    answers = plpcf.parse(text, engine="problog").query(goal, do=["c(1)"] if "'" in goal else None)
    assert list(answers.values()) == [pytest.approx(float(Fraction(expected)))]


@pytest.mark.parametrize(
    "term",
    [r"'a\\'", r'"a\\"', r"'it\'s'", r"'\\u005c'", "a中", "2^3*2", "2*3^2", "1-(2-3)", "(-2)**2", "- a", "1 - -1"]
    + ["(a:b):c", "(a,b)", "(a;b)", "(a:-b)", r"\+a", "[a|b]", "f(<)", "(a=b)=c", "1.0e-7", "'A b'(c)", "P(a)"],
)
def test_problog_reads_a_term_as_we_do(term):
    (clause,) = parse_clauses(Source("", f"t({term})."))
    text = show_for_problog(clause)
    assert parse_clauses(Source("", text))[0].heads == clause.heads
    assert list(run(f"{text} query(t(_)).", allow_python=False).answers) == list(clause.heads)


def test_problog_evaluates_a_twin_program():
    program = plpcf.parse("0.3::u. 0.5::v. a :- u. b :- a, v.").twin_program("b'", evidence=[r"\+a"], do=["a"])
    assert get_evaluatable().create_from(program).evaluate() == {Term("b_prime"): pytest.approx(0.5)}


def test_problogs_programs_are_models(tmp_path):
    (tmp_path / "rules.pl").write_text("1e-20::a.")
    (tmp_path / "model.pl").write_text(":- consult(rules).")
    built = SimpleProgram()
    built += Term("a", p=0.25)
    programs = [PrologString("1e-20::a."), PrologFile(str(tmp_path / "model.pl")), built]
    assert [plpcf.parse(program).query("a")["a"] for program in programs] == [1e-20, 1e-20, 0.25]


def test_a_table_is_found_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    path = Path(__file__).parent / "cases/slips/beside/table_beside_model.pl"
    assert [plpcf.load(path, engine=engine).query()["near(bob)"] for engine in ("auto", "problog")] == [0.25, 0.25]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("[0,1]::a.", {}, "partly known model has no twin"),
        ("0.5::a.", {"fractions": True}, "cannot give fractions"),
        ("a :- msort([b], _).", {}, "1:6: plain ProbLog has no msort/2"),
        ("0.5::a. b :- fail. evidence(b).", {}, "evidence is impossible"),
        ("a :- G =.. [consult, 'code.py'], call(G).", {}, "cannot be loaded while the program runs"),
    ],
)
def test_refusals(text, options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "code.py").write_text("raise SystemExit")
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(text, engine="problog", **options).query("a")


def test_an_answer_that_covers_others_is_refused():
    model = plpcf.parse("0.5::v(ann). s(X) :- v(X). 0.2::s(bob). do(v(_)). query(s(_)).")
    with pytest.raises(plpcf.Error, match="cannot list the instances"):
        model.twin()


def test_primes_in_data_do_not_reach_problog():
    model = plpcf.parse("0.5::a. 0.5::b. option(copy, [do(a', b')]).", engine="problog")
    assert model.query("a")["a"] == 0.5


def test_a_rounded_sum_is_rescaled():
    model = plpcf.parse("0.66666669::a; 0.33333339::b. c :- a. c :- b.", engine="problog")
    assert model.query("c")["c"] == pytest.approx(1, abs=1e-12)


def test_other_analyses_are_refused():
    with pytest.raises(plpcf.Error, match="queries and quantities only"):
        plpcf.parse("0.5::a. b :- a. evidence(b).", engine="problog").blame("b")
