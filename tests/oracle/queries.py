"""The rows that a program's queries ask for, and their probabilities."""

from tests.oracle.equations import ground, instances, worlds
from tests.oracle.program import And, atoms, moved, variables
from tests.oracle.semantics import holds, mean, possibilities
from tests.oracle.text import key


def compares_worlds(goal, program, seen=frozenset()):
    """Whether the goal has a prime or depends on a clause that has one."""
    names = {atom.name for atom in atoms(goal)} - seen
    bodies = [c.body for c in program.clauses if any(head.name in names for head in atoms(And(c.heads)))]
    if any(atom.world for atom in atoms(goal)):
        return True
    return bool(bodies) and compares_worlds(And(tuple(bodies)), program, seen | names)


def rows(query, program):
    """One row for each instance, and for each world unless the query says which it means."""
    goals = instances(query, program.domain) if variables(query) else [query]
    places = [0] if compares_worlds(query, program) else worlds(program)
    return [moved(goal, world) for goal in goals for world in places]


def answer(program):
    """The probability of the evidence, and given it that of each row."""
    possible = possibilities(program)
    formulas = {key(row): ground(row, {}, program.domain) for query in program.queries for row in rows(query, program)}
    answers = {name: mean((p, holds(formula, model)) for p, _, model in possible) for name, formula in formulas.items()}
    return sum(p for p, _, _ in possible), answers
