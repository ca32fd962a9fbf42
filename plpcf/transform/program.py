"""A desugared program, with the indexes through which the passes walk it."""

from __future__ import annotations

import copy
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from plpcf.base.errors import Error, Source, Span, did_you_mean
from plpcf.base.graphs import reachable
from plpcf.syntax.dialect import NOT_READ, library_of
from plpcf.syntax.goals import CONDITIONALS, OPAQUE, are_flat, atoms, is_control, map_atoms
from plpcf.syntax.printer import show_signature
from plpcf.syntax.terms import FALSE, NOT, TRUE, Clause, Goal, Signature, Struct, Term, is_ground, names_in, subterms

# A node of the dependency graph: a predicate if that is first-order, and otherwise one of its atoms.
Unit = Struct | Signature

QUESTIONS = frozenset([("query", 1), ("evidence", 1), ("evidence", 2), ("do", 1), ("do", 2)])
# What harm and search read. They are clauses of the program, but their arguments are questions.
ANALYSIS_FACTS = frozenset([("option", 2), ("default_option", 1), ("utility", 2), ("lever", 2)])
# Each declaration, with the numbers of arguments that it may have.
DECLARATIONS = {
    "quantity": (2,),
    "values": (2,),
    "mechanism": (2,),
    "confounded": (1,),
    "monotone": (2,),
    "data": (1, 2),
    "assume": (1,),
    "facts": (2,),
    "parameter": (2,),
    "noise": (2,),
}
CONSTANT_GOALS = (TRUE, FALSE, Struct("fail"))

_COUNTERS_OF_PROOFS = ("findall", "collectgroup", "collect_list", "=>")
_OBSERVERS_OF_ORDER = CONDITIONALS.union(_COUNTERS_OF_PROOFS)


