"""The results as a picture."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from .race import Row

BLUE, ORANGE = "#0072b2", "#d55e00"


def plot(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(7.5, 1.4 + 0.28 * len(rows)), layout="constrained")
    axes = figure.subplots()
    ours = {y: row.plpcf.run.seconds for y, row in enumerate(rows) if row.plpcf.right}
    theirs = {y: row.best_peer for y, row in enumerate(rows) if row.best_peer}
    for y in ours.keys() & theirs.keys():
        axes.plot([ours[y], theirs[y]], [y, y], color="0.8", zorder=1)
    for label, times, colour, marker in [
        ("plpcf", ours, BLUE, "o"),
        ("best peer", {y: time for y, time in theirs.items() if rows[y].winner}, ORANGE, "s"),
        ("no peer right within the limit", {y: time for y, time in theirs.items() if not rows[y].winner}, ORANGE, ">"),
    ]:
        if times:
            axes.scatter(list(times.values()), list(times), label=label, color=colour, marker=marker, zorder=2)
    axes.set_yticks(range(len(rows)), [row.case.name for row in rows])
    axes.set(xscale="log", xlabel="Wall time of the whole process, seconds", ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlim(left=min([0.1, *(0.8 * time for time in (*ours.values(), *theirs.values()))]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=150)
