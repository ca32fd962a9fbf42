"""The forest of proofs that ProbLog's search leaves behind. The circuit needs only their gates; findall needs more."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

from plpcf.base.errors import Span
from plpcf.circuit.gates import Gate
from plpcf.grounding.problog.unification import Context


class Tabled(Protocol):
    """What an answer knows of the call that it answers."""

    functor: str | None
    span: Span
    is_cyclic: bool


class OneStep:
    """The proof of a builtin, a negation or a choice. It counts once, however many proofs it has looked at."""

    __slots__ = ("gates", "rank", "parts")

    def __init__(self, gates: tuple[Gate, ...], rank: int = 0, parts: tuple[Proof, ...] = ()) -> None:
        self.gates = gates
        self.rank = rank  # Its place among the solutions of the same call.
        self.parts = parts


class Both:
    __slots__ = ("gates", "parts")

    def __init__(self, first: Proof, second: Proof) -> None:
        self.gates: tuple[Gate, ...] = gates_of(first) + gates_of(second)
        self.parts = first, second


class TabledAnswer:
    """One solution of a call, with each way to prove it."""

    __slots__ = ("gates", "parts", "ranks", "values", "table")

    def __init__(self, values: Context, table: Tabled) -> None:
        self.gates: tuple[Gate, ...] = ()  # One gate, once someone has asked for it.
        self.parts: list[Proof] = []
        self.ranks: list[int] = []  # The clause of each part.
        self.values = values
        self.table = table


# ProbLog's builtins report 0 for a proof that needs nothing.
Proof: TypeAlias = "OneStep | Both | TabledAnswer | int"


class Derivation(NamedTuple):
    order: tuple[int, ...]  # The clauses that it takes, which sort derivations into Prolog's order.
    gates: tuple[Gate, ...]


def gates_of(proof: Proof) -> tuple[Gate, ...]:
    return () if isinstance(proof, int) else proof.gates


def derivations(proof: Proof, spend: Callable[[int], None]) -> list[Derivation]:
    """Every derivation in which no answer is used to prove itself."""
    known: dict[TabledAnswer, list[Derivation]] = {}
    ancestors: set[TabledAnswer] = set()

    def expand(proof: Proof) -> list[Derivation]:
        if isinstance(proof, int):
            return [Derivation((), ())]
        if isinstance(proof, OneStep):
            return [Derivation((proof.rank,), proof.gates)]
        if isinstance(proof, Both):
            firsts, seconds = map(expand, proof.parts)
            spend(len(firsts) * len(seconds) - 1)
            return [Derivation(order + later, gates + more) for order, gates in firsts for later, more in seconds]
        if proof in ancestors or proof in known:
            return known.get(proof, [])
        ancestors.add(proof)
        found = [
            Derivation((rank, *order), gates)
            for rank, part in zip(proof.ranks, proof.parts, strict=True)
            for order, gates in expand(part)
        ]
        ancestors.remove(proof)
        spend(max(len(found) - 1, 1 if proof.table.is_cyclic else 0))
        if not proof.table.is_cyclic:
            known[proof] = found
        return found

    return expand(proof)
