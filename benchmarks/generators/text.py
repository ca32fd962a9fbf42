"""Spell a model and its question."""

from collections.abc import Iterable


def program(
    title: str, clauses: list[str], evidence: dict[str, bool], do: dict[str, bool], goals: Iterable[str]
) -> str:
    question = [
        *(f"evidence({literal(atom, value)})." for atom, value in evidence.items()),
        *(f"do({literal(atom, value)})." for atom, value in do.items()),
        *(f"query({goal})." for goal in goals),
    ]
    return "\n".join([f"% {title}", *clauses, "", *question, ""])


def literal(atom: str, value: bool) -> str:
    return atom if value else f"\\+{atom}"


def rule(head: str, body: list[str]) -> str:
    return f"{head} :- {', '.join(body)}." if body else f"{head}."
