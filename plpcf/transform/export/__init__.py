"""A twin program as plain ProbLog, which has no primes and no guards."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from plpcf.base.errors import Error, Span
from plpcf.syntax.builtins import REDEFINABLE, RELATIONS, TESTS
from plpcf.syntax.files import file_name
from plpcf.syntax.goals import atoms, free_variables, has_totals, map_atoms, mentions
from plpcf.syntax.printer import show_for_problog, show_signature
from plpcf.syntax.terms import (
    AND,
    FALSE,
    Clause,
    Goal,
    Struct,
    Term,
    Var,
    is_ground,
    links,
    matches,
    subterms,
    unnegated,
    variables,
)
from plpcf.syntax.unify import apart, clause_instance, unify
from plpcf.transform.export.goals import PlainGoals
from plpcf.transform.program import Program
from plpcf.transform.worlds.guards import BOUND, OVERRULED, SPARED
from plpcf.transform.worlds.prime import Twin

_LOADS_TABLE = {("csv_load", 2), ("sqlite_load", 1)}


class Listing(NamedTuple):
    text: str
    queries: dict[Term, Term]  # For each goal, what the text asks in its place.


def export(twin: Twin, evidence: Sequence[Goal], queries: Sequence[Goal]) -> Listing:
    """The twin, followed by evidence and queries. `dead'` becomes `dead_prime`, and `dead''` `dead_prime2`."""
    _refuse_missing_builtins(twin.model, [*twin.asked])
    return _Writer(twin).listing(evidence, queries)


def needs_named_choices(program: Program, goals: Sequence[Goal]) -> bool:
    """Whether any clause may get more variables or a copy, either of which would make new choices."""
    terms = subterms(*(goal.term for goal in goals), *(goal for clause in program.intricate for goal in clause.body))
    return any(has_totals(term) or (type(term) is Struct and term.name in ("once", "ignore", "->")) for term in terms)


def _refuse_missing_builtins(model: Program, asked: list[Term]) -> None:
    for signature in sorted(REDEFINABLE & model.needed_by(asked) - model.definitions.keys()):
        calls = model.calls_to([signature[0]])
        spans = (clause.span.at(atom.name) for clause, atom in calls if atom.signature == signature)
        raise Error(f"plain ProbLog has no {show_signature(signature)}", next(spans, None), "define it in the model")


class _Writer:
    def __init__(self, twin: Twin) -> None:
        self._twin = twin
        self._defined = twin.model.definitions
        self._fresh = functools.cache(lambda word: twin.model.fresh(word, twin.asked))
        self._suffix = self._fresh("_prime")
        self._goals = (f"{self._fresh('goal')}{number}" for number in itertools.count(1))
        self._rivals: dict[str, list[tuple[Term, ...]]] = {}  # The arguments of the targets behind each guard.
        for name, args, _ in (clause.heads[0] for clause in twin.clauses):
            if name.startswith(OVERRULED):
                self._rivals.setdefault(name, []).append(args)

    def listing(self, evidence: Sequence[Goal], queries: Sequence[Goal]) -> Listing:
        twin, model = self._twin, self._twin.model
        shared = [clause for clause in model.clauses if clause.heads[0].signature not in model.comparisons]
        primed = [clause for clause in twin.clauses if clause.heads[0].name not in self._rivals]
        observed = [self._question("evidence", goal) for goal in evidence]
        asked = {goal.term: self._question("query", goal) for goal in queries}
        sections = {
            "The actual world.": [*model.directives, *shared],
            f"The what-if worlds, in which a' is written a{self._suffix}.": primed,
            "The question.": list(itertools.chain(*observed, *asked.values())),
        }
        sections = {title: list(map(self._without_worlds, clauses)) for title, clauses in sections.items()}
        unprimed = model.rewritten([clause for clauses in sections.values() for clause in clauses if clause.heads])
        plain = PlainGoals(unprimed.definitions, self._fresh)
        sections = {title: list(map(plain.clause, clauses)) for title, clauses in sections.items()}
        sections["What ProbLog needs for first answers, counts and sums."] = plain.helpers()
        text = "\n".join(_section(title, clauses) for title, clauses in sections.items() if clauses)
        return Listing(text, {term: clauses[-1].heads[0].args[0] for term, clauses in asked.items()})

    def _question(self, kind: str, goal: Goal) -> list[Clause]:
        """ProbLog asks about the model's literals only, so any other goal gets a clause."""
        term, span = self._twin.place(*goal), goal.span
        atom = unnegated(term)
        if type(atom) is Struct and atoms([atom], self._defined) == [atom] and self._is_own(atom):
            return [Clause.rule(Struct(kind, (self._unprimed(term, span),)), (), span)]
        helper = Struct(next(self._goals), tuple(free_variables(term)))
        return [Clause.rule(helper, (term,), span), Clause.rule(Struct(kind, (helper,)), (), span)]

    def _is_own(self, atom: Struct) -> bool:
        return bool(atom.world) or (atom.signature not in TESTS and atom.signature not in RELATIONS)

    def _without_worlds(self, clause: Clause) -> Clause:
        body = [self._unprimed(part, clause.span) for goal in clause.body for part in self._unguarded(goal)]
        return clause._replace(heads=tuple(map(self._renamed, clause.heads)), body=tuple(body))

    def _unprimed(self, goal: Term, span: Span) -> Term:
        def unprimed(atom: Struct) -> Struct:
            if atom.signature in _LOADS_TABLE and atom.signature not in self._defined and is_ground(atom.args[0]):
                path = span.source.folder.absolute() / file_name(atom.args[0], span)  # The text may be run anywhere.
                return Struct(atom.name, (Struct(path.as_posix()), *atom.args[1:]))
            return Struct("fail") if atom == FALSE else atom

        mapped = map_atoms(goal, unprimed, self._defined)
        return self._renamed(mapped) if type(mapped) is Struct else mapped

    def _renamed(self, atom: Struct) -> Struct:
        """Primes inside it go too: an option or a lever holds primed atoms as data."""
        args = tuple([self._renamed(argument) if type(argument) is Struct else argument for argument in atom.args])
        suffix = f"{self._suffix}{atom.world if atom.world > 1 else ''}" if atom.world else ""
        return Struct(atom.name + suffix, args)

    def _unguarded(self, goal: Term) -> Sequence[Term]:
        if matches(goal, BOUND, 2):
            return ()
        if not matches(goal, SPARED, 2):
            return links(AND, goal)
        overruled, head = goal.args
        assert type(overruled) is Struct and type(head) is Struct
        return [_differs(head, apart(Struct(head.name, args))) for args in self._rivals[overruled.name]]


