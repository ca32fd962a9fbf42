"""Run plpcf and its peers on each case, and judge their answers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from .case import Answers, Case, agree
from .process import Limits, Run, measure
from .tools import Call, Tools


@dataclass(frozen=True)
class Attempt:
    run: Run
    answers: Answers
    right: bool

    @property
    def wrong(self) -> bool:
        return bool(self.answers) and not self.right


@dataclass(frozen=True)
class Row:
    case: Case
    plpcf: Attempt
    peers: dict[str, Attempt]  # Without those that could not be asked.
    limit: float
    fair: bool  # False if ProbLog sat out for want of a twin, which must not count in plpcf's favour.

    @property
    def winner(self) -> str | None:
        times = {name: peer.run.seconds for name, peer in self.peers.items() if peer.right}
        return min(times, key=times.__getitem__, default=None)

    @property
    def best_peer(self) -> float | None:
        """The time of the fastest right peer, or the limit if every peer failed."""
        if not self.fair:
            return None
        if self.winner:
            return self.peers[self.winner].run.seconds
        # Without an independent value, a peer that differs may be the one that is right.
        disputed = not self.case.expected and any(peer.wrong for peer in self.peers.values())
        return self.limit if self.peers and not disputed else None

    @property
    def speed_up(self) -> float | None:
        return self.best_peer / self.plpcf.run.seconds if self.best_peer and self.plpcf.right else None


def race(cases: Iterable[Case], tools: Tools, limits: Limits) -> Iterator[Row]:
    winners: dict[str, str] = {}
    for case in cases:
        row = race_case(case, tools, limits, favourite=winners.get(case.family))
        if row.winner:
            winners[case.family] = row.winner
        yield row


def race_case(case: Case, tools: Tools, limits: Limits, favourite: str | None) -> Row:
    """Only the best peer counts, so the likely winner goes first and the others stop once they have lost."""
    ours = attempt(tools.ask_plpcf(case), case.expected, limits)
    expected = case.expected or ours.answers
    peers: dict[str, Attempt] = {}
    with TemporaryDirectory(prefix="plpcf-case-") as name:
        folder, to_beat = Path(name), limits
        problogs = tools.ask_problog(case, list(expected), folder, limits)
        calls = problogs | tools.ask_whatif(case, folder)
        for peer in sorted(calls if expected else [], key=lambda peer: peer != favourite):
            peers[peer] = attempt(calls[peer], expected, to_beat)
            if peers[peer].right:
                to_beat = replace(limits, seconds=min(to_beat.seconds, peers[peer].run.seconds))
    return Row(case, ours, peers, limits.seconds, fair=bool(problogs) or not tools.problog)


def attempt(call: Call, expected: Answers, limits: Limits) -> Attempt:
    run = measure(call.command, limits)
    answers = call.read(run) if run.status == "done" else {}
    return Attempt(run, answers, right=bool(answers) and agree(answers, expected))
