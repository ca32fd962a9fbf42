"""Random legal questions about a model: interventions, evidence, queries, decisions and inquiries."""

from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations

from tests.oracle.blame import ancestors
from tests.oracle.equations import choices, ground, instances, spelt_out
from tests.oracle.program import (
    FALSE,
    TRUE,
    And,
    Atom,
    Clause,
    Decision,
    Do,
    Inquiry,
    Not,
    Or,
    Program,
    Value,
    is_variable,
    moved,
    substitute,
    variables,
)
from tests.oracle.semantics import holds, least_model, stratify
from tests.oracle.shapes import DOMAIN, Predicate, Writer, conjunction
from tests.oracle.text import short_form


def writer(rng, model):
    """Draws only constants that the model lists in `d/1`, if it has that predicate."""
    listed = sorted(clause.heads[0].args[0] for clause in model.program.clauses if is_domain_fact(clause))
    return Writer(rng, tuple(listed) or model.program.domain)


def is_domain_fact(clause):
    return getattr(clause.heads[0], "name", None) == DOMAIN.name


def in_worlds(predicates, worlds):
    return [replace(predicate, world=world) for predicate in predicates for world in worlds]


def intervention(write, model, world, earlier):
    """An intervention with an unprimed target. A policy reads lower levels of its world and all of `earlier` ones."""
    predicate = write.rng.choice(model.predicates)
    target = write.atom(predicate)
    if predicate.arity and write.chance(0.3 if DOMAIN in model.predicates else 0.7):
        return Value(target)
    if DOMAIN in model.predicates and write.chance(0.4):
        target = write.atom(predicate, ["X", "Y"])
    lower = [p for p in model.predicates if p.level < predicate.level]
    readable = in_worlds(lower, [world]) + in_worlds(model.predicates, earlier)
    if DOMAIN not in model.predicates:
        readable = [replace(p, listed=False) for p in readable]
    # `d/1` binds the variables of a policy, so it cannot have one itself.
    if readable and predicate != DOMAIN and write.chance(0.35):
        if earlier and not variables(target) and write.chance(0.4):
            return Do(target, target._replace(world=write.rng.choice(earlier)))
        return Do(target, write.body(readable, readable, variables(target)))
    unbound_answer = variables(target) and predicate.listed
    return Do(target, FALSE if unbound_answer or write.chance(0.5) else TRUE)


def rivals(target, program):
    """The other heads of each disjunction that has a head like the target."""
    for clause in program.clauses:
        for head, other in permutations(clause.heads, 2):
            if set(instances(head, program.domain)) & set(instances(target, program.domain)):
                pairs = zip(head.args, target.args, strict=True)
                yield substitute(other, {name: term for name, term in pairs if not is_variable(term)})


def extents(interventions, program):
    return [set(instances(do.target, program.domain)) for each in interventions for do in spelt_out(each)]


def settled(interventions, program):
    """The interventions, and falsehood for each head that they would leave in doubt."""
    result = list(interventions)
    for do in (do for each in interventions for do in spelt_out(each) if do.goal != FALSE):
        for rival in rivals(do.target, program):
            if not any(set(instances(rival, program.domain)) <= extent for extent in extents(result, program)):
                result.append(Do(rival, FALSE))
    return result


def compatible(interventions, program):
    """Where two targets overlap, one is the more specific."""
    return all(a < b or b < a or not a & b for a, b in combinations(extents(interventions, program), 2))


def action(write, model, world=0, earlier=()):
    """All the interventions of one world."""
    while True:
        drawn = [intervention(write, model, world, earlier) for _ in range(write.rng.choice([1, 1, 2, 3]))]
        if compatible(result := settled(drawn, model.program), model.program):
            return tuple(result)


def primed(write, each, world):
    """The intervention with its target in `world`. The first world's prime may be left out of `do/1`."""
    if world == 1 and short_form(each) and write.chance(0.7):
        return each
    return Do(moved(each.target, world), each.goal) if isinstance(each, Do) else moved(each, world)


def compound(write, predicates):
    return write.rng.choice([And, And, Or])(tuple(write.literal(predicates) for _ in range(write.rng.randint(2, 3))))


