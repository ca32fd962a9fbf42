"""Shell transcripts, as the docs and the example programs state them: `$ command`, then what it prints."""

import os
import re
import subprocess
import sysconfig

_STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def steps(transcript):
    """Each command, with its stated output. A command goes on after a line that ends in a backslash."""
    return _STEP.findall(transcript.rstrip("\n") + "\n")


def matches(stated, printed):
    """A line `...` stands for any lines, and `...` within a line for any text."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else r"[\s\S]*?".join(map(re.escape, line.split("..."))) + r"\n"
        for line in _lines(stated)
    )
    return re.fullmatch(pattern, "".join(line + "\n" for line in _lines(printed))) is not None


def faults(transcript, folder):
    """Runs the commands in order, and describes each one that prints something else."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    found = []
    for command, stated in steps(transcript):
        printed = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env={**os.environ, "PATH": path, "COLUMNS": "120"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ).stdout
        if not matches(stated, printed):
            found.append(f"$ {command}\n--- stated\n{stated}--- printed\n{printed}")
    return found


def _lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]
