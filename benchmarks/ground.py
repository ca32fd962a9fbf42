"""Ground one file and print the processor seconds: a model's twin with plpcf, or an `.lp` file with clingo."""

import sys
import time
from pathlib import Path


def with_plpcf(path: Path, goals: list[str]) -> float:
    """From the text to the circuit of the goals."""
    from plpcf.analyses.semantics import open_session
    from plpcf.base.errors import Source
    from plpcf.base.interpreter import paused_collector
    from plpcf.base.options import Options
    from plpcf.syntax.parser import parse_goal

    start = time.process_time()
    with paused_collector():
        session = open_session([Source(path.name, path.read_text(encoding="utf-8"))], Options())
        asked = [parse_goal(Source("goal", goal)) for goal in goals]
        worlds = session.reasoner.worlds(session.resolver.interventions, asked)
        for goal in asked:
            worlds.instances(goal)
        return time.process_time() - start


def with_clingo(path: Path) -> float:
    """From the text to the ground rules as lists of numbers in Python."""
    import clingo

    output = path.with_suffix(".aspif")
    start = time.process_time()
    control = clingo.Control()
    control.register_backend(clingo.BackendType.Aspif, str(output), True)
    control.load(str(path))
    control.ground([("base", [])])
    control.solve()
    del control  # It closes the file.
    with output.open() as lines:
        rules = [list(map(int, line.split())) for line in lines if line.startswith("1 ")]
    if not rules:
        raise SystemExit("clingo wrote no rules")
    return time.process_time() - start


if __name__ == "__main__":
    file = Path(sys.argv[1])
    print(with_clingo(file) if file.suffix == ".lp" else with_plpcf(file, sys.argv[2:]))