def observed(write, program, predicates):
    """The program with evidence, which is mostly made to agree with some total choice."""
    context = frozenset(write.rng.choice(list(choice)) for choice in choices(program))
    model, evidence = least_model(stratify(program), context), []
    for _ in range(write.rng.choice([0, 1, 1, 2, 3])):
        goal = compound(write, predicates) if write.chance(0.2) else write.atom(write.rng.choice(predicates))
        if not holds(ground(goal, {}, program.domain), model) and write.chance(0.93):
            goal = Not(goal)
        evidence.append(Value(goal) if isinstance(goal, Atom) and goal.args and write.chance(0.3) else goal)
    return replace(program, evidence=tuple(evidence))


def query(write, predicates):
    if write.chance(0.25):
        return compound(write, predicates)
    predicate = write.rng.choice(predicates)
    return write.atom(predicate, ["X", "Y"] if predicate.listed and write.chance(0.5) else ())


def comparisons(write, predicates, worlds):
    """`helped` compares worlds, and `glad` depends on it."""
    anywhere = [replace(p, listed=p.listed and DOMAIN in predicates) for p in in_worlds(predicates, [0, *worlds])]
    bodies = [
        conjunction([write.literal(in_worlds(predicates, worlds)), write.body(anywhere, anywhere)])
        for _ in range(write.rng.randint(1, 2))
    ]
    helped = [Clause((Atom("helped"),), body) for body in bodies]
    glad = And((write.rng.choice([Atom("helped"), Not(Atom("helped"))]), write.literal(predicates)))
    return (*helped, Clause((Atom("glad"),), glad, write.probabilities(1)))


def what_if(rng, model):
    write = writer(rng, model)
    size = rng.choice([0, 1, 1, 1, 1, 2, 2, 3])
    worlds = rng.sample(range(1, size + 1), size)
    interventions = [
        primed(write, each, world)
        for i, world in enumerate(worlds)
        for each in action(write, model, world, [0, *worlds[:i]])
    ]
    program = replace(model.program, interventions=tuple(interventions))
    anywhere = in_worlds(model.predicates, [0, *worlds])
    top = max(model.predicates, key=lambda predicate: predicate.level)
    queries = [write.atom(top), *(query(write, rng.choice([anywhere, model.predicates])) for _ in range(3))]
    observable = rng.choice([anywhere, model.predicates])
    if worlds and write.chance(0.25):
        program = replace(program, clauses=program.clauses + comparisons(write, model.predicates, worlds))
        queries += [Atom("helped"), Atom("glad")]
        observable = [*observable, Predicate("helped", 0, top.level + 1)]
    return replace(observed(write, program, observable), queries=tuple(queries))


def decision(rng, model):
    write = writer(rng, model)
    names = ["wait", "treat", "refer", "operate"][: rng.choice([2, 2, 3, 4])]
    literals = [write.literal(model.predicates) for _ in range(rng.randint(2, 5))]
    return Decision(
        observed(write, model.program, model.predicates),
        {literal: Fraction(rng.choice([-6, -2, -1, 1, 2, 2, 4, 5, 10]), 2) for literal in literals},
        {name: action(write, model) for name in names},
        rng.choice(names) if len(names) > 2 or write.chance(0.5) else None,
    )


def gamble(rng):
    """A table of prizes for each option and state. Risk is common here, and so are switches and ties."""
    names, states = ("wait", "treat", "refer", "operate")[: rng.randint(2, 4)], (1, 2, 3)
    write = Writer(rng, states)
    clauses = (
        Clause(tuple(Atom("state", (state,)) for state in states), TRUE, write.probabilities(len(states))),
        Clause((Atom("pick", ("wait",)),)),
        Clause((Atom("prize", ("O", "S")),), And((Atom("pick", ("O",)), Atom("state", ("S",))))),
    )
    return Decision(
        Program(names + states, clauses),
        {Atom("prize", (name, state)): Fraction(rng.randint(0, 5)) for name in names for state in states},
        {name: (Value(Atom("pick", (name,))),) for name in names},
        rng.choice(names) if len(names) > 2 else None,
    )


def inquiry(rng, model, *, named):
    write, outcome = writer(rng, model), Atom("o")
    found = ancestors(model.program, outcome)
    booleans = [atom for atom in found if not atom.args]
    if len(booleans) < len(found):
        chosen = (Value(Atom("act", ("_",))), *rng.sample(booleans, rng.randint(0, min(len(booleans), 3))))
    else:
        chosen = tuple(rng.sample(booleans, rng.randint(1, len(booleans)))) if named else ()
    return Inquiry(observed(write, model.program, model.predicates), outcome, chosen)
