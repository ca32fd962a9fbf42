"""The results as Markdown."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import geometric_mean

from .process import SHORT, Run
from .race import Attempt, Row


def line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def heading(*titles: str) -> str:
    return f"{line(titles)}\n{line('---' for _ in titles)}"


def header(peers: list[str]) -> str:
    return heading("Case", "plpcf", *peers, *(["Speed-up"] if peers else []), "Answer")


def row_line(row: Row, peers: list[str]) -> str:
    cells = [cell(row.peers[peer]) if peer in row.peers else "not asked" for peer in peers]
    return line([row.case.name, cell(row.plpcf), *cells, *([speed_up(row)] if peers else []), verdict(row)])


def cost(run: Run) -> str:
    if run.status == "stopped":
        return f"> {run.seconds:.3g} s"
    return f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" if run.status == "done" else run.status


def cell(attempt: Attempt) -> str:
    if attempt.run.status == "done" and not attempt.right:
        return "other answer" if attempt.wrong else "error"
    return cost(attempt.run)


def speed_up(row: Row) -> str:
    return "-" if row.speed_up is None else f"{'' if row.winner else '> '}{row.speed_up:.1f}"


def verdict(row: Row) -> str:
    if not row.plpcf.answers:
        return "NONE"
    if row.case.expected:
        return "right" if row.plpcf.right else "WRONG"
    if row.winner:
        return "only compared with peers"
    return "DISPUTED by a peer" if any(peer.wrong for peer in row.peers.values()) else "unchecked"


def summary(rows: list[Row]) -> Iterator[str]:
    hard = {row.case.name: row.speed_up for row in rows if row.speed_up and (row.best_peer or 0) > SHORT}
    if hard:
        least = min(hard, key=hard.__getitem__)
        yield (
            f"Speed-up where the best peer needs over {SHORT:g} s ({len(hard)} of {len(rows)} cases): "
            f"geometric mean {geometric_mean(hard.values()):.1f}, minimum {hard[least]:.1f} ({least}). "
            f"Where no peer is right in time, the limit of {rows[0].limit:g} s counts."
        )
    if failed := [row.case.name for row in rows if not row.plpcf.right]:
        yield f"plpcf FAILED on {', '.join(failed)}, which no speed-up includes."
    if steps := list(growth(rows)):
        yield "\n".join([heading("Growth of plpcf", "Size", "Time", "Memory"), *steps])


def growth(rows: list[Row]) -> Iterator[str]:
    """Compare the cases whose names differ only in their one number, where that grows at least tenfold."""
    sized = [
        ((match[1], match[3]), int(match[2]), row)
        for row in rows
        if row.plpcf.right and (match := re.fullmatch(r"(\D+)([1-9]\d*)(\D*)", row.case.name))
    ]
    for (series, small, first), (other, large, second) in pairwise(sorted(sized, key=lambda each: each[:2])):
        if series == other and large >= 10 * small:
            before, after = first.plpcf.run, second.plpcf.run
            ratios = large / small, after.seconds / before.seconds, after.megabytes / before.megabytes
            yield line([f"{first.case.name} to {second.case.name}", *(f"x {ratio:.1f}" for ratio in ratios)])
