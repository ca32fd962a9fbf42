"""The builtins that look at all the answers of a goal: `findall`, `all`, `once` and their kin."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from problog import logic
from problog.engine_builtin import check_mode

from plpcf.circuit.gates import Gate
from plpcf.grounding import totals
from plpcf.grounding.collecting import firsts, sublists
from plpcf.grounding.problog.convert import Call, Database, ProblogTerm, from_problog
from plpcf.grounding.problog.proofs import OneStep, Proof, TabledAnswer, derivations
from plpcf.grounding.problog.tabling import TablingEngine
from plpcf.grounding.problog.unification import Arguments, Running, renamed, unified
from plpcf.syntax.terms import Signature
from plpcf.transform.desugar.counting import PROOF, TOTAL

SOLUTION = "$solution"  # '$solution'(Template, Goal) calls Goal.
Solutions = list[tuple[Arguments, Proof]]


class Member(NamedTuple):
    """A term, which is there whenever the gate is true."""

    item: ProblogTerm
    gate: Gate


class Collectors:
    def __init__(self, engine: TablingEngine) -> None:
        self._engine = engine
        self._circuit = engine.circuit

    def builtins(self) -> dict[Signature, Callable[..., Solutions]]:
        return {
            ("findall", 3): self._findall,
            ("all", 3): lambda *args, **call: self._all(args, 1, call),
            ("all_or_none", 3): lambda *args, **call: self._all(args, 0, call),
            ("once", 1): self._once,
            (TOTAL, 5): self._total,
        }

    def answers(
        self, template: ProblogTerm, goal: ProblogTerm, database: Database, parent: int, current_clause: int, **_: Call
    ) -> list[TabledAnswer]:
        """Run a goal to completion. Each answer's values are an instance of the template and one of the goal."""
        check_mode((goal,), ["c"], functor="call")
        node = database.find(logic.Term(f"'{SOLUTION}'", None, None))
        return self._engine.solve(node, [template, goal], database, self._engine.place(current_clause, parent))

    def in_order(self, answers: list[TabledAnswer]) -> list[tuple[TabledAnswer, Gate]]:
        """Each proof of the answers, in Prolog's order, with the gate that says when it holds."""
        engine = self._engine
        proofs = [(derivation, answer) for answer in answers for derivation in derivations(answer, engine.spend)]
        proofs.sort(key=lambda proof: proof[0].order)
        return [(answer, self._circuit.all(map(engine.cycles.settle, proof.gates))) for proof, answer in proofs]

    def _once(self, goal: ProblogTerm, **call: Call) -> Solutions:
        """An answer is the first when one of its proofs holds and no earlier proof does."""
        answers = self.answers(goal, goal, **call)
        is_single = len(answers) == 1  # Then its proofs, which may be very many, need not be listed.
        proofs = [(answers[0], answers[0].gates[0])] if is_single else self.in_order(answers)
        gates = self._circuit.merged(firsts(self._circuit, proofs))
        return self._solutions((goal,), [Member(renamed(each.values)[0], gates[each]) for each in gates], answers)

    def _findall(self, template: ProblogTerm, goal: ProblogTerm, result: ProblogTerm, **call: Call) -> Solutions:
        answers = self.answers(template, goal, **call)
        members = [Member(answer.values[0], gate) for answer, gate in self.in_order(answers)]
        return self._solutions((template, goal, result), self._lists(members), answers)

    def _total(self, *args: ProblogTerm, **call: Call) -> Solutions:
        """See `transform.desugar.counting`."""
        each, item, goal, task, result = args
        answers = self.answers(item, goal, **call)
        by_proof = from_problog(each) == PROOF
        found = self.in_order(answers) if by_proof else [(answer, answer.gates[0]) for answer in answers]
        items = [(from_problog(renamed(answer.values[:1])[0]), gate) for answer, gate in found]
        results = totals.solve(self._circuit, items, from_problog(task), from_problog(result))
        return self._solutions(args, [Member(Running().term(term), gate) for term, gate in results], answers)

    def _all(self, args: Arguments, shortest: int, call: Call) -> Solutions:
        answers = self.answers(args[0], args[1], **call)
        lists = self._lists([Member(answer.values[0], answer.gates[0]) for answer in answers])
        return self._solutions(args, [found for found in lists if found.item.arity >= shortest], answers)

    def _solutions(self, args: Arguments, results: list[Member], used: list[TabledAnswer]) -> Solutions:
        """The call, with each result for its last argument."""
        parts = tuple(used)
        return [
            (found, OneStep((gate,), parts=parts)) for result, gate in results for found in unified(args, -1, result)
        ]

    def _lists(self, members: list[Member]) -> list[Member]:
        """Each list that the members can make, with its gate."""
        items = [(renamed([item])[0], gate) for item, gate in members]
        lists = sublists(self._circuit, self._engine.budget, items, logic.Term("[]"), partial(logic.Term, "."))
        return [Member(*found) for found in lists]
