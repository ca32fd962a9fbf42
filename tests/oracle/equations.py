"""A program as a structural causal model: independent choices, and one Boolean equation for each ground atom."""

from collections import defaultdict
from itertools import combinations, product

from tests.oracle.program import (
    FALSE,
    TRUE,
    And,
    Atom,
    Count,
    Differ,
    Do,
    Not,
    Or,
    Value,
    atoms,
    moved,
    substitute,
    variables,
)


def bindings(names, domain):
    return [dict(zip(names, values, strict=True)) for values in product(domain, repeat=len(names))]


def instances(atom, domain):
    return [substitute(atom, binding) for binding in bindings(variables(atom), domain)]


def ground(goal, binding, domain):
    """A formula of ground atoms, `Not`, `And` and `Or`."""
    match goal:
        case (Atom() as atom) | Value(atom):
            return substitute(atom, binding)
        case And(parts) | Or(parts):
            return type(goal)(tuple(ground(part, binding, domain) for part in parts))
        case Not(inner):
            return Not(exists(inner, binding, domain))
        case Differ(left, right):
            return TRUE if binding.get(left, left) != binding.get(right, right) else FALSE
        case Count(atom, size):
            return exactly(binding.get(size, size), instances(substitute(atom, binding), domain))


def exists(goal, binding, domain):
    unbound = [name for name in variables(goal) if name not in binding]
    return Or(tuple(ground(goal, binding | more, domain) for more in bindings(unbound, domain)))


def exactly(size, candidates):
    subsets = combinations(candidates, size)
    return Or(tuple(And(tuple(atom if atom in subset else Not(atom) for atom in candidates)) for subset in subsets))


def groundings(program):
    """Each clause with each binding of its variables, and for each head the event that it is the one chosen."""
    for number, clause in enumerate(program.clauses):
        for binding in bindings(variables(*clause.heads, clause.body), program.domain):
            picks = [Atom("$pick", (number, *binding.values(), i)) for i in range(len(clause.probabilities))]
            yield clause, binding, picks


def choices(program):
    """For each choice, the probability of each alternative that can happen. None stands for no head."""
    for clause, _, picks in groundings(program):
        alternatives = zip([*picks, None], [*clause.probabilities, 1 - sum(clause.probabilities)], strict=True)
        yield {pick: p for pick, p in alternatives if p}


def mechanisms(program, world):
    """An atom holds when some clause causes it and no clause with a negated head prevents it."""
    causes, preventers = defaultdict(list), defaultdict(list)
    for clause, binding, picks in groundings(program):
        body = moved(ground(clause.body, binding, program.domain), world)
        for head, pick in zip(clause.heads, picks or [TRUE], strict=True):
            [atom] = atoms(head)
            bodies = preventers if isinstance(head, Not) else causes
            bodies[moved(substitute(atom, binding), world)].append(And((pick, body)))
    return {atom: And((Or(tuple(bodies)), *map(Not, preventers[atom]))) for atom, bodies in causes.items()}


def spelt_out(intervention):
    """`Name = Value` makes one atom true and the more general `Name(_)` false."""
    match intervention:
        case Value(atom):
            return [Do(atom, TRUE), Do(atom._replace(args=(*atom.args[:-1], "_")), FALSE)]
    return [intervention]


def replacements(program):
    """The equations of the targets. The most specific come last, and so win."""
    dos = [do for intervention in program.interventions for do in spelt_out(intervention)]
    return {
        moved(substitute(do.target, binding), 1): exists(do.goal, binding, program.domain)
        for do in sorted(dos, key=lambda do: -len(variables(do.target)))
        for binding in bindings(variables(do.target), program.domain)
    }


def worlds(program):
    return sorted({0} | {atom.world for atom in replacements(program)})


def equations(program):
    every_world = {atom: formula for world in worlds(program) for atom, formula in mechanisms(program, world).items()}
    return every_world | replacements(program)