class Program:
    """A pass never changes a program, but makes a copy. So each index is worked out once, when first needed."""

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

    # Rewriting

    def rewritten(self, clauses: list[Clause], generated: Iterable[str] = ()) -> Program:
        """A copy with other clauses."""
        result = copy.copy(self)
        for name, member in vars(Program).items():
            if isinstance(member, cached_property):
                vars(result).pop(name, None)
        result.clauses, result.generated = clauses, self.generated.union(generated)
        return result

    def with_each(self, chosen: Iterable[Clause], rewrite: Callable[[Clause], Clause]) -> Program:
        """With some of its clauses rewritten. If each comes back as it was, this program and its indexes stay."""
        distinct = {id(clause): clause for clause in chosen}
        changed = {identity: new for identity, old in distinct.items() if (new := rewrite(old)) is not old}
        return self.rewritten([changed.get(id(clause), clause) for clause in self.clauses]) if changed else self

    def fresh(self, word: str, goals: Iterable[Term] = ()) -> str:
        """A variant of `word` that is not even part of a predicate's name, in the program or in the goals."""
        taken = " ".join(self._names | names_in(goals))
        while word in taken:
            word += "x"
        return word

    @cached_property
    def _names(self) -> set[str]:
        """Each name that is or may be that of a predicate."""
        others = [*self.directives, *self.question_rules]
        if self.opaque_calls:  # Data may come to be called.
            others += self.clauses
        terms = [term for clause in others for term in clause.heads + clause.body]
        terms += [goal.term for goals in self.declarations.values() for goal in goals]
        return names_in(terms) | self.called_names | {name for name, _ in self.definitions}

    def within(self, goal: Term, world: int, only_primed: bool = False) -> Term:
        """The goal with the model's own atoms moved to a world."""

        def moved(atom: Struct) -> Struct:
            has_copies = atom.signature in self.definitions or self.is_opaque(atom)
            return atom.within(world) if atom.world or (has_copies and not only_primed) else atom

        return map_atoms(goal, moved, self.definitions)

    # Clauses and their heads

    @property
    def question_rules(self) -> list[Clause]:
        return list(itertools.chain(*self.questions.values()))

    @property
    def statements(self) -> list[Clause]:
        """Everything that may have a body: clauses, directives and questions."""
        return self.clauses + self.directives + self.question_rules

    @cached_property
    def intricate(self) -> list[Clause]:
        """The clauses that have more than flat ground literals. Most passes need no other, and there are few."""
        return [clause for clause in self.clauses if not are_flat(clause.heads + clause.body)]

    @cached_property
    def definitions(self) -> dict[Signature, list[Clause]]:
        found: dict[Signature, list[Clause]] = defaultdict(list)
        for clause in self.clauses:
            for head in clause.heads:
                atom = atom_of(head) if head.name == NOT else head
                clauses = found[atom.name, len(atom.args)]
                if not clauses or clauses[-1] is not clause:
                    clauses.append(clause)
        return dict(found)

    def heads_of(self, signature: Signature) -> list[Struct]:
        """The atoms of a predicate that stand in heads, negated or not."""
        if signature not in self._heads:
            name, arity = signature
            heads = [atom_of(head) for clause in self.definitions.get(signature, ()) for head in clause.heads]
            self._heads[signature] = [head for head in heads if head.name == name and len(head.args) == arity]
        return self._heads[signature]

    @cached_property
    def _heads(self) -> dict[Signature, list[Struct]]:
        return {}

    @cached_property
    def disjunctions(self) -> dict[Unit, list[Clause]]:
        """The clauses with several heads, under each ground head and under the predicate of each other head."""
        found: dict[Unit, list[Clause]] = defaultdict(list)
        for clause in self.clauses:
            for head in clause.heads if len(clause.heads) > 1 else ():
                found[head if is_ground(head) else head.signature].append(clause)
        return dict(found)

    def imports(self, library: str) -> bool:
        return library in map(library_of, self.directives)

    def unknown(self, signature: Signature, span: Span) -> Error:
        """The error for a predicate that nothing defines."""
        known = {name: show_signature((name, arity)) for name, arity in self.definitions if name not in self.generated}
        for term, _ in self.declarations["parameter"]:
            if type(term) is Struct and type(name := term.args[0]) is Struct and not name.args:
                use = f"do({name.name} = 0.2) and --set"
                known.setdefault(name.name, f"the parameter {name.name}, which only {use} change")
        hint = NOT_READ.get(signature[0]) or did_you_mean(signature[0], known)
        if not hint and any(signature in called for called in self.callees.values()):
            hint = f"define it; if it never holds unless do makes it, write :- dynamic {show_signature(signature)}."
        return Error(f"unknown predicate {show_signature(signature)}", span.at(signature[0]), hint)

    # Calls

    @cached_property
    def calls(self) -> list[Sequence[Struct]]:
        """For each clause, the atoms that its body calls."""
        defined = self.definitions
        return [atoms(clause.body, defined) if clause.body else () for clause in self.clauses]

    @cached_property
    def called_names(self) -> set[str]:
        return {atom.name for calls in self.calls for atom in calls}

    def calls_to(self, names: Iterable[str]) -> list[tuple[Clause, Struct]]:
        """Each call of a predicate with one of these names, after its clause. It takes no time if there is none."""
        wanted = self.called_names.intersection(names)
        pairs = zip(self.clauses, self.calls, strict=True) if wanted else ()
        return [(clause, atom) for clause, calls in pairs for atom in calls if atom.name in wanted]

    def atoms_in(self, clause: Clause) -> list[Struct]:
        """The atoms of its heads, and those that its body calls."""
        return [*map(atom_of, clause.heads), *atoms(clause.body, self.definitions)]

    @cached_property
    def opaque_calls(self) -> list[tuple[Clause, Struct]]:
        """The calls whose effect cannot be read from the source."""
        return [(clause, atom) for clause, atom in self.calls_to(OPAQUE) if self.is_opaque(atom)]

    def is_opaque(self, atom: Struct) -> bool:
        if atom.signature == (":", 2):  # library(scope) adds clauses to it that call anything.
            return any(Struct("scope") in subterms(*directive.body) for directive in self.directives)
        return atom.name in OPAQUE and atom.signature not in self.definitions

    @cached_property
    def counts_proofs(self) -> bool:
        return counts_proofs(term for clause in self.clauses for term in clause.heads + clause.body)

    def seen_in_order(self, asked: Iterable[Term]) -> set[Signature]:
        """The predicates that a goal such as `once` or `findall` calls, which can tell the order of their answers."""
        goals = subterms(*asked, *(goal for clause in self.intricate for goal in clause.body))
        return self.needed_by(goal for goal in goals if type(goal) is Struct and goal.name in _OBSERVERS_OF_ORDER)

    def is_plain(self, goal: Term) -> bool:
        """Whether a goal only combines the program's own atoms with and, or and not."""
        if type(goal) is not Struct:
            return False
        if is_control(goal):
            return all(map(self.is_plain, goal.args))
        return goal.signature in self.definitions or goal in CONSTANT_GOALS

    # Dependencies between predicates

    @cached_property
    def callees(self) -> dict[Signature, set[Signature]]:
        found: dict[Signature, set[Signature]] = defaultdict(set)
        for clause, calls in zip(self.clauses, self.calls, strict=True):
            if calls:
                called = [(name, len(args)) for name, args, _ in calls]
                for head in clause.heads:
                    found[atom_of(head).signature].update(called)
        return dict(found)

    def needed_by(self, goals: Iterable[Term]) -> set[Signature]:
        """The predicates that the goals call, directly or not."""
        called = [atom.signature for atom in atoms(goals, self.definitions)]
        return set(reachable(called, lambda caller: self.callees.get(caller, ())))

    def dependents(self, predicates: set[Signature]) -> set[Signature]:
        """These predicates, and those that call them, directly or not."""
        callers = defaultdict(list)
        for caller, callees in self.callees.items() if predicates else ():
            for callee in callees:
                callers[callee].append(caller)
        return set(reachable(predicates, callers.__getitem__))

    @cached_property
    def with_primes(self) -> set[Signature]:
        """The predicates that have a clause with a primed goal."""
        primed = (clause for clause in self.intricate if any(atom.world for atom in self.atoms_in(clause)))
        return {atom_of(head).signature for clause in primed for head in clause.heads}

    @cached_property
    def comparisons(self) -> set[Signature]:
        """The predicates that compare worlds, and those that depend on them."""
        return self.dependents(self.with_primes)

    # Dependencies between units

    @cached_property
    def first_order(self) -> set[Signature]:
        """The predicates that some clause mentions with a variable."""
        return {atom.signature for clause in self.intricate for atom in self.atoms_in(clause) if not is_ground(atom)}

    def unit(self, atom: Struct) -> Unit:
        signature = atom.name, len(atom.args)
        if signature in self.first_order:
            return signature
        return atom.within(0) if atom.world else atom

    @cached_property
    def definers(self) -> dict[Unit, list[int]]:
        """For each unit, the positions of the clauses that have it as a head."""
        return self._positions([clause.heads for clause in self.clauses])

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
        atoms_are_units = not self.intricate
        for position, mentioned in enumerate(mentions):
            for atom in mentioned:
                found[atom if atoms_are_units else self.unit(atom)].append(position)
        return dict(found)


def atom_of(head: Struct) -> Struct:
    """The atom of a head, which may be negated."""
    return head.args[0] if head.name == NOT and head.args and type(head.args[0]) is Struct else head


def counts_proofs(terms: Iterable[Term]) -> bool:
    """Whether the terms mention a goal that can tell two proofs of an answer from one."""
    return not names_in(terms).isdisjoint(_COUNTERS_OF_PROOFS)
