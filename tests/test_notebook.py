"""The magic in IPython, how results display, and the tutorial in a real kernel."""

import json
import re

import pytest

import plpcf
from plpcf.cli.notebook import words_of

COINS = "0.5::a.\n0.2::b.\nc :- a, b.\n"
MARKUP = "0.5::'<b>&'.\nend :- '<b>&'.\nutility(end, 1).\noption('<i>', '<b>&').\noption(off, \\+'<b>&').\n"


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    shell_class = pytest.importorskip("IPython").InteractiveShell
    shell = shell_class.instance(ipython_dir=str(tmp_path_factory.mktemp("ipython")))
    shell.run_line_magic("load_ext", "plpcf")
    yield shell
    shell_class.clear_instance()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"-q dead' -q s1' -i \+s2", ["-q", "dead'", "-q", "s1'", "-i", r"\+s2"]),
        ("""-q "(y', y'')" --variable 'yes(_)'""", ["-q", "(y', y'')", "--variable", "yes(_)"]),
        ("""--query="a, b'" -i city='Oslo' """, ["--query=a, b'", "-i", "city='Oslo'"]),
    ],
)
def test_words_keep_primes_and_backslashes(line, words):
    assert words_of(line) == words


def test_a_cell_gives_its_result(shell):
    assert shell.run_cell(f"%%plpcf -q c' -e a -i b\n{COINS}").result == {"c'": 1}
    harm = shell.run_cell(f"%%plpcf harm --lambda 3\n{MARKUP}").result
    assert harm.options["off"].value == -3


def test_a_cell_explains_in_full_with_all(shell):
    model = "".join(f"0.{n + 10}::coin({n}).\n" for n in range(20)) + "some :- coin(_).\n"
    short, full = (shell.run_cell(f"%%plpcf explain -q some {flag}\n{model}").result for flag in ("", "--all"))
    assert "coin(0)" not in str(short)
    assert all(f"coin({n})" in full._repr_html_() for n in range(20))


def test_files_join_the_cell_or_stand_alone(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coins.pl").write_text(COINS)
    assert shell.run_cell("%%plpcf coins.pl\nevidence(a).\nquery(c).").result == {"c": 0.2}
    assert shell.run_cell("%plpcf coins.pl -q c -o out.txt").success
    assert (tmp_path / "out.txt").read_text() == "c: 0.1\n"


def test_text_is_printed(shell, capsys):
    shell.run_cell(f"%%plpcf -q c --json\n{COINS}")
    assert json.loads(capsys.readouterr().out)["answers"] == {"c": 0.1}
    shell.run_cell(f"%%plpcf twin -q c -i a\n{COINS}")
    assert "c_prime :-" in capsys.readouterr().out
    assert shell.run_cell("%plpcf harm --help").success
    assert "--lambda" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "<cell>:5:7: unknown predicate d/0\n  query(d).\n        ^"),
        ("--lambda 2", "unrecognized arguments"),
        ("blame", "required: --outcome"),
        ("missing.pl", "cannot read missing.pl"),
        ("batch questions.csv", "Model.batch"),
        ("other.pl -q", "needs a value"),
    ],
)
def test_an_error_fails_the_cell_with_no_traceback(shell, capsys, line, message):
    assert not shell.run_cell(f"%%plpcf {line}\n{COINS}query(d).").success
    shown = "".join(capsys.readouterr())
    assert message in shown and "Traceback" not in shown


def test_names_stay_text_in_html():
    model = plpcf.parse(MARKUP)
    for result in (model.query("'<b>&'"), model.harm(), model.blame("end")):
        html = result._repr_html_()
        assert "<table>" in html and "&lt;" in html and not re.search("<[bi]>", html)


def test_the_tutorial_gives_the_answers_that_it_shows(root):
    nbclient, nbformat, *_ = map(pytest.importorskip, ["nbclient", "nbformat", "pandas", "pygraphviz"])
    stored, fresh = (nbformat.read(root / "docs" / "tutorial.ipynb", as_version=4) for _ in range(2))
    nbclient.execute(fresh, cwd=str(root / "docs"), extra_arguments=["--HistoryManager.enabled=False"])

    def shown(notebook):
        """A picture's layout depends on the fonts, so only its presence counts."""
        outputs = [each.data for cell in notebook.cells for each in cell.get("outputs", []) if "data" in each]
        return ["picture" if "image/svg+xml" in data else data["text/plain"] for data in outputs]

    assert shown(fresh) == shown(stored)
    assert {"dead': 0.90833333", "picture", "dead': [0.9, 1]"} <= set(shown(fresh))


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ann")
    words = words_of('~/m.pl --output=~/out.txt -q "~/kept" a~b')
    assert words == ["/home/ann/m.pl", "--output=/home/ann/out.txt", "-q", "~/kept", "a~b"]


def test_a_cell_is_learnt_from_a_file_of_examples(shell, tmp_path):
    examples = tmp_path / "coins.ev"
    examples.write_text("evidence(a).\n---\n" * 3 + "evidence(a, false).\n")
    learnt = shell.run_cell(f'%%plpcf learn "{examples}"\nt(_)::a.\n').result
    assert learnt.parameters["a"] == pytest.approx(0.75)
