"""Ground clauses, taken straight into the circuit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from plpcf.base.graphs import components
from plpcf.base.options import Options
from plpcf.base.progress import check_time
from plpcf.circuit.cycles import Cycles
from plpcf.circuit.gates import ALWAYS, NEVER, Circuit, Gate, Origin
from plpcf.circuit.weights import distribution
from plpcf.grounding import Instances
from plpcf.syntax.goals import atoms
from plpcf.syntax.terms import AND, NOT, OR, Clause, Goal, Struct, Term, is_ground
from plpcf.syntax.unify import Bindings, match, substitute
from plpcf.transform import Program, Twin
from plpcf.transform.instantiate import CONSTANTS


class Direct:
    def __init__(self, model: Program, options: Options) -> None:
        self.circuit = Circuit()
        self._model = model
        self._cycles = Cycles(self.circuit, options.max_ground)
        self._gates: dict[Struct, Gate] = {
            Struct(name): ALWAYS if holds else NEVER for (name, _), holds in CONSTANTS.items()
        }
        self._twin_clauses: dict[Struct, list[Clause]] = {}
        self._twin_atoms: list[Struct] = []

    def enter(self, twin: Twin) -> None:
        for atom in self._twin_atoms:
            self._gates.pop(atom, None)
        self._twin_atoms = []
        self._twin_clauses = defaultdict(list)
        for clause in twin.clauses:
            for head in clause.heads:
                self._twin_clauses[head].append(clause)

    def solve(self, goal: Goal, template: Term) -> Instances:
        candidates = [(goal.term, template)] if is_ground(goal.term) else self._matches(goal.term, template)
        self._ground([atom for atom in atoms([term for term, _ in candidates], ()) if self._clauses(atom)])
        return [(instance, gate) for term, instance in candidates if (gate := self._gate(term)) != NEVER]

    def network(self, goal: Goal) -> dict[Struct, list[Struct]]:
        parents: dict[Struct, list[Struct]] = {}
        pending = atoms([term for term, _ in self.solve(goal, goal.term)] or [goal.term], ())
        while pending:
            atom = pending.pop()
            if atom not in parents and (clauses := self._clauses(atom)):
                called = atoms([part for clause in clauses for part in clause.body], ())
                parents[atom] = [parent for parent in dict.fromkeys(called) if self._clauses(parent)]
                pending += parents[atom]
        return parents

    def _matches(self, pattern: Term, template: Term) -> list[tuple[Term, Term]]:
        assert type(pattern) is Struct
        is_shared = not pattern.world and pattern.signature not in self._model.comparisons
        clauses = self._model.definitions[pattern.signature] if is_shared else []
        heads = dict.fromkeys(head for clause in clauses for head in clause.heads) if is_shared else self._twin_clauses
        return [
            (head, substitute(template, bindings)) for head in heads if match(pattern, head, bindings := Bindings())
        ]

    def _clauses(self, atom: Struct) -> list[Clause]:
        if atom.world or atom in self._twin_clauses:
            return self._twin_clauses.get(atom, [])
        clauses = self._model.clauses
        return [clauses[position] for position in self._model.definers.get(atom, ())]

    def _ground(self, goals: list[Struct]) -> None:
        gates, cycles = self._gates, self._cycles
        clauses_of: dict[Struct, list[Clause]] = {}
        calls_of: dict[Struct, list[Struct]] = {}

        def open_calls(atom: Struct) -> Iterable[Struct]:
            clauses = clauses_of[atom] = self._clauses(atom)
            called = atoms([goal for clause in clauses for goal in clause.body], ())
            calls_of[atom] = [call for call in called if call not in gates]
            return calls_of[atom]

        for component in components([goal for goal in goals if goal not in gates], open_calls):
            atom = component[0]
            if len(component) == 1 and atom not in calls_of[atom]:
                gates[atom] = self._definition(atom, clauses_of[atom])
            else:
                check_time()
                pending = {atom: self.circuit.pending() for atom in component}
                gates.update(pending)
                try:
                    for atom, node in pending.items():
                        written = None if atom.name in self._model.generated else (atom, clauses_of[atom][0].span)
                        cycles.define(node, self._definition(atom, clauses_of[atom]), written)
                    settled = {atom: cycles.settle(node) for atom, node in pending.items()}
                finally:
                    for atom in component:
                        del gates[atom]
                gates.update(settled)
            self._twin_atoms += [atom for atom in component if atom.world or atom in self._twin_clauses]

    def _definition(self, atom: Struct, clauses: list[Clause]) -> Gate:
        circuit, proofs = self.circuit, []
        for clause in clauses:
            heads, weights, body, span = clause
            if weights:
                choice = circuit.choice(distribution(weights, span), heads[0], Origin(clause))
                proofs.append(circuit.leaf(choice, heads.index(atom)))
            else:
                proofs.append(circuit.all(map(self._gate, body)))
        return proofs[0] if len(proofs) == 1 else circuit.any(proofs)

    def _gate(self, goal: Term) -> Gate:
        assert type(goal) is Struct
        if goal.name == NOT:
            return self._cycles.negate(self._gate(goal.args[0]))
        if goal.name == AND:
            return self.circuit.all(map(self._gate, goal.args))
        if goal.name == OR:
            return self.circuit.any(map(self._gate, goal.args))
        return self._gates.get(goal, NEVER)  # An atom that has no clauses is not kept just for being asked.
