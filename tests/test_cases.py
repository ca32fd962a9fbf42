"""Small models with known answers, from cases/. A model's comments say how to run it and what must come out:

% run: harm --lambda 1              starts a run, with these arguments before the file and --json
% expect options safe harm = 2/5    the value at a path into the output: a number, or else JSON
% expect answers ill ~ 0.3 +- 0.01  a number or an estimate this near
% may refuse                        a located error will do in place of the values
% error: fever cough                the run fails, and its message has these words
"""

import contextvars
import gc
import json
import re
import shlex
from fractions import Fraction
from pathlib import Path

import pytest

from plpcf.cli import commands, usage

CASES = Path(__file__).parent / "cases"


def runs():
    for path in sorted(set(CASES.rglob("*.pl")) - set(CASES.rglob("included/*"))):
        _, *parts = re.split(r"^% run:(.*)", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
        assert parts, f"{path} has no run"
        for arguments, stated in zip(parts[::2], parts[1::2], strict=True):
            yield pytest.param(path, arguments, stated, id=f"{path.parent.name}/{path.stem}{arguments}")


def run_in_process(words):
    """The exit status. A command expects a process of its own, so its settings are undone afterwards."""
    try:
        return contextvars.copy_context().run(commands.run, usage.parse(words), None)
    finally:
        gc.enable()


def value_at(document, path):
    for step in path:
        document = document[int(step) if isinstance(document, list) else step]
    return document


def expectation(text, path):
    if " +- " in text:
        centre, slack = map(float, text.split(" +- "))
        return pytest.approx(centre, abs=slack)
    try:
        number = float(Fraction(text))
    except ValueError:
        return json.loads(text)
    # Bounds are proved to 1e-6. Other numbers, however tiny, must have their digits right.
    return pytest.approx(number, rel=1e-8, abs=1e-6 if path[-1] in ("lower", "upper") else 0 if number else 1e-12)


@pytest.mark.parametrize(("path", "arguments", "stated"), list(runs()))
def test_case(path, arguments, stated, capsys):
    status = run_in_process([*shlex.split(arguments), str(path), "--json"])
    out, err = capsys.readouterr()
    assert "internal error" not in err
    if error := re.search(r"^% error:(.*)", stated, re.MULTILINE):
        # The file's name and the quoted line might hold the words by accident.
        message = re.sub(r"(?m)^  .*\n *\^$", "", err).replace(str(path), "").lower()
        assert (status, out) == (1, "")
        assert [word for word in error[1].lower().split() if word not in message] == [], err
        return
    if status == 1 and re.search(r"^% may refuse", stated, re.MULTILINE):
        assert re.search(r":\d+:\d+", err)
        return
    expected = [(steps.split(), text) for steps, text in re.findall(r"^% expect (.*) [=~] (.*)", stated, re.MULTILINE)]
    assert status == 0, err
    assert expected
    document = json.loads(out)
    assert all(value >= 0 for value in document.get("answers", {}).values() if path.parent.name == "numbers")
    for steps, text in expected:
        found = value_at(document, steps)
        is_sampled = isinstance(found, dict) and found.get("kind") == "sampled"
        assert (found["estimate"] if is_sampled else found) == expectation(text, steps), steps
