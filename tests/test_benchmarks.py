"""The benchmarks' models have the answers that their generators expect."""

import json
import sys
from pathlib import Path
from random import Random

import pytest

import plpcf
from benchmarks import analyses, whatif
from benchmarks.case import agree, read_case, write_case
from benchmarks.generators import FIRING_SQUAD, Recipe, at_sizes
from benchmarks.generators.analyses import Task, mechanisms, patients, shooters, vote, ward
from benchmarks.process import Limits, Run, run
from benchmarks.question import Question, split
from benchmarks.reuse import COUNT, invent


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("recipe", [FIRING_SQUAD, *at_sizes([3, 5])], ids=lambda recipe: recipe.name)
def test_generated_answers(recipe: Recipe, seed: int) -> None:
    text, expected = recipe.generate(seed)
    answers = plpcf.parse(text).query()
    assert expected
    assert {key: answers[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_reuse_questions_differ_and_can_be_answered() -> None:
    text, question = split(Recipe("walk", 8, first_order=True).generate(0)[0])
    goal, model = question.goals[0], plpcf.parse(text)
    questions = list(invent(text, goal, Random(0)))
    assert len(set(map(repr, questions))) == COUNT
    for each in questions:
        assert 0 <= model.query(goal, evidence=each.evidence, do=each.do)[goal] <= 1 + 1e-9


def test_a_written_case_reads_back(tmp_path: Path) -> None:
    case = write_case(tmp_path / "chain.pl", *Recipe("chain", 4).generate(0))
    assert read_case(case.path) == case


def test_missing_and_tiny_answers_do_not_pass() -> None:
    assert agree({"a": 0.33333333}, {"a": 1 / 3})
    assert not agree({}, {"a": 0})
    assert not agree({"a": 0}, {"a": 1e-20})


def test_whatif_gets_its_own_dialect() -> None:
    question = Question(["b'(1)"], evidence={"b(1)": True}, do={"a": False})
    assert whatif.flags(question) == ["-e", "b(1),True", "-i", "a,False", "-q", "b(1)"]
    assert whatif.translate("1e-05::a.\nb(Y) :- a, between(1,2,X), Y is X-1.\n", question).splitlines() == [
        "0.00001::coin_a. a :- coin_a.",
        "b(Y) :- a, between_1_2(X), Y = X-1.",
        "between_1_2(1).",
        "between_1_2(2).",
    ]


PLPCF, LIMITS = [sys.executable, "-m", "plpcf"], Limits(60, 4096)
PUBLISHED = [task for task in analyses.tasks() if not task.text]


@pytest.mark.parametrize(
    "task", [ward(8), patients(), mechanisms(3), shooters(4), vote(5), *PUBLISHED], ids=lambda task: task.name
)
def test_figures_of_the_analyses(task: Task, tmp_path: Path) -> None:
    assert analyses.is_right(run(analyses.command(task, PLPCF, tmp_path), LIMITS), [task.expected])


def test_outer_bounds_and_lost_rows_do_not_pass() -> None:
    def done(kind: str) -> Run:
        return Run("done", 1, output=json.dumps({"a": {"lower": 0.5, "kind": kind}}))

    assert analyses.is_right(done("sharp"), [{"a lower": 0.5}])
    assert not analyses.is_right(done("outer"), [{"a lower": 0.5}])
    assert not analyses.is_right(done("sharp"), [{"a lower": 0.5}] * 2, is_batch=True)


def test_the_batch_table_says_how_many_runs_were_made(tmp_path: Path) -> None:
    lines: list[str] = []
    assert analyses.time_batch(PLPCF, LIMITS, tmp_path, lines.append, count=10, sample=2, seed=0)
    assert "2 were run, and their time scaled" in lines[1]
