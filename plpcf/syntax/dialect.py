"""What tells a cplint file from a ProbLog file, where their arithmetic differs, and what of either we do not read."""

from __future__ import annotations

import re
from collections.abc import Iterable

from plpcf.base.errors import Error, Source
from plpcf.syntax.arithmetic import FUNCTIONS, IN_PROLOG, PROLOG_FUNCTIONS
from plpcf.syntax.goals import ARITHMETIC, atoms, map_subgoals
from plpcf.syntax.printer import key
from plpcf.syntax.terms import Clause, Signature, Struct, Term, conjunction, is_ground, matches, subterms

LIBRARIES = frozenset(("pita", "pitaind", "mcintyre", "viterbi", "kbest", "cplint_util"))
DIRECTIVES = frozenset(("pita", "pitaind", "mc", "viterbi", "kbest", "begin_lpad", "end_lpad", "begin_plp", "end_plp"))

COLLECTORS = frozenset((name, 3) for name in ("bagof", "setof", "aggregate_all"))

_QUERIES = """prob abd_prob map dt_solve viterbi kbest mc_prob mc_sample mc_rejection_sample mc_mh_sample
    mc_gibbs_sample mc_lw_sample mc_particle_sample mc_sample_arg mc_sample_arg_first mc_sample_arg_one
    mc_expectation"""

# The hint for an unknown predicate of each name.
NOT_READ: dict[str, str] = {
    **dict.fromkeys(("msw", "set_sw"), "PRISM's msw and set_sw are not read; write an annotated disjunction"),
    **{name: f"cplint's {name} is not read inside a model; ask with query/1 or -q" for name in _QUERIES.split()},
    **dict.fromkeys(("~=", "~"), "cplint's distributional clauses are not read; write an annotated disjunction"),
    **{name: f"Prolog's {name} is read only where it stands in the body of a rule" for name, _ in COLLECTORS},
    "=>": "to compare numbers, write >=",
    "&": "write a comma for and",
    "|": "write a semicolon for or",
    "-": "write \\+ for not",
    "op": "a model cannot declare operators; write the terms as name(Left, Right)",
    "initialization": "ask with query/1 or -q",
    "{}": "constraints in braces, as in library(clpr), are not read",
    "!": "a cut is read only where it stands in the text of a clause",
    **dict.fromkeys(("->", "*->"), "an if-then-else is not read in a goal that is built at run time"),
}
_OWN_SYNTAX = r"(?m)^:-\s*(?:use_module\((library\((?:cplint_r|clpfd|slipcover|lemur|liftcover)\))|op\()"


def with_cause(fault: Error, source: Source) -> Error:
    """A syntax error in a file that extends Prolog's syntax most likely comes from that."""
    if fault.message.startswith("syntax error") and (found := re.search(_OWN_SYNTAX, source.text)):
        cause = f"cplint's or SWI-Prolog's {found[1]}" if found[1] else "op/3"
        fault.hint = f"this file uses {cause}, whose operators are not read"
    return fault


def library_of(directive: Clause) -> str | None:
    """The library that a directive loads, if that is all it does."""
    goal = conjunction(directive.body)
    if type(goal) is Struct and goal.name == "use_module" and goal.args and matches(goal.args[0], "library", 1):
        return key(goal.args[0].args[0]).strip("'")
    return None


def is_cplint(clauses: Iterable[Clause]) -> bool:
    return any(_is_cplint_directive(clause) for clause in clauses if not clause.heads)


def _is_cplint_directive(directive: Clause) -> bool:
    goal = conjunction(directive.body)
    return library_of(directive) in LIBRARIES or (type(goal) is Struct and not goal.args and goal.name in DIRECTIVES)


def with_prolog_arithmetic(clauses: list[Clause]) -> list[Clause]:
    """Wrap each expression whose value may be another in Prolog than in ProbLog."""
    called = (atom for clause in clauses if clause.heads for atom in (*clause.heads, *atoms(clause.body, ())))
    # An expression that stands in the program as data may be what a variable is bound to.
    in_data = _differing(*(argument for atom in called if atom.name not in ARITHMETIC for argument in atom.args))

    def expression(term: Term, binds: bool = False) -> Term:
        differing = _differing(term) if is_ground(term) else _differing(term) | in_data
        # 4/2 is 2 in Prolog and 2.0 in ProbLog, which only shows once it is bound.
        return Struct(IN_PROLOG, (term,)) if (differing if binds else differing - {("/", 2)}) else term

    def goal(term: Term) -> Term:
        if type(term) is not Struct:
            return term
        if term.signature in COLLECTORS or term.signature == ("^", 2):
            return term._replace(args=(term.args[0], goal(term.args[1]), *term.args[2:]))
        term = map_subgoals(term, goal, ())
        if type(term) is not Struct or term.name not in ARITHMETIC or len(term.args) != 2:
            return term
        left, right = term.args
        sides = (left, expression(right, binds=True)) if term.name == "is" else (expression(left), expression(right))
        return term._replace(args=sides)

    def weight(term: Term) -> Term:
        return expression(term) if type(term) is Struct and term.signature in FUNCTIONS else term

    return [
        clause._replace(weights=tuple(map(weight, clause.weights)), body=tuple(map(goal, clause.body)))
        for clause in clauses
    ]


def _differing(*terms: Term) -> set[Signature]:
    return {term.signature for term in subterms(*terms) if type(term) is Struct} & PROLOG_FUNCTIONS.keys()
