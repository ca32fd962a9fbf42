"""Loading code is nearly all the time that a small model takes, so it must load only what it uses."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

SQUAD = Path(__file__).parents[1] / "programs" / "firing_squad.pl"
LIBRARIES = "numpy scipy narwhals pyscipopt oxidd lark tqdm pyparsing multiprocessing dataclasses"
UNUSED = """
    analyses.batch analyses.blame analyses.explain analyses.harm analyses.learn analyses.search bounds draw fitting
    circuit.breaking circuit.thresholds engines.arrays engines.bdd.diagram engines.elimination engines.sampling
    files.networks files.tables grounding.native.compiler grounding.native.tracing grounding.problog grounding.totals
    syntax.builtins syntax.grammar transform.export transform.noise transform.parameters transform.worlds.unbound
    transform.desugar.collectors transform.desugar.conditionals transform.desugar.counting transform.desugar.cplint
    transform.desugar.cuts transform.desugar.library transform.slips.unevaluated transform.slips.unquoted
"""


def python(*words):
    return subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    "words",
    [("-m", "plpcf", str(SQUAD)), ("-c", f"import plpcf; print(plpcf.load({str(SQUAD)!r}).query())")],
    ids=["command", "python"],
)
def test_the_firing_squad_loads_problogs_compiler_and_nothing_that_it_does_not_use(words):
    run = python("-v", *words)
    loaded = {line.split("'")[1] for line in run.stderr.splitlines() if line.startswith("import '")}
    assert "0.90833333" in run.stdout
    assert {"plpcf.engines.problog_compilers", "problog.sdd_formula"} <= loaded
    unused = [f"plpcf.{name}" for name in UNUSED.split()]
    assert [name for name in unused if not find_spec(name)] == []
    assert loaded & {*LIBRARIES.split(), *unused} == set()


def test_the_host_can_still_import_pyparsing():
    pytest.importorskip("pyparsing")
    run = python("-c", f"import plpcf; plpcf.load({str(SQUAD)!r}).query(); import pyparsing; print(pyparsing.Word)")
    assert "Word" in run.stdout
