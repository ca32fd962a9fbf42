"""Which variables of a model the columns of a data table stand for."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection

from plpcf.base.errors import Error, Source, Span, did_you_mean
from plpcf.files.cells import Spellings
from plpcf.files.tables import Record
from plpcf.syntax.parser import parse_goal
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Struct, Term, Var, is_ground, is_primed, subterms
from plpcf.syntax.unify import overlap
from plpcf.transform.parameters.mechanisms import mechanisms_of, settings
from plpcf.transform.program import Program, atom_of
from plpcf.transform.slips.names import without_digits
from plpcf.transform.values import valued, valued_signature


class Columns:
    """A column may be a declared variable, a ground atom, or the `sky` of `0.3::sky(sun); 0.7::sky(rain).`"""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._mechanisms = list(mechanisms_of(program))
        self._declared = list(dict.fromkeys([*self._mechanisms, *program.values]))
        # The predicates that are more than a list of certain facts, as person/1 would be.
        self._varying = {
            signature: None
            for signature, clauses in program.definitions.items()
            if any(clause.weights or clause.body for clause in clauses)
        }
        self._atoms = self._ground_atoms()
        valued = [Struct(name) for name, arity in self._varying if arity == 1]
        self._spellings = Spellings([*valued, *self._atoms, *self._declared])

    def listed(self) -> str:
        """Some columns that a table could have, for a hint."""
        return ", ".join(map(key, self._declared or self._atoms[:20]))

    def has(self, cell: str) -> bool:
        return self._spellings.has(cell) or self._parsed(cell) is not None

    def is_atom(self, term: Term) -> bool:
        return term in self._declared or term in self._atoms

    def require(self, variable: Struct, span: Span) -> None:
        if not self.has(name := key(variable)):
            hint = did_you_mean(name, {key(each): key(each) for each in (*self._declared, *self._atoms)})
            raise Error(f"{name} is not a variable of the model", span.at(name), hint)

    def positions(self, header: Record, count_at: int | None) -> dict[Struct, int]:
        found: dict[Struct, int] = {}
        for position, cell in enumerate(header.cells):
            try:
                variable = None if position == count_at else self._spellings.find(cell) or self._parsed(cell)
            except Error as error:
                raise error.locate(header.span.at(cell)) from None
            if variable and found.setdefault(variable, position) != position:
                raise Error(f"there are two columns named {cell}", header.span)
        return found

    def literals(self, variable: Struct, span: Span) -> dict[Term, Term]:
        """Each value of a variable, with the literal that says that it has that value."""
        program = self._program
        if variable in program.values or variable.signature in program.definitions:
            return settings(variable, program)
        pattern = valued(variable, Var("_#value"))
        heads = (atom_of(head) for clause in program.definitions[pattern.signature] for head in clause.heads)
        values = [head.args[-1] for head in heads if overlap(head, pattern)]
        if not values or not all(map(is_ground, values)):
            name = key(variable)
            hint = f"declare :- values({name}, [...]). If the column is one atom, head it with the whole atom"
            raise Error(f"the model does not list the values of {name}", span.at(name), hint)
        return {value: valued(variable, value) for value in values}

    def check_unread(self, unread: Collection[str], read: Collection[Struct], span: Span) -> None:
        """A misspelt column would be skipped, and its variable taken for one that nobody observed."""
        absent = {key(each).casefold(): each for each in (*self._declared, *self._atoms) if each not in read}
        for cell in unread:
            for near in difflib.get_close_matches(cell.casefold(), absent, n=1, cutoff=0.8):
                if without_digits(near) != without_digits(cell.casefold()):  # gene1 is no slip for gene2.
                    hint = f"did you mean the column {cell}? If not, remove it or give it another name"
                    raise Error(f"the column for {key(absent[near])} is missing", span.at(cell), hint)

    def check_mechanisms(self, read: Collection[Struct], span: Span) -> None:
        """Each mechanism needs a column in some table, or a mention in an assumption or in `given`."""
        assumed = subterms(*(goal.term for kind in ("assume", "data") for goal in self._program.declarations[kind]))
        parts = [part for part in assumed if type(part) is Struct]
        mentioned = {Struct(part.name, args) for part in parts for args in (part.args, part.args[:-1])}
        for variable in self._mechanisms:
            if variable not in read and variable not in mentioned:
                hint = (
                    f"if {key(variable)} was never observed, say what is known of it with assume, if only a prob >= 0"
                )
                raise Error(f"the column for {key(variable)} is missing", span, hint)

    def _ground_atoms(self) -> list[Struct]:
        program = self._program
        mentioned = [atom_of(head) for clause in program.clauses for head in clause.heads]
        mentioned += [atom for calls in program.calls for atom in calls if not atom.world]
        # The facts of a large table would only slow the search for a name.
        varying = [atom for atom in dict.fromkeys(mentioned) if atom.signature in self._varying or not atom.args]
        return [atom for atom in varying if is_ground(atom) and atom.signature in program.definitions]

    def _parsed(self, cell: str) -> Struct | None:
        """The instance of a first-order predicate that a cell names, such as `smokes(ann)`."""
        if not re.fullmatch(r"\w+\(.+\)", cell):
            return None
        try:
            term = parse_goal(Source("<column>", cell)).term
        except Error:
            return None
        if type(term) is not Struct or not is_ground(term) or is_primed(term):
            return None
        is_known = term.signature in self._program.definitions or valued_signature(term) in self._varying
        return term if is_known else None
