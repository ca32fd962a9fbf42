"""A desugared program, with the indexes that the passes share."""

from __future__ import annotations

import copy
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from plpcf.base.errors import Error, Source, Span, did_you_mean
from plpcf.base.graphs import reachable
from plpcf.syntax.dialect import NOT_READ
from plpcf.syntax.goals import OPAQUE, atoms, is_control, map_atoms
from plpcf.syntax.printer import show_signature
from plpcf.syntax.terms import FALSE, NOT, TRUE, Clause, Goal, Signature, Struct, Term, is_ground, subterms

Unit = Struct | Signature

_CONSTANTS = (TRUE, FALSE, Struct("fail"))
_COUNTERS_OF_PROOFS = ("findall", "collectgroup", "collect_list", "=>")


class Program:
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.clauses: list[Clause] = []
        self.directives: list[Clause] = []  # Those that ProbLog runs.
        self.questions: dict[str, list[Clause]] = {"query": [], "evidence": [], "do": []}
        self.declarations: dict[str, list[Goal]] = defaultdict(list)
        self.values: dict[Struct, tuple[Term, ...]] = {}
        self.generated: frozenset[str] = frozenset()  # The names of predicates that no user wrote.
        self.borrowed: frozenset[Signature] = frozenset()  # Library predicates whose clauses have been added.
        self.cut_values: frozenset[Signature] = frozenset()  # Predicates in which a cut decides the last argument.

    def rewritten(self, clauses: list[Clause], generated: Iterable[str] = ()) -> Program:
        """A copy with other clauses."""
        result = copy.copy(self)
        for name, member in vars(Program).items():
            if isinstance(member, cached_property):
                vars(result).pop(name, None)
        result.clauses, result.generated = clauses, self.generated.union(generated)
        return result

    def fresh(self, word: str, goals: Iterable[Term] = ()) -> str:
        """A variant of `word` that is not even part of a predicate's name, in the program or in the goals."""
        taken = " ".join(self._names | names_in(goals))
        while word in taken:
            word += "x"
        return word

    @cached_property
    def _names(self) -> set[str]:
        """Each name that is or may be that of a predicate."""
        others = [*self.directives, *(clause for clauses in self.questions.values() for clause in clauses)]
        if self.opaque_calls:  # Data may come to be called.
            others += self.clauses
        terms = [term for clause in others for term in (*clause.heads, *clause.body)]
        terms += [goal.term for goals in self.declarations.values() for goal in goals]
        return names_in(terms) | self.called_names | {name for name, _ in self.definitions}

    def unknown(self, signature: Signature, span: Span) -> Error:
        known = {name: show_signature((name, arity)) for name, arity in self.definitions if name not in self.generated}
        for term, _ in self.declarations["parameter"]:
            if type(term) is Struct and type(name := term.args[0]) is Struct and not name.args:
                use = f"do({name.name} = 0.2) and --set"
                known.setdefault(name.name, f"the parameter {name.name}, which only {use} change")
        hint = NOT_READ.get(signature[0]) or did_you_mean(signature[0], known)
        if not hint and any(signature in called for called in self.callees.values()):
            hint = f"define it; if it never holds unless do makes it, write :- dynamic {show_signature(signature)}."
        return Error(f"unknown predicate {show_signature(signature)}", span.at(signature[0]), hint)

    @cached_property
    def definitions(self) -> dict[Signature, list[Clause]]:
        found: dict[Signature, list[Clause]] = defaultdict(list)
        for clause in self.clauses:
            for head in clause.heads:
                name, args, _ = atom_of(head)
                clauses = found[name, len(args)]
                if not clauses or clauses[-1] is not clause:
                    clauses.append(clause)
        return dict(found)

    @cached_property
    def disjunctions(self) -> dict[Unit, list[Clause]]:
        """The clauses with several heads, under each ground head and under the predicate of each other head."""
        found: dict[Unit, list[Clause]] = defaultdict(list)
        for clause in self.clauses:
            for head in clause.heads if len(clause.heads) > 1 else ():
                found[head if is_ground(head) else head.signature].append(clause)
        return dict(found)

    @cached_property
    def calls(self) -> list[list[Struct]]:
        """For each clause, the atoms that its body calls."""
        defined = self.definitions
        return [atoms(clause.body, defined) if clause.body else [] for clause in self.clauses]

    @cached_property
    def called_names(self) -> set[str]:
        """A pass that looks for certain goals can tell from this that there are none."""
        return {atom.name for calls in self.calls for atom in calls}

    @cached_property
    def callees(self) -> dict[Signature, set[Signature]]:
        found: dict[Signature, set[Signature]] = defaultdict(set)
        for clause, calls in zip(self.clauses, self.calls, strict=True):
            if calls:
                called = [(name, len(args)) for name, args, _ in calls]
                for head in clause.heads:
                    found[atom_of(head).signature].update(called)
        return dict(found)

    @cached_property
    def first_order(self) -> set[Signature]:
        """The predicates that some clause mentions with a variable."""
        mentioned = {atom for clause in self.clauses for atom in clause.heads}.union(*self.calls)
        return {atom_of(atom).signature for atom in mentioned if not is_ground(atom)}

    def unit(self, atom: Struct) -> Unit:
        """The node of the dependency graph for an atom: its predicate if that is first-order, or else itself."""
        name, args, world = atom
        signature = name, len(args)
        return signature if signature in self.first_order else Struct(name, args) if world else atom

    @cached_property
    def definers(self) -> dict[Unit, list[int]]:
        """For each unit, the positions of the clauses that have it as a head."""
        return self._positions(clause.heads for clause in self.clauses)

    @cached_property
    def callers(self) -> dict[Unit, list[int]]:
        """For each unit, the positions of the clauses that call it."""
        return self._positions(self.calls)

    @cached_property
    def called_atoms(self) -> dict[Signature, list[Struct]]:
        """For each predicate that is not first-order, the atoms that clauses call."""
        found = defaultdict(list)
        for unit in self.callers:
            if isinstance(unit, Struct):
                found[unit.signature].append(unit)
        return dict(found)

    def _positions(self, mentions: Iterable[Iterable[Struct]]) -> dict[Unit, list[int]]:
        found: dict[Unit, list[int]] = defaultdict(list)
        has_variables = bool(self.first_order)
        for position, mentioned in enumerate(mentions):
            for atom in mentioned:
                found[self.unit(atom) if has_variables or atom.world else atom].append(position)
        return dict(found)

    @cached_property
    def comparisons(self) -> set[Signature]:
        """The predicates that compare worlds, and those that depend on them."""
        pairs = zip(self.clauses, self.calls, strict=True)
        primed = {
            atom_of(head).signature for clause, calls in pairs for atom in calls if atom.world for head in clause.heads
        }
        return self.dependents(primed)

    @cached_property
    def opaque_calls(self) -> list[tuple[int, Struct]]:
        """The calls whose effect cannot be read from the source, each after the position of its clause."""
        if OPAQUE.isdisjoint(self.called_names):
            return []
        calls = ((position, atom) for position, calls in enumerate(self.calls) for atom in calls if atom.name in OPAQUE)
        return [(position, atom) for position, atom in calls if self.is_opaque(atom)]

    @cached_property
    def counts_proofs(self) -> bool:
        return counts_proofs(term for clause in self.clauses for term in (*clause.heads, *clause.body))

    def is_plain(self, goal: Term) -> bool:
        """Whether a goal only combines the program's own atoms with and, or and not."""
        if type(goal) is not Struct:
            return False
        if is_control(goal):
            return all(map(self.is_plain, goal.args))
        return goal.signature in self.definitions or goal in _CONSTANTS

    def is_opaque(self, atom: Struct) -> bool:
        if atom.signature == (":", 2):  # library(scope) adds clauses to it that call anything.
            return any(Struct("scope") in subterms(*directive.body) for directive in self.directives)
        return atom.name in OPAQUE and atom.signature not in self.definitions

    def within(self, goal: Term, world: int, only_primed: bool = False) -> Term:
        """The goal with the model's own atoms moved to a world."""

        def moved(atom: Struct) -> Struct:
            has_copies = atom.signature in self.definitions or self.is_opaque(atom)
            return atom.within(world) if atom.world or (has_copies and not only_primed) else atom

        return map_atoms(goal, moved, self.definitions)

    def dependents(self, predicates: set[Signature]) -> set[Signature]:
        callers = defaultdict(list)
        for caller, callees in self.callees.items() if predicates else ():
            for callee in callees:
                callers[callee].append(caller)
        return set(reachable(predicates, callers.__getitem__))

    def needed_by(self, goals: Iterable[Term]) -> set[Signature]:
        """The predicates that the goals call, directly or not."""
        called = [atom.signature for atom in atoms(goals, self.definitions)]
        return set(reachable(called, lambda caller: self.callees.get(caller, ())))


def atom_of(head: Struct) -> Struct:
    """The atom of a head, which may be negated."""
    return head.args[0] if head.name == NOT and head.args and type(head.args[0]) is Struct else head


def names_in(terms: Iterable[Term]) -> set[str]:
    return {term.name for term in subterms(*terms) if type(term) is Struct}


def counts_proofs(terms: Iterable[Term]) -> bool:
    """Whether the terms mention a goal that can tell two proofs of an answer from one."""
    return not names_in(terms).isdisjoint(_COUNTERS_OF_PROOFS)
