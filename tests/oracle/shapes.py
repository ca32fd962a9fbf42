"""Random models of several shapes: stratified, with every variable bound in time, and small enough to enumerate."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, pairwise, product
from math import prod

from tests.oracle.equations import choices, instances
from tests.oracle.program import TRUE, And, Atom, Clause, Count, Differ, Not, Or, Program, variables

MOST_CONTEXTS = 600


@dataclass(frozen=True)
class Predicate:
    """A clause may negate only lower levels. A predicate that is not `listed` must be called with bound arguments."""

    name: str
    arity: int
    level: int
    listed: bool = True
    world: int = 0


@dataclass(frozen=True)
class Model:
    program: Program
    predicates: list[Predicate]


DOMAIN = Predicate("d", 1, -1)


class Writer:
    """Draws the parts of clauses."""

    def __init__(self, rng, domain):
        self.rng, self.domain, self.serial = rng, domain, count()

    def chance(self, p):
        return self.rng.random() < p

    def probabilities(self, size, exhaustive=False):
        """Tenths that sum to at most 1, now and then with a 0 or a 1 among them."""
        tenths = self.rng.choices(range(11), k=size) if self.chance(0.15) else self.rng.sample(range(1, 10), size)
        cuts = [0, *sorted(tenths)]
        if exhaustive:
            cuts[-1] = 10
        return tuple(Fraction(high - low, 10) for low, high in pairwise(cuts))

    def atom(self, predicate, names=()):
        args = [self.rng.choice(names if names and self.chance(0.8) else self.domain) for _ in range(predicate.arity)]
        return Atom(predicate.name, tuple(args), predicate.world)

    def literal(self, predicates):
        atom = self.atom(self.rng.choice(predicates))
        return Not(atom) if self.chance(0.4) else atom

    def call(self, predicates, bound, new):
        """An atom that may bind the variables in `new`, and may have anonymous ones."""
        predicate = self.rng.choice(predicates)
        if not predicate.listed:
            return self.atom(predicate, bound)
        atom = self.atom(predicate, [*bound, *new])
        return atom._replace(args=tuple(f"_{next(self.serial)}" if self.chance(0.08) else arg for arg in atom.args))

    def negation(self, predicates, bound):
        first = self.call(predicates, bound, [f"L{next(self.serial)}"])
        if self.chance(0.7):
            return Not(first)
        return Not(And((first, self.test(predicates, predicates, [*bound, *named(first)]))))

    def test(self, positive, negative, bound):
        """A goal that binds nothing."""
        if negative and self.chance(0.45):
            return self.negation(negative, bound)
        if bound and self.chance(0.25):
            left = self.rng.choice(bound)
            return Differ(left, self.rng.choice([term for term in (*bound, *bound, *self.domain) if term != left]))
        return self.atom(self.rng.choice(positive), bound)

    def conjunct(self, positive, negative, bound):
        if self.chance(0.5 if bound else 0.3):
            return self.test(positive, negative, bound)
        first = self.call(positive, bound, ["X", "Y"])
        if self.chance(0.75) or named(first) != variables(first):
            return first
        # Both branches bind the same variables, or the clause's choice would be left open.
        binders = [Atom("d", (name,)) for name in variables(first) if name not in bound]
        return Or((first, conjunction([*binders, self.test(positive, negative, [*bound, *variables(first)])])))

    def body(self, positive, negative, needed=()):
        """A conjunction that binds at least the variables in `needed`."""
        goals = [Atom("d", (name,)) for name in needed]
        for _ in range(self.rng.choice([1, 1, 2, 2, 3])):
            goals.append(self.conjunct(positive, negative, named(*goals)))
        return conjunction(goals)

    def clause(self, predicate, body, partners=()):
        """A certain or probabilistic clause, or a disjunction whose other heads are of `partners`."""
        heads = [self.atom(predicate, named(body))]
        if partners and self.chance(0.25):
            heads += [self.atom(self.rng.choice(partners), named(body)) for _ in range(self.rng.randint(1, 2))]
        heads = tuple(dict.fromkeys(heads))
        if len(heads) == 1 and self.chance(0.15 if body == TRUE else 0.55):
            return Clause(heads, body)
        return Clause(heads, body, self.probabilities(len(heads), exhaustive=len(heads) > 1 and self.chance(0.5)))

    def rules(self, predicate, predicates, *, cyclic=False, disjunctions=True):
        lower = [p for p in predicates if p.level < predicate.level]
        usable = [p for p in predicates if p.level <= predicate.level] if cyclic else lower
        partners = [p for p in predicates if p.level >= predicate.level] if disjunctions else []
        bodies = [self.body(lower, lower), *(self.body(usable, lower) for _ in range(self.rng.randint(cyclic, 2)))]
        clauses = [self.clause(predicate, body, partners) for body in bodies]
        if self.chance(0.15):
            preventer = self.clause(predicate, self.body(lower, lower))
            clauses.append(replace(preventer, heads=(Not(preventer.heads[0]),)))
        return clauses

    def facts(self, predicate, size, partners=()):
        return [self.clause(predicate, TRUE, partners) for _ in range(size)]

    def domain_facts(self):
        return [Clause((Atom("d", (term,)),)) for term in self.domain]

    def model(self, clauses, predicates, budget=MOST_CONTEXTS):
        """The clauses in any order, made certain once their choices pass the budget. Facts are served first."""
        kept = []
        for clause in sorted(self.rng.sample(clauses, len(clauses)), key=lambda clause: clause.body != TRUE):
            cost = prod(map(len, choices(Program(self.domain, (clause,)))))
            kept.append(clause if cost <= budget else Clause(clause.heads[:1], clause.body))
            budget //= cost if cost <= budget else 1
        return Model(Program(self.domain, tuple(self.rng.sample(kept, len(kept)))), predicates)


def named(*goals):
    return [name for name in variables(*goals) if not name.startswith("_")]


def conjunction(goals):
    return goals[0] if len(goals) == 1 else And(tuple(goals))


def propositional(rng, *, cyclic=False):
    write = Writer(rng, ())
    base = [Predicate(name, 0, 0) for name in "uvw"[: rng.randint(2, 3)]]
    derived = [Predicate(name, 0, 1 + (i // 3 if cyclic else i)) for i, name in enumerate("abceg"[: rng.randint(2, 5)])]
    predicates = base + derived
    facts = [fact for p in base for fact in write.facts(p, rng.choice([1, 1, 1, 2]), predicates)]
    return write.model(facts + [c for p in derived for c in write.rules(p, predicates, cyclic=cyclic)], predicates)


def first_order(rng, *, cyclic=False):
    write = Writer(rng, rng.choice([(1, 2), ("x", "y")]))
    base = [Predicate("s", 1, 0), Predicate("e", 2, 0)]
    noise = Predicate("f", 1, 0, listed=False)
    names = "pqr"[: rng.randint(2, 3)]
    derived = [Predicate(name, rng.choice([0, 1, 1, 2]), 1 + (i // 2 if cyclic else i)) for i, name in enumerate(names)]
    clauses = write.domain_facts() + [fact for p in base for fact in write.facts(p, p.arity + 1, base)]
    predicates = [DOMAIN, *base, *derived]
    if write.chance(0.4):
        clauses.append(Clause((Atom("f", ("X",)),), TRUE, write.probabilities(1)))
        predicates.append(noise)
    return write.model(clauses + [c for p in derived for c in write.rules(p, predicates, cyclic=cyclic)], predicates)


def reachability(rng):
    """The transitive closure of a graph with loops, by left, right or double recursion."""
    write = Writer(rng, (1, 2, 3))
    predicates = [DOMAIN, Predicate("e", 2, 0), Predicate("path", 2, 1), Predicate("q", rng.randint(0, 1), 2)]
    _, edge, _, top = predicates
    first, second = rng.choice([("path", "e"), ("e", "path"), ("path", "path")])
    step = And((Atom(first, ("X", "Z")), Atom(second, ("Z", "Y"))))
    closure = [Clause((Atom("path", ("X", "Y")),), body) for body in (Atom("e", ("X", "Y")), step)]
    edges = write.facts(edge, rng.randint(3, 5), [edge])
    return write.model(write.domain_facts() + edges + closure + write.rules(top, predicates), predicates, budget=100)


def counting(rng):
    """Counts over facts that are each stated once, since `findall` counts proofs."""
    write = Writer(rng, (0, 1, 2, 3))
    predicates = [DOMAIN, Predicate("b", 1, 0), Predicate("n", 1, 1), Predicate("q", 0, 2), Predicate("r", 0, 3)]
    counted = Atom("b", ("Z",))
    facts = [Clause((Atom("b", (i,)),), TRUE, write.probabilities(1) if write.chance(0.8) else ()) for i in (1, 2, 3)]
    # The domain has to hold every count, so no intervention may add a fourth instance.
    domain = [Clause((Atom("d", (i,)),)) for i in (1, 2, 3)]
    counts = [
        Clause((Atom("n", ("N",)),), Count(counted, "N")),
        Clause((Atom("q"),), Count(counted, rng.randint(0, 3))),
    ]
    rules = Writer(rng, (1, 2, 3)).rules(predicates[-1], predicates)
    return write.model(domain + facts + counts + rules, predicates)


def network(rng):
    """A Bayesian network with one clause for each row of a table."""
    write = Writer(rng, ("lo", "mid", "hi"))
    predicates, states, clauses = [], [], []
    for level, name in enumerate("abce"[: rng.randint(3, 4)]):
        heads = rng.choice([[Atom(name)], *([Atom(name, (value,)) for value in write.domain[:n]] for n in (2, 3))])
        for row in product(*rng.sample(states, min(level, rng.randint(1, 2)))):
            if write.chance(0.2) and row:
                clauses.append(Clause((rng.choice(heads),), conjunction(row)))
            else:
                table = write.probabilities(len(heads), exhaustive=len(heads) > 1)
                clauses.append(Clause(tuple(rng.sample(heads, len(heads))), conjunction(row), table))
        states.append(heads if len(heads) > 1 else [heads[0], Not(heads[0])])
        predicates.append(Predicate(name, len(heads[0].args), level))
    # An intervention may set any value, and one that nothing can use would be taken for a slip.
    uses = [Clause((Atom("used", ("X",)),), Atom(p.name, ("X",))) for p in predicates if p.arity]
    return write.model(clauses + write.domain_facts() + uses, predicates, budget=2 * MOST_CONTEXTS)


def circuit(rng, *, many_valued=False):
    """A few atoms that lead to the last one. The many-valued variable `act` always has exactly one value."""
    write = Writer(rng, ("go", "stop", "turn")[: rng.randint(2, 3)] if many_valued else ())
    base = [Predicate(name, 0, 0) for name in "uvw"[: rng.randint(1, 2) if many_valued else rng.randint(2, 3)]]
    derived = [Predicate(name, 0, 2 + i) for i, name in enumerate("abo"[rng.randint(0, 1) :])]
    predicates = base + derived
    clauses = [fact for p in base for fact in write.facts(p, 1)]
    if many_valued:
        heads = tuple(instances(Atom("act", ("_",)), write.domain))
        rows = rng.choice([[TRUE], [Atom("u"), Not(Atom("u"))]])
        clauses += [Clause(heads, row, write.probabilities(len(heads), exhaustive=True)) for row in rows]
        predicates += 2 * [Predicate("act", 1, 1, listed=False)]
    rules = [clause for p in derived for clause in write.rules(p, predicates, disjunctions=False)]
    # Several sufficient reasons make actual causes of more than one variable.
    rules += [Clause((Atom("o"),), write.literal([p])) for p in predicates if p.name != "o" and write.chance(0.35)]
    # Whether an outcome depends on the body of a clause that never fires is a matter of taste.
    rules = [replace(clause, probabilities=()) if clause.probabilities == (0,) else clause for clause in rules]
    return write.model(clauses + rules, predicates, budget=40)