def _section(title: str, clauses: list[Clause]) -> str:
    return f"% {title}\n" + "".join(f"{show_for_problog(_with_names(clause))}\n" for clause in clauses)


def _differs(head: Term, target: Struct) -> Struct:
    """`X \\= 1` where that is all there is to say, or else `p(X,Y) \\= p(1,2)`."""
    conditions = [pair for pair in (unify(head, target) or {}).items() if pair[0] not in variables(target)]
    is_simple = len(conditions) == 1 and is_ground(conditions[0][1])
    return Struct("\\=", conditions[0] if is_simple else (head, target))


def _with_names(clause: Clause) -> Clause:
    """Name each `_` that has come to occur twice, and each one in a body, where ProbLog could merge two."""
    if clause.is_ground():
        return clause
    uses = mentions(*clause.terms)
    names = (name for number in itertools.count(1) if (name := Var(f"_V{number}")) not in uses)
    in_body = set(variables(*clause.body))
    anonymous = [variable for variable in uses if variable.name.startswith("_#")]
    foreign = [variable for variable in uses if not variable.name.isascii()]  # ProbLog knows few other letters.
    renamed = [variable for variable in anonymous if uses[variable] > 1 or variable in in_body] + foreign
    return clause_instance(clause, dict(zip(renamed, names, strict=False)))
