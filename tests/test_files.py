"""Reading models as people save them, and writing results so that nothing is lost."""

import os
import subprocess
import sys
import unicodedata

import pytest

import plpcf
from plpcf.files.outputs import whole_file

MODEL = """% Un café
0.3::café. 0.5::rain('São Paulo').
wet :- café, rain('São Paulo').
do(café).
query(wet').
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and devices")


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.pl").write_text(MODEL, encoding="utf-8")
    return tmp_path / "model.pl"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + MODEL,
        MODEL.replace("\n", "\r\n"),
        MODEL.replace("\n", "\r"),
        MODEL.rstrip(),
        MODEL + "% no last newline",
        unicodedata.normalize("NFD", MODEL),
        MODEL.replace("do(café)", "do(cafe\u0301)"),
        MODEL.replace(" :- ", "\u00a0:-\u00a0").replace(". ", ".\u00a0"),
        MODEL.replace("wet'", "wet’"),
    ],
)
def test_the_same_answers(tmp_path, text):
    path = tmp_path / "modèle 1.pl"
    path.write_bytes(text.encode())
    assert dict(plpcf.load(path).query()) == {"wet'": 0.5}
    assert dict(plpcf.load(path).query("cafe\u0301'")) == {"café'": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MODEL.encode("latin-1"), "1:9: this is not UTF-8"),
        (MODEL.encode("utf-16"), "1:1: this is not UTF-8"),
        ("a.".encode("utf-16-le"), "UTF-16"),
        ("p(‘a b’).".encode(), "1:3: .*typographic"),
        ("p(“a b”).".encode(), "1:3: .*typographic"),
        ("a :\u2013 b.".encode(), "1:4: .*en dash"),
        ("a\u200b.".encode(), "1:2: .*zero width space"),
    ],
    ids=["latin-1", "utf-16", "utf-16-unmarked", "quotes", "double-quotes", "dash", "invisible"],
)
def test_a_message_that_names_the_cause(model, content, message):
    model.write_bytes(content)
    with pytest.raises(plpcf.Error, match=message):
        plpcf.load(model)


@posix
@pytest.mark.parametrize("more", [{}, {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}])
def test_the_c_locale(cli, model, more):
    model.write_text(MODEL + "query(café').", encoding="utf-8")
    assert cli(model, env={**os.environ, "LC_ALL": "C", **more}).stdout.split() == ["wet':", "0.5", "café':", "1"]


def test_files_are_found_beside_the_file_that_names_them(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "main.pl").write_text(":- consult('parts/é'). 0.5::a.", encoding="utf-8")
    (tmp_path / "parts" / "é.pl").write_text(":- [other, '../main']. b :- a, c.")
    (tmp_path / "parts" / "other.pl").write_text(":- consult(other). 0.5::c.")
    assert plpcf.load(tmp_path / "main.pl").query("b")["b"] == 0.25


def test_a_module_keeps_its_own_predicates(tmp_path):
    (tmp_path / "main.pl").write_text(":- use_module(part, [p/0 as q]). 0.1::own. a :- q, own.")
    (tmp_path / "part.pl").write_text(":- module(part, [p/0]). p :- own. 0.5::own.")
    assert plpcf.load(tmp_path / "main.pl").query("a")["a"] == pytest.approx(0.05)


@pytest.mark.parametrize("name", ["missing", "'.'", "'a\0b'", "'" + "x" * 5000 + "'"], ids=lambda name: ascii(name[:8]))
def test_a_file_that_cannot_be_read(name):
    with pytest.raises(plpcf.Error, match="1:1: cannot read"):
        plpcf.parse(f":- consult({name}).")


def test_a_failed_write_leaves_the_old_file(model):
    with pytest.raises(ZeroDivisionError), whole_file(model) as file:
        file.write("half")
        file.flush()
        file.write(str(1 / 0))
    assert model.read_text(encoding="utf-8") == MODEL
    assert list(model.parent.iterdir()) == [model]


def test_a_failed_run_writes_nothing(cli, model):
    cli(model, "-q", "missing", "-o", "out.txt", status=1)
    assert list(model.parent.iterdir()) == [model]


@pytest.mark.parametrize(
    ("path", "reason"),
    [(".", "it is a folder"), ("no/out.txt", "its folder does not exist"), ("./model.pl", "it is also an input")],
)
def test_places_that_are_refused(cli, model, path, reason):
    assert f"cannot write {path}: {reason}" in cli(model, "-o", path, status=1).stderr
    assert model.read_text(encoding="utf-8") == MODEL


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_file_is_kept(cli, model, tmp_path):
    (tmp_path / "out.txt").touch(0o444)
    assert "permission denied" in cli(model, "-o", "out.txt", status=1).stderr


@posix
def test_a_link_and_a_mode_are_kept(cli, model, tmp_path):
    real = tmp_path / ("x" * 250)
    real.touch(0o600)
    (tmp_path / "link").symlink_to(real)
    cli(model, "-o", "link")
    assert (tmp_path / "link").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("wet': 0.5\n", 0o600)


@posix
def test_dev_stdout_is_appended_to(model, tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with open(tmp_path / "log", "a") as log:
        subprocess.run([sys.executable, "-m", "plpcf", model, "-o", "/dev/stdout"], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "earlier\nwet': 0.5\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk(cli, model):
    assert "cannot write /dev/full" in cli(model, "-o", "/dev/full", status=1).stderr
