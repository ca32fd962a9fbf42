"""The short road: the part of a program that is ground, or whose variables only range over listed atoms.

    reach(Y) :- edge(X,Y), reach(X).        reach(b) :- edge(a,b), reach(a).
    0.7::edge(a,b).                         0.7::edge(a,b).

Such clauses need no search, and their descendants can be found atom by atom.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator

from plpcf.syntax.goals import CONTROL, is_control
from plpcf.syntax.terms import Clause, Signature, Struct, Term, Var, is_ground, variables
from plpcf.syntax.unify import Bindings, clause_instance, match
from plpcf.transform.desugar import library_of
from plpcf.transform.program import Program, atom_of

CONSTANTS = {("true", 0): True, ("fail", 0): False, ("false", 0): False}
_SELF_CONTAINED_LIBRARIES = ("lists", "apply", "string")
# Listing is bottom-up, so it gives up where it would multiply the program; the search only visits what is asked.
_INSTANCES_PER_HEAD, _INSTANCES_AT_LEAST = 10, 1000


def instantiate(program: Program, new_atoms: Iterable[Struct] = ()) -> Program:
    """The ground clauses of the predicates that depend on nothing but such. Interventions may add `new_atoms`."""
    if program.opaque_calls or any(
        library_of(clause) not in _SELF_CONTAINED_LIBRARIES for clause in program.directives
    ):
        return program.rewritten([])
    instances: dict[int, list[Clause]] = {}
    unlisted = set()
    for position, clause in enumerate(program.clauses):
        if not all(is_plain(goal, program) for goal in clause.body) or any(
            head.name in CONTROL for head in clause.heads
        ):
            unlisted.update(_predicates(clause))
        elif not clause.is_ground():
            instances[position] = []
    if instances:
        pending = _fill(instances, program, new_atoms)
        unlisted.update(signature for clause in pending for signature in _predicates(clause))
    elif not unlisted:
        return program
    unlisted = program.dependents(unlisted)
    clauses = [each for position, clause in enumerate(program.clauses) for each in instances.get(position, (clause,))]
    if unlisted:
        unlisted = _with_other_heads(unlisted, program)
        clauses = [clause for clause in clauses if unlisted.isdisjoint(_predicates(clause))]
    listed = program.rewritten(clauses)
    listed.is_listed = True
    for signature in program.definitions.keys() - unlisted:
        listed.definitions.setdefault(signature, [])
    return listed


def is_plain(goal: Term, program: Program) -> bool:
    """Whether a goal only combines the program's own atoms with and, or and not."""
    if type(goal) is not Struct:
        return False
    name, args, _ = goal
    if is_control(goal):
        return all(is_plain(part, program) for part in args)
    return (name, len(args)) in program.definitions or (name, len(args)) in CONSTANTS


def _predicates(clause: Clause) -> list[Signature]:
    return [atom_of(head).signature for head in clause.heads]


def _with_other_heads(unlisted: set[Signature], program: Program) -> set[Signature]:
    """A disjunction is listed for all its heads or for none."""
    while True:
        heads = {
            other
            for signature in unlisted
            for clause in program.definitions[signature]
            for other in _predicates(clause)
        }
        if heads <= unlisted:
            return unlisted
        unlisted = program.dependents(heads)


def _fill(instances: dict[int, list[Clause]], program: Program, new_atoms: Iterable[Struct]) -> list[Clause]:
    """List the instances of each clause that allows it. Returns the other clauses."""
    known = _Atoms([*new_atoms, *(head for clause in program.clauses for head in clause.heads if is_ground(head))])
    budget = _INSTANCES_AT_LEAST + _INSTANCES_PER_HEAD * sum(len(clause.heads) for clause in program.clauses)
    # A predicate's atoms are all known once no clause that is still to be listed has it as a head with variables.
    awaited = Counter(
        atom_of(head).signature for clause in program.clauses for head in clause.heads if not is_ground(head)
    )
    pending, untried = set(instances), deque(instances)
    waiting: dict[Signature, list[int]] = defaultdict(list)
    for position in instances:
        for atom in program.calls[position]:
            waiting[atom.signature].append(position)
    while untried:
        clause = program.clauses[position := untried.popleft()]
        if position not in pending or (generators := _generators(clause, awaited)) is None:
            continue
        solutions = known.join(generators, budget)
        if solutions is None:
            break
        pending.remove(position)
        budget -= len(solutions)
        instances[position] = [clause_instance(clause, bindings) for bindings in solutions]
        known.add(head for each in instances[position] for head in each.heads)
        for signature in (head.signature for head in clause.heads if not is_ground(head)):
            awaited[signature] -= 1
            untried += () if awaited[signature] else waiting[signature]
    return [program.clauses[position] for position in pending]


def _generators(clause: Clause, awaited: Counter[Signature]) -> list[Struct] | None:
    """Body atoms whose listed instances bind every variable of the clause, or None."""
    generators, bound = [], set[Var]()
    for goal in clause.body:
        assert type(goal) is Struct
        if goal.name in CONTROL and not bound.issuperset(variables(goal)):
            return None  # A variable that is still unbound means something else under a negation.
        bound.update(variables(goal))
        if goal.name not in CONTROL and not awaited[goal.signature] and not is_ground(goal):
            generators.append(goal.within(0))
    is_covered = set(variables(*generators)).issuperset(variables(*clause.heads, *clause.weights, *clause.body))
    return generators if is_covered else None


class _Atoms:
    """Ground atoms by predicate."""

    def __init__(self, atoms: Iterable[Struct]) -> None:
        self._atoms: dict[Signature, dict[Struct, None]] = defaultdict(dict)
        self.add(atoms)

    def add(self, atoms: Iterable[Struct]) -> None:
        for atom in atoms:
            self._atoms[atom.signature][atom] = None

    def join(self, goals: list[Struct], limit: int) -> list[Bindings] | None:
        """Every binding that makes each goal a known atom; None if there are more than `limit`."""
        solutions: list[Bindings] = [{}]
        bound: set[Var] = set()
        for goal in goals:
            shared = [variable for variable in variables(goal) if variable in bound]
            bound.update(variables(goal))
            index = defaultdict(list)
            for bindings in self._matches(goal):
                index[tuple([bindings[variable] for variable in shared])].append(bindings)
            partners = [index.get(tuple([bindings[variable] for variable in shared]), ()) for bindings in solutions]
            if sum(map(len, partners)) > limit:
                return None
            solutions = [old | new for old, found in zip(solutions, partners, strict=True) for new in found]
        return solutions

    def _matches(self, goal: Struct) -> Iterator[Bindings]:
        for atom in self._atoms[goal.signature]:
            bindings: Bindings = {}
            if match(goal, atom, bindings):
                yield bindings
