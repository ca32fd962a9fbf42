"""Runs the examples of the README and the manual, in page order, in a folder that holds a copy of programs/.

| Block                                   | What is done                                        |
|-----------------------------------------|-----------------------------------------------------|
| console                                 | Each `$ command` must print what follows it.        |
| pycon                                   | A doctest, with one namespace for the page.         |
| prolog whose first line is `% name.pl`  | Written to that file.                               |
| any other prolog                        | Parsed.                                             |
| any block after `<!-- name.csv -->`     | Written to that file.                               |
| sh, text                                | Nothing.                                            |
"""

import doctest
import re
import shutil
from pathlib import Path

import pytest
from problog import get_evaluatable
from problog.program import PrologString

import plpcf
from plpcf.base.errors import Source
from plpcf.syntax.parser import parse_clauses
from tests import transcripts

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"(?:^<!-- (\S+\.\w+) -->\n+)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def doctest_faults(code, namespace, page, line):
    test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
    test.globs, report = namespace, []
    doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test, out=report.append, clear_globs=False)
    return report if test.examples else [f"no >>> in\n{code}"]


def block_faults(block, namespace, page):
    name, language, code = block.groups()
    if language == "prolog" and (title := re.match(r"% (\S+\.pl)\n", code)):
        name = title[1]
    if name:
        Path(name).write_text(code, encoding="utf-8")
    elif language == "console":
        return transcripts.faults(code, Path()) if code.startswith("$ ") else [f"no command starts\n{code}"]
    elif language == "pycon":
        return doctest_faults(code, namespace, page, block.string.count("\n", 0, block.start(3)))
    elif language == "prolog":
        try:
            parse_clauses(Source(page.name, code))
        except plpcf.Error as error:
            return [str(error)]
    elif language not in ("sh", "text", "csv"):
        return [f"a block in {language or 'no language'} would go untested:\n{code}"]
    return []


@each_page
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "programs", tmp_path / "programs")
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    blocks = BLOCK.finditer(page.read_text(encoding="utf-8"))
    faults = [fault for block in blocks for fault in block_faults(block, namespace, page)]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links(page):
    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [
        (path, anchor) for path, anchor in targets if not path.exists() or anchor and anchor not in anchors(path)
    ] == []


@pytest.mark.parametrize(
    ("stated", "printed", "is_match"),
    [
        ("a: 0.5\n", "a: 0.5\n", True),
        ("a: 0.5\n", "a: 0.55\n", False),
        ("a: 0.5\n", "a: 0x5\n", False),
        ("a\n", "a\nb\n", False),
        ("", "a\n", False),
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("a\n...\nd\n", "a\nd\n", True),
        ("a\n...\nd\n", "a\nb\n", False),
        ("a: 0.3...\n", "a: 0.333\n", True),
    ],
)
def test_stated_output_is_matched_exactly_but_for_ellipses(stated, printed, is_match):
    assert transcripts.matches(stated, printed) == is_match


def differences_from_problog():
    rows = re.findall(r"^\| `(.*\.)` \| (\S+) \| (\S+) \|", prose(ROOT / "docs/comparison.md"), re.MULTILINE)
    assert rows
    return rows


@pytest.mark.parametrize(("program", "theirs", "ours"), differences_from_problog())
def test_stated_difference_from_problog(program, theirs, ours):
    def outcome(answer, failure):
        try:
            (value,) = answer(program + " query(q).").values()
        except failure:
            return "error"
        return f"{value:.8g}"

    assert outcome(lambda text: get_evaluatable().create_from(PrologString(text)).evaluate(), Exception) == theirs
    assert outcome(lambda text: plpcf.parse(text).query(), plpcf.Error) == ours
