"""The command line, run as a process: its operands, its streams and its exit status."""

import json
import random
import re
import sys

import pytest

import plpcf
from plpcf.cli.usage import COMMANDS

MODEL = "0.5::x.\n0.8::y :- x.\n0.3::y :- \\+x.\n"
ENDLESS = "n(0). n(Y) :- n(X), Y is X + 1. query(n(_))."
DECISION = MODEL + "utility(y, 1). option(on, x). option(off, \\+x).\n"


@pytest.fixture(autouse=True)
def model(tmp_path):
    (tmp_path / "m.pl").write_text(MODEL)


@pytest.mark.parametrize(
    "words", ["m.pl -q y -i x", "-q y -i x m.pl", "query -q y m.pl --do x", "-q y query m.pl --intervene x,TRUE"]
)
def test_options_and_the_command_stand_anywhere(cli, words):
    done = cli(*words.split())
    assert (done.stdout, done.stderr) == (" y: 0.55\ny': 0.8\n", "")


def test_files_and_standard_input_make_one_model(cli):
    assert cli("m.pl", "-", input="evidence(x). query(y).").stdout == "y: 0.8\n"


def test_a_file_may_have_a_command_s_name(cli, tmp_path):
    (tmp_path / "harm").write_text("0.25::a. query(a).")
    assert cli("query", "harm").stdout == "a: 0.25\n"


def test_json_has_full_precision_and_the_evidence(cli):
    assert json.loads(cli("m.pl", "-q", "x", "-e", "y", "--json").stdout) == {
        "answers": {"x": 8 / 11},
        "evidence_probability": 0.55,
        "log_evidence_probability": pytest.approx(-0.5978370007556204),
    }


def test_only_the_result_goes_to_stdout(cli):
    done = cli("-", "--json", "-v", input="0.5::a. q :- a, write(hello), nl. query(q).")
    assert json.loads(done.stdout)["answers"] == {"q": 0.5}
    assert "hello" in done.stderr and re.search(r"\d s  read: 3 clauses", done.stderr)


def test_output_goes_to_a_file(cli, tmp_path):
    assert cli("m.pl", "-q", "y", "--fractions", "-o", "out.txt").stdout == ""
    assert (tmp_path / "out.txt").read_text() == "y: 11/20\n"


@pytest.mark.parametrize(("text", "words"), [("query(missing).", []), (ENDLESS, ["-t", 0.3])], ids=["fault", "late"])
def test_a_failed_run_leaves_the_output_file_as_it_was(cli, tmp_path, text, words):
    (tmp_path / "out.txt").write_text("earlier")
    cli("-", "-o", "out.txt", *words, input=text, status=1)
    assert (tmp_path / "out.txt").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.pl", "out.txt"]


def test_an_error_has_its_place_its_line_and_a_hint(cli, tmp_path):
    (tmp_path / "typo.pl").write_text("0.3::rain.\nwet :- rian.\nquery(wet).\n")
    done = cli("m.pl", "typo.pl", status=1)
    assert done.stdout == ""
    assert done.stderr.splitlines() == [
        "typo.pl:2:8: unknown predicate rian/0",
        "  wet :- rian.",
        "         ^",
        "hint: did you mean rain/0?",
    ]


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        ("missing.pl", "", "cannot read missing.pl"),
        ("m.pl -q y -o missing/out.txt", "", "cannot write missing/out.txt"),
        ("- --max-ground 1000", ENDLESS, "--max-ground"),
        ("- -t 0.3", ENDLESS, "time limit"),
        ("m.pl - -q y -i x=false", "do(x).", "two interventions set x' differently"),
        ("-", "0.5::w(a); 0.5::w(b). do(w = a). do(w = b). query(w(_)).", "two interventions set w' differently"),
        ("m.pl -", "do(x). h :- y', \\+y. query(h').", "h compares worlds"),
        ("twin -", "[0.2,0.4]::x. query(x).", "partly known"),
        ("twin m.pl -", "query(P(y' | x')). query(P(y' | \\+x')).", "-q"),
        ("harm -", DECISION + "do(x). evidence(y').", "y' is about a what-if world"),
        ("blame m.pl - --outcome y", "do(x). evidence(y').", "y' is about a what-if world"),
        ("harm - --plot plot.txt", DECISION, ".svg"),
    ],
)
def test_a_fault_exits_with_1(cli, words, text, message):
    done = cli(*words.split(), input=text, status=1)
    assert done.stdout == ""
    assert re.match(r"\S+:\d+:\d+: ", done.stderr) and message in done.stderr


@pytest.mark.parametrize("words", ["", "m.pl --fast", "m.pl -k fast", "m.pl -t 0", "blame m.pl", "harm m.pl -i x"])
def test_wrong_usage_exits_with_2(cli, words):
    assert cli(*words.split(), status=2).stderr.startswith("usage: plpcf")


def test_python_runs_only_when_allowed(cli, tmp_path):
    (tmp_path / "extern.py").write_text("open('ran', 'w').close()\n")
    text = ":- use_module('extern.py'). 0.5::a. query(a)."
    assert "--allow-python" in cli("-", input=text, status=1).stderr
    assert not (tmp_path / "ran").exists()
    assert cli("-", "--allow-python", input=text).stdout == "a: 0.5\n"
    assert (tmp_path / "ran").exists()


def test_harm_draws_a_plot_beside_its_table(cli, tmp_path):
    assert "Best: on." in cli("harm", "-", "--plot", "plot.svg", input=DECISION).stdout
    assert "<svg" in (tmp_path / "plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("words", ["harm -", "blame - --outcome y"])
def test_harm_and_blame_say_that_a_do_is_not_applied(cli, words):
    plain, noted = (cli(*words.split(), input=DECISION + more).stdout for more in ("", "do(\\+y)."))
    assert noted == plain + "The file's do is not applied here.\n"


def test_version(cli):
    assert cli("--version").stdout == f"plpcf {plpcf.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_mentions_every_option(cli, root, command):
    manual = "".join(page.read_text(encoding="utf-8") for page in root.glob("docs/*.md"))
    options = [
        re.findall(r"(?<!\S)--?[a-z][\w-]*", line)
        for line in cli(command, "--help").stdout.splitlines()
        if line.startswith("  -")
    ]
    assert options
    assert [names for names in options if not any(re.search(rf"[ `]{name}\b", manual) for name in names)] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("m.pl --sweep a=0,1 --sweep b=0,1", "--sweep can be given only once"),
        ("blame m.pl --outcome x --outcome y", "--outcome can be given only once"),
        ("search m.pl --maximize x --maximize y", "--maximize can be given only once"),
        ("lern m.pl", "did you mean learn?"),
        ("serach --budget 2 m.pl", "did you mean search?"),
    ],
)
def test_a_slip_on_the_command_line(cli, words, message):
    assert message in cli(*words.split(), status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
def test_a_memory_limit_above_what_the_process_may_have(cli, tmp_path):
    import resource

    rng = random.Random(0)
    facts = [f"0.5::x{number}." for number in range(200)]
    rules = ["a :- x{}, \\+x{}, x{}.".format(*rng.sample(range(200), 3)) for _ in range(600)]
    (tmp_path / "hard.pl").write_text("\n".join([*facts, *rules, "query(a)."]))

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 * 10**6,) * 2)

    assert "too hard" in cli("hard.pl", "--max-memory", 100_000, status=1, preexec_fn=cap).stderr
