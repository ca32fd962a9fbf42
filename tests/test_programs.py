"""Each example program prints the answers that its comments state."""

import re
import shutil
from pathlib import Path

import pytest

from tests import transcripts

PROGRAMS = Path(__file__).parent.parent / "programs"


def stated(text):
    """The comments from each `% $ command` to the next line that is no comment."""
    comments = "".join(re.findall(r"^% \$ .*\n(?:%.*\n)*", text + "\n", re.MULTILINE))
    return re.sub(r"^% ?", "", comments, flags=re.MULTILINE)


@pytest.mark.parametrize("path", sorted(PROGRAMS.glob("*.pl")), ids=lambda path: path.stem)
def test_program(path, tmp_path):
    transcript = stated(path.read_text(encoding="utf-8"))
    assert any(path.name in command and output.strip() for command, output in transcripts.steps(transcript)), (
        f"{path.name} states no answers"
    )
    faults = transcripts.faults(transcript, shutil.copytree(PROGRAMS, tmp_path / "programs"))
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
