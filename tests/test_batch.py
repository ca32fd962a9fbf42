"""Batches, against enumeration of the firing squad's five coins."""

import csv
import io
import itertools
import json
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction

import pytest

import plpcf
from plpcf.analyses.batch.parcel import Parcel
from plpcf.syntax.parser import split_at_semicolons

SQUAD = r"""
0.1::order.
0.99::s1_o.  0.01::s1_n.  0.99::s2_o.  0.01::s2_n.
s1 :- order, s1_o.   s1 :- \+order, s1_n.
s2 :- order, s2_o.   s2 :- \+order, s2_n.
dead :- s1.          dead :- s2.
query(dead).
"""
# Questions can make these calls of their worker: `note` writes down its process, `hang` also never returns.
TRICKS = """
import os, signal, time
from problog.extern import problog_export

def write_down(path):
    with open(str(path).strip("'"), "a") as file:
        print(os.getpid(), file=file)

@problog_export("+str")
def note(path):
    write_down(path)
    time.sleep(0.01)
    return ()

@problog_export("+str")
def hang(path):
    write_down(path)
    time.sleep(600)

@problog_export()
def crash():
    os.kill(os.getpid(), signal.SIGKILL)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def enumerated(evidence, do):
    def world(coins, fixed):
        order = fixed.get("order", coins[0])
        s1, s2 = (fixed.get(name, coins[at + (not order)]) for name, at in (("s1", 1), ("s2", 3)))
        return {"order": order, "s1": s1, "s2": s2, "dead": s1 or s2}

    joint = total = 0
    for coins in itertools.product([True, False], repeat=5):
        if evidence.items() <= world(coins, {}).items():
            weight = math.prod(p if up else 1 - p for p, up in zip([0.1, 0.99, 0.01, 0.99, 0.01], coins, strict=True))
            joint, total = joint + weight * world(coins, do)["dead"], total + weight
    return joint / total


def settings(most):
    return [
        dict(zip(names, values, strict=True))
        for size in range(1, most + 1)
        for names in itertools.combinations(["order", "s1", "s2"], size)
        for values in itertools.product([True, False], repeat=size)
    ]


QUESTIONS = [{"query": "dead'", "evidence": seen, "do": do} for seen in settings(2) for do in settings(1)]
EXPECTED = pytest.approx([enumerated(each["evidence"], each["do"]) for each in QUESTIONS])


def cell(setting):
    return "; ".join(name if value else f"\\+{name}" for name, value in setting.items())


def rows_in(text):
    return list(csv.DictReader(io.StringIO(text)))


def values_of(replies):
    return [reply.answers["dead'"] for reply in replies]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def noted(path):
    return list(map(int, path.read_text().split())) if path.exists() else []


def is_running(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


@contextmanager
def started(folder, *words, **more):
    command = [sys.executable, "-m", "plpcf", "batch", *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, text=True, **pipes | more) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "squad.pl").write_text(SQUAD)
    (tmp_path / "tricks.py").write_text(TRICKS)
    (tmp_path / "tricky.pl").write_text(SQUAD + ":- use_module('tricks.py').")
    lines = [f"{at},dead',{cell(each['evidence'])},{cell(each['do'])}" for at, each in enumerate(QUESTIONS)]
    (tmp_path / "all.csv").write_text("\n".join(["id,query,evidence,do", *lines]))


@pytest.fixture
def ask(cli, tmp_path):
    def run(table, *words, model="squad.pl", status=0):
        (tmp_path / "q.csv").write_bytes(table.encode())
        return cli("batch", model, "q.csv", *words, status=status)

    return run


@pytest.mark.parametrize(
    "parts",
    [
        [],
        ["a'", "b''(1)", "c(1)'", "\\+d′"],
        ["(a ; b)", "f([a;b], (c;d))", "(a;b)'"],
        ["'a;b'", "f('it''s;')", "g('\\';')", '"c;d"', "('(')'", "e"],
        ["not'a;('", "knot'", "x = 0';", "y = 0'(", "z(10)'", "v10'", "w"],
        ["a /* ; */", "b"],
    ],
)
def test_a_cell_splits_only_at_the_top_level(parts):
    assert split_at_semicolons(";".join(parts)) == split_at_semicolons(" ; ".join(["", *parts, ""])) == parts


@pytest.mark.parametrize("words", [[], ["-j", 2]])
def test_every_row_is_answered_in_order(cli, words):
    done = cli("batch", "squad.pl", "all.csv", *words)
    rows = rows_in(done.stdout)
    assert [row["id"] for row in rows] == list(map(str, range(len(QUESTIONS))))
    assert [float(row["value"]) for row in rows] == EXPECTED
    assert done.stderr == ""


def test_several_answers_share_a_row(ask):
    rows = rows_in(ask('id,query,evidence,do\n1,,s2,"s2,False"\n2,order; (s1;s2)\n', "--fractions").stdout)
    assert [(row["answer"], row["value"]) for row in rows] == [
        ("dead; dead'", "1; 109/120"),
        ("order; s1;s2", "1/10; 1179/10000"),
    ]


def test_json_lines(ask):
    good, bad = map(json.loads, ask("query,evidence\ns1,order\nnope,\n", "--json", status=1).stdout.splitlines())
    assert good["question"] == {"query": "s1", "evidence": "order"}
    assert (good["answers"], good["evidence_probability"], good["error"]) == ({"s1": 0.99}, 0.1, None)
    assert bad["answers"] is None and "nope/0" in bad["error"]


@pytest.mark.parametrize("words", [[], ["-j", 2]])
def test_a_bad_row_keeps_its_error_and_the_others_go_on(ask, tmp_path, words):
    done = ask("query,evidence\norder\ndaed\ndead,s1; \\+dead\nf(a,b,c)\ns1(\ns1\n", "-o", "out.csv", *words, status=1)
    rows = rows_in((tmp_path / "out.csv").read_text())
    assert [row["value"] for row in rows] == ["0.1", "", "", "", "", "0.108"]
    for row, part in zip(rows[1:5], ["mean dead/0", "impossible", "more cells", "syntax"], strict=True):
        assert part in row["error"]
    assert done.stderr.startswith("q.csv:3:1: 4 of 6 questions failed")


def test_users_text_stays_text(ask):
    done = ask('=name,value,query\n=1+1,-2.5,-prob(order)\n@a,+b,order\n"x;=1",-1-2,order\n')
    assert done.stdout.splitlines() == [
        "'=name,input_value,query,answer,value,error",
        "'=1+1,-2.5,'-prob(order),'-'(prob(order)),-0.1,",
        "'@a,'+b,order,order,0.1,",
        '"x;=1",\'-1-2,order,order,0.1,',
    ]


def test_a_table_from_a_spreadsheet(ask):
    table = '\ufeffMy questions;;;\r\n;;;\r\nQuery; EVIDENCE ;Do;\r\ndead\';"s2; dead";s2=FALSE;\r\n;;;\r\n'
    (row,) = rows_in(ask(table).stdout)
    assert float(row["value"]) == pytest.approx(109 / 120)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "no header"),
        ("dead,s1\n", "no header"),
        ("query,evidnce\ndead,s1\n", "name it evidence"),
        ("query,Interventions\ndead,s1\n", "name it do"),
        ("query,evidence,evidence 2\ndead,s1,s2\n", "one column evidence"),
        ("query,do,Do\ndead,s1,s2\n", "two columns named do"),
        ('query\ndead\n"dead\ndead\n', "q.csv:3:1"),
    ],
)
def test_a_bad_table_is_refused_and_the_old_output_kept(ask, tmp_path, table, message):
    (tmp_path / "out.csv").write_text("old")
    assert message in ask(table, "-o", "out.csv", status=1).stderr
    assert (tmp_path / "out.csv").read_text() == "old"


def test_workers_find_consulted_files_and_data(ask, tmp_path):
    (folder := tmp_path / "study").mkdir()
    (folder / "model.pl").write_text(":- consult(shape). :- data('counts.csv').")
    (folder / "shape.pl").write_text(":- mechanism(x, []). :- mechanism(y, [x]). :- confounded([x, y]).")
    (folder / "counts.csv").write_text("x,y,count\n1,1,3\n1,0,1\n0,1,2\n0,0,4\n")
    (row,) = rows_in(ask("query,do\ny',x\n", "-j", 2, model="study/model.pl").stdout)
    # Manski: from P(x, y) up to that plus P(not x).
    assert (row["value_lower"], row["value_upper"], row["value_kind"]) == ("0.3", "0.9", "sharp")
    (folder / "counts.csv").write_text("x,y,count\n1,2,3\n")
    done = ask("query\nx\ny\n", model="study/model.pl", status=1)
    assert (done.stdout, done.stderr.count("not a value of y")) == ("", 1)


def test_confidence_and_estimates_get_their_columns(ask, tmp_path):
    (tmp_path / "coin.pl").write_text(":- mechanism(x, []). :- data('coin.csv').")
    (tmp_path / "coin.csv").write_text("x,count\n1,50\n0,50\n")
    (row,) = rows_in(ask("query\nx\n", "--confidence", 0.9, model="coin.pl").stdout)
    ends = [float(row[f"value_confidence_{end}"]) for end in ("lower", "upper")]
    assert ends == pytest.approx([0.418, 0.582], abs=0.03)  # 1.645 standard errors of 0.05.
    (row,) = rows_in(ask("query\ndead\n", "-k", "sample").stdout)
    assert float(row["value_lower"]) < float(row["value"]) < float(row["value_upper"])
    assert float(row["value"]) == pytest.approx(0.1179, abs=0.01)


def test_a_worker_refuses_files_that_have_changed(tmp_path):
    (tmp_path / "main.pl").write_text(":- consult(squad).")
    model = plpcf.load(tmp_path / "main.pl")
    (tmp_path / "squad.pl").write_text(SQUAD.replace("0.1::", "0.2::"))
    with pytest.raises(plpcf.Error, match="load the model again"):
        list(model.batch(QUESTIONS, jobs=2))


def test_what_a_model_writes_stays_out_of_the_table(ask):
    done = ask('query\n"write(hello), order"\n', "-j", 2)
    assert "hello" in done.stderr
    assert [row["value"] for row in rows_in(done.stdout)] == ["0.1"]


def test_mappings():
    questions = [
        {"id": 7, "Query": ["s1", "s2"], "evidence": "order", "do": math.nan},
        {"evidence": ["s1"], "do": None},
        {"query": "dead", "intervention": "s1"},
    ]
    first, second, third = plpcf.parse(SQUAD, fractions=True).batch(questions)
    assert (first.question["id"], first.error) == (7, None)
    assert [(each["id"], each["answer"], each["value"]) for each in first.to_records()] == [
        (7, "s1", Fraction(99, 100)),
        (7, "s2", Fraction(99, 100)),
    ]
    assert second.answers == {"dead": 1}
    assert third.answers is None and "name it do" in third.error.hint


@pytest.mark.parametrize(("questions", "jobs"), [(["dead"], 1), ({"query": "dead"}, 1), ([], 0), ("missing.csv", 1)])
def test_wrong_calls(questions, jobs):
    with pytest.raises(plpcf.Error):
        list(plpcf.parse(SQUAD).batch(questions, jobs=jobs))


@pytest.mark.parametrize("jobs", [1, 2])
def test_questions_are_taken_as_they_are_needed(jobs):
    replies = plpcf.parse(SQUAD).batch(itertools.cycle(QUESTIONS), jobs=jobs)
    assert values_of(itertools.islice(replies, len(QUESTIONS))) == EXPECTED


def test_threads_build_the_model_once(monkeypatch):
    model, built, build = plpcf.parse(SQUAD + "threaded."), [], Parcel.opened
    monkeypatch.setattr(Parcel, "opened", lambda parcel: built.append(parcel) or build(parcel))
    with ThreadPoolExecutor(3) as executor:
        assert values_of(model.batch(QUESTIONS, executor=executor)) == EXPECTED
    assert len(built) == 1
    with pytest.raises(plpcf.Error, match="cannot go on"):
        list(model.batch(QUESTIONS, executor=executor))


def test_an_executor_that_works_in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.pl").write_text(":- consult(squad).")
    model = plpcf.load("main.pl", "squad.pl")
    questions = [*QUESTIONS, {"evidence": {"s1": lambda: "this cannot be sent"}}, *QUESTIONS]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), os.chdir, (tmp_path.parent,)) as executor:
        replies = list(model.batch(questions, executor=executor))
    assert "worker failed" in replies.pop(len(QUESTIONS)).error.message
    assert values_of(replies[: len(QUESTIONS)]) == EXPECTED == values_of(replies[len(QUESTIONS) :])


def test_a_script_needs_no_main_guard_and_may_stop_early(tmp_path):
    (tmp_path / "script.py").write_text(
        "import plpcf\n"
        "model = plpcf.load('tricky.pl', allow_python=True)\n"
        "replies = model.batch([{'query': 's1'}, *[{'query': 'hang(log)'}] * 5], jobs=2)\n"
        "print(next(replies).answers)"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("s1: 0.108\n", "")


@posix
def test_a_question_that_hangs_or_crashes_costs_only_its_row(ask):
    done = ask("query\ns1\nhang(log)\ns1\ncrash\ns1\n", "-t", 2, "--allow-python", model="tricky.pl", status=1)
    rows = rows_in(done.stdout)
    assert [row["value"] for row in rows] == ["0.108", "", "0.108", "", "0.108"]
    assert "time limit of 2 s" in rows[1]["error"] and "was ended" in rows[3]["error"]


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_ended_run_leaves_no_worker_and_no_output(tmp_path, name):
    (tmp_path / "q.csv").write_text("query\ns1\nhang(log)\nhang(log)\n")
    with started(tmp_path, "tricky.pl", "q.csv", "--allow-python", "-j2", "-o", "out.csv") as process:
        until(lambda: noted(tmp_path / "log"))
        process.send_signal(getattr(signal, name))
        assert process.communicate(timeout=60) == ("", "")
    until(lambda: not any(map(is_running, noted(tmp_path / "log"))))
    assert not list(tmp_path.glob("*out.csv*" if name == "SIGINT" else "out.csv"))


@posix
def test_rows_and_the_bar_show_before_the_end(tmp_path):
    import fcntl
    import pty
    import struct
    import termios

    (tmp_path / "q.csv").write_text("query\ns1\nhang(log)\n")
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with started(tmp_path, "tricky.pl", "q.csv", "--allow-python", stderr=terminal) as process:
        assert [process.stdout.readline() for _ in range(2)] == ["query,answer,value,error\n", "s1,s1,0.108,\n"]
        assert b"0/2" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)


@posix
def test_dask_loses_a_worker_and_no_row(tmp_path):
    distributed = pytest.importorskip("distributed")
    log = tmp_path / "log"
    with open(tmp_path / "q.csv", "w", newline="") as file:
        rows = [[f"dead'; note('{log}')", cell(each["evidence"]), cell(each["do"])] for each in QUESTIONS]
        csv.writer(file).writerows([["query", "evidence", "do"], *rows])
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50, "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        started(tmp_path, "tricky.pl", "q.csv", "--allow-python", "--scheduler", cluster.scheduler_address) as process,
    ):
        until(lambda: len(noted(log)) >= 20)
        os.kill(victim := noted(log)[-1], signal.SIGKILL)
        assert len(noted(log)) < len(QUESTIONS)
        output, complaint = process.communicate(timeout=120)
    assert (process.returncode, complaint) == (0, "")
    assert [float(row["value"].split(";")[0]) for row in rows_in(output)] == EXPECTED
    assert noted(log)[-1] != victim


@posix
def test_losing_the_last_dask_worker_is_said(tmp_path):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "q.csv").write_text(f"query\nhang('{tmp_path / 'log'}')\n")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50, "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        started(tmp_path, "tricky.pl", "q.csv", "--allow-python", "--scheduler", cluster.scheduler_address) as process,
    ):
        until(lambda: noted(tmp_path / "log"))
        cluster.scale(0)
        assert "lost its last worker" in process.stderr.readline()


def test_a_wrong_scheduler_address(cli):
    pytest.importorskip("distributed")
    assert "cannot reach" in cli("batch", "squad.pl", "all.csv", "--scheduler", "nonsense://", status=1).stderr
