"""Pearl's probabilities of causation, Halpern's modified actual causes, and Chockler and Halpern's blame.

A variable is the tuple of its values, and a value says which of the variable's atoms are true.
"""

from fractions import Fraction
from functools import partial
from itertools import combinations, product

from tests.oracle.equations import equations, instances
from tests.oracle.program import Atom, Value, atoms
from tests.oracle.semantics import least_model, mean, possibilities, stratify
from tests.oracle.text import key


def ancestors(program, outcome):
    system, found = equations(program), {outcome}
    while more := {parent for atom in found for parent in atoms(system[atom]) if parent in system} - found:
        found |= more
    return sorted(found - {outcome})


def values(variable, program):
    match variable:
        case Atom():
            return ({variable: True}, {variable: False})
        case Value(pattern):
            alternatives = instances(pattern, program.domain)
            return tuple({atom: atom == chosen for atom in alternatives} for chosen in alternatives)


def has(value, model):
    return all((atom in model) == truth for atom, truth in value.items())


def merged(settings):
    return {atom: truth for setting in settings for atom, truth in setting.items()}


def actual_causes(solve, variables, outcome):
    """The minimal sets of variables whose flipping, with some others held as they are, undoes the outcome."""
    actual, causes = solve({}), []
    flipped = [[value for value in variable if not has(value, actual)] for variable in variables]
    held_or_free = [[{}, *(value for value in variable if has(value, actual))] for variable in variables]
    indices = range(len(variables))
    for chosen in (set(subset) for size in indices for subset in combinations(indices, size + 1)):
        settings = product(*(flipped[i] if i in chosen else held_or_free[i] for i in indices))
        if not any(cause < chosen for cause in causes) and any(outcome not in solve(merged(s)) for s in settings):
            causes.append(chosen)
    return [[variables[i] for i in cause] for cause in causes]


def responsibility(solve, variables, outcome, value):
    """One over the size of the smallest actual cause that the value is part of."""
    actual = solve({})
    if outcome not in actual or not has(value, actual):
        return 0
    causes = [cause for cause in actual_causes(solve, variables, outcome) if any(value in part for part in cause)]
    return max((Fraction(1, len(cause)) for cause in causes), default=0)


def changed(solve, value):
    """The causal model after an intervention, which later ones override."""
    return lambda held: solve(value | held)


def contrast(situations, outcome, value, other):
    """Necessity, sufficiency and their joint, for one value against another."""
    rows = [(p, actual, outcome in solve(value), outcome not in solve(other)) for p, actual, solve in situations]
    return {
        "necessity": mean((p, undone) for p, m, _, undone in rows if has(value, m) and outcome in m),
        "sufficiency": mean((p, done) for p, m, done, _ in rows if has(other, m) and outcome not in m),
        "necessity_and_sufficiency": mean((p, done and undone) for p, _, done, undone in rows),
    }


def name(value):
    return next((key(atom) for atom in value if value[atom]), None)


def row(situations, variables, outcome, variable, value):
    contrasts = {name(other): contrast(situations, outcome, value, other) for other in variable if other != value}
    figures = {
        figure: max((c[figure] for c in contrasts.values() if c[figure] is not None), default=None)
        for figure in ("necessity", "sufficiency", "necessity_and_sufficiency")
    }
    if len(value) > 1:
        figures["instead"] = {other: c["necessity"] for other, c in contrasts.items()}
    share = partial(responsibility, variables=variables, outcome=outcome, value=value)
    shares = [(p, share(solve)) for p, actual, solve in situations if outcome in actual]
    return figures | {
        "actual_cause": mean((p, part > 0) for p, part in shares),
        "responsibility": mean(shares),
        "blame": mean((p, share(changed(solve, value))) for p, _, solve in situations),
    }


def blame(inquiry):
    """The `causes` of `plpcf blame`, or None if the evidence is impossible."""
    program, outcome, strata = inquiry.program, inquiry.outcome, stratify(inquiry.program)
    situations = [(p, model, partial(least_model, strata, context)) for p, context, model in possibilities(program)]
    if not situations:
        return None
    variables = [values(variable, program) for variable in inquiry.variables or ancestors(program, outcome)]
    return {
        name(value): row(situations, variables, outcome, variable, value)
        for variable in variables
        for value in variable
        if name(value)
    }
