"""Everything that a compiled problem can do, against enumeration of its contexts."""

import itertools
import math
import pickle
from collections import Counter
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from plpcf import engines
from plpcf.base.errors import Error
from plpcf.base.options import Options
from plpcf.circuit.gates import ALL, ALWAYS, LEAF, NEVER, Circuit
from plpcf.circuit.simplify import Problem, reduction
from plpcf.engines.arrays import evaluation
from plpcf.engines.elimination import families, form, plan, steps
from plpcf.engines.forms import FormPerQuery

ENGINES = ["bdd", "elimination", "apart"]
SEEDS = range(25)


def random_problem(seed):
    chance, circuit = Random(seed), Circuit()
    gates = []
    for _ in range(chance.randint(2, 6)):
        parts = [chance.randint(0, 5) for _ in range(chance.choice([2, 2, 2, 3, 5]))]
        parts[chance.randrange(len(parts))] += 1
        choice = circuit.choice(tuple(Fraction(part, sum(parts)) for part in parts))
        gates += [circuit.leaf(choice, value) for value in range(len(parts))]

    def some(count):
        return [chance.choice([1, 1, -1]) * chance.choice(gates[-12:]) for _ in range(count)]

    for _ in range(chance.randint(2, 10)):
        terms = [circuit.all([*some(chance.randint(0, 2)), chance.choice(gates)]) for _ in range(chance.randint(1, 3))]
        gates.append(circuit.any(terms))
    return Problem(circuit, some(chance.randint(0, 2)), [*some(3), chance.choice([ALWAYS, NEVER])])


def compiled_by(engine, problem, free=()):
    if engine != "apart":
        return engines.compile(problem, Options(engine=engine), free)
    circuit, evidence, queries = problem
    options = itertools.cycle(Options(engine=name) for name in ("bdd", "elimination"))
    forms = {
        query: engines.compile(Problem(circuit, evidence, [query]), next(options), free)._form for query in queries
    }
    return engines.Compiled(problem, FormPerQuery(forms, queries), Options())


def contexts(problem):
    """Each context in which the evidence holds, and which queries hold in it."""
    circuit, evidence, queries = problem
    for values in itertools.product(*(range(len(weights)) for weights in circuit.choices)):
        holds = {ALWAYS: True, NEVER: False}
        for node, (kind, inputs) in enumerate(circuit.nodes[2:], 2):
            if kind == LEAF:
                holds[node] = values[inputs[0]] == inputs[1]
            else:
                holds[node] = (all if kind == ALL else any)(holds[gate] for gate in inputs)
            holds[-node] = not holds[node]
        if all(holds[gate] for gate in evidence):
            yield values, [holds[gate] for gate in queries]


def weight(values, weights):
    return math.prod(weights[choice][value] for choice, value in enumerate(values))


def totals(found, weights, size):
    sums = [0] * (size + 1)
    for values, holds in found:
        own = weight(values, weights)
        sums = [total + own * is_true for total, is_true in zip(sums, [True, *holds], strict=True)]
    return sums


@pytest.mark.parametrize("engine", [*ENGINES, "sdd"])
def test_weighing_again_in_another_ring(engine):
    def squares(weights):
        return [each**2 / sum(other**2 for other in weights) for each in weights]

    for problem in map(random_problem, SEEDS):
        compiled, found = compiled_by(engine, problem), list(contexts(problem))
        for ring in [engines.fractions] if engine == "sdd" else [engines.fractions, squares]:
            expected = totals(found, [ring(each) for each in problem.circuit.choices], 4)
            assert [Fraction(each) for each in compiled._form.weigh(ring)] == expected


@pytest.mark.parametrize("ring", [engines.fractions, engines.decimals])
def test_large_tables_have_the_same_weights(ring, monkeypatch):
    monkeypatch.setattr(form, "_FEW_PRODUCTS", -math.inf)
    monkeypatch.setattr(steps, "_TABLES_PER_RESCALING", 2)
    for problem in map(random_problem, SEEDS):
        expected = totals(contexts(problem), problem.circuit.choices, 4)
        found = compiled_by("elimination", problem)._form.weigh(ring)
        assert list(map(Fraction, found)) == (pytest.approx(expected) if ring is engines.decimals else expected)


def test_a_sweep_has_the_same_weights(monkeypatch):
    swept = 0
    for problem in map(random_problem, range(150)):
        try:
            list(families.sweep(reduction(problem, propagate=False).problem))
        except engines.TooLarge:
            continue
        swept += 1
        monkeypatch.setattr(plan, "groupings", lambda simple: [families.sweep(simple)])
        expected = totals(contexts(problem), problem.circuit.choices, 4)
        assert engines.weigh(problem, Options(engine="elimination", fractions=True)) == expected
    assert swept > 50


@pytest.mark.parametrize("engine", ENGINES)
def test_arrays_gradients_and_posteriors(engine, monkeypatch):
    monkeypatch.setattr(evaluation, "_WIDEST", 2)
    monkeypatch.setattr(steps, "_TABLES_PER_RESCALING", 2)
    for seed in SEEDS:
        problem, rng = random_problem(seed), np.random.default_rng(seed)
        priors, found = problem.circuit.choices, list(contexts(problem))
        given = {}
        for choice, prior in enumerate(priors):
            if width := rng.choice([0, 1, 3]) if choice else 3:
                given[choice] = rng.random((len(prior), width)) * (rng.random((len(prior), width)) < 0.8)
                given[choice][0] += given[choice].sum(axis=0) == 0
        weights = [given.get(choice, np.array(prior, float)[:, None]) for choice, prior in enumerate(priors)]
        total, *joints = np.broadcast_arrays(np.zeros(3), *totals(found, weights, 4))[1:]
        is_possible = total > 0
        safe = np.where(is_possible, total, np.nan)

        result = compiled_by(engine, problem, given).evaluate(given)
        assert np.exp(result.log_evidence) == pytest.approx(total)
        assert result.probabilities == pytest.approx(np.array(joints) / safe, nan_ok=True)

        of_log, of_probabilities = rng.normal(size=3), rng.normal(size=(4, 3))
        gradient, posteriors = result.gradient(of_log, of_probabilities), result.posteriors()
        for choice in given:
            for value in range(len(priors[choice])):
                # Each total is linear in a choice's weights, so its derivative is its value at a unit vector.
                unit = [*weights[:choice], np.eye(len(priors[choice]))[value], *weights[choice + 1 :]]
                slope, *slopes = np.broadcast_arrays(np.zeros(3), *totals(found, unit, 4))[1:]
                by_query = (np.array(slopes) - np.array(joints) * slope / safe) / safe
                expected = np.nan_to_num(of_log * slope / safe + (of_probabilities * by_query).sum(axis=0))
                expected = expected if given[choice].shape[1] == 3 else [expected.sum()]
                assert gradient[choice][value] == pytest.approx(expected, abs=1e-9)
                assert posteriors[choice][value] == pytest.approx(np.nan_to_num(given[choice][value] * slope / safe))


@pytest.mark.parametrize("engine", ENGINES)
def test_samples_and_the_likeliest_context(engine):
    count = 4000
    for seed in SEEDS:
        problem = random_problem(seed)
        compiled, priors = compiled_by(engine, problem), problem.circuit.choices
        posterior = Counter()
        for values, _ in contexts(problem):
            posterior[tuple(values[choice] for choice in compiled.choices)] += float(weight(values, priors))
        if not posterior.total():
            with pytest.raises(ValueError, match="impossible"):
                compiled.sample(1, np.random.default_rng(seed))
            continue
        likeliest = compiled.likeliest()
        assert posterior[tuple(map(likeliest.get, compiled.choices))] == pytest.approx(max(posterior.values()))
        drawn = compiled.sample(count, np.random.default_rng(seed))
        seen = Counter(zip(*(drawn[choice].tolist() for choice in compiled.choices), strict=True))
        assert all(posterior[context] for context in seen)
        for context, mass in posterior.items() if compiled.choices else ():
            expected = count * mass / posterior.total()
            assert abs(seen[context] - expected) < 5 * math.sqrt(expected) + 3


@pytest.mark.parametrize("engine", ENGINES)
def test_the_likeliest_context_in_which_a_query_holds(engine):
    for problem in map(random_problem, SEEDS):
        compiled, priors, found = compiled_by(engine, problem), problem.circuit.choices, list(contexts(problem))
        for query in range(4):
            weights = {values: weight(values, priors) for values, holds in found if holds[query]}
            if not any(weights.values()):
                with pytest.raises(ValueError, match="impossible"):
                    compiled.likeliest(query)
                continue
            values = {choice: own.index(max(own)) for choice, own in enumerate(priors)} | compiled.likeliest(query)
            assert weights[tuple(values.values())] == max(weights.values())


@pytest.mark.parametrize("engine", ["bdd", "elimination"])
@pytest.mark.parametrize("digits", [5, 100, 400])
def test_nothing_underflows(engine, digits, monkeypatch):
    """Each of many observations has two rare causes, of which the first is twice as likely."""
    circuit, rare, count = Circuit(), Fraction(1, 10**digits), 80
    coins = [[circuit.choice((odds * rare, 1 - odds * rare)) for odds in (2, 1)] for _ in range(count)]
    evidence = [circuit.any(circuit.leaf(coin, 0) for coin in pair) for pair in coins]
    compiled = engines.compile(Problem(circuit, evidence, [circuit.leaf(0, 0)]), Options(engine=engine))
    monkeypatch.setattr(form, "_FEW_PRODUCTS", -math.inf)
    evidence_weight, joint = compiled.weigh()
    assert float(joint / evidence_weight) == pytest.approx(2 / 3, rel=1e-4)
    result = compiled.evaluate()
    assert result.log_evidence == pytest.approx([count * (math.log(3) - digits * math.log(10))], rel=1e-5)
    assert result.probabilities[0] == pytest.approx([2 / 3], rel=1e-4)
    assert result.posteriors()[coins[-1][1]][0] == pytest.approx([1 / 3], rel=1e-4)
    assert compiled.likeliest() == {coin: value for pair in coins for value, coin in enumerate(pair)}
    drawn = compiled.sample(100, np.random.default_rng(0))
    assert np.mean([drawn[first] == 0 for first, _ in coins]) == pytest.approx(2 / 3, abs=0.03)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_compiled_problem_can_be_sent_to_another_process(engine):
    compiled = compiled_by(engine, random_problem(3))
    expected = compiled.evaluate().probabilities
    assert pickle.loads(pickle.dumps(compiled)).evaluate().probabilities == pytest.approx(expected)


def test_a_budget_of_effort_is_kept():
    problem = random_problem(3)
    with pytest.raises(engines.TooLarge):
        engines.compile(problem, Options(), effort=1)


def test_problogs_compilers_refuse_what_they_cannot_do():
    with pytest.raises(Error, match="engine sdd gives probabilities, but no derivatives"):
        engines.compile(random_problem(3), Options(engine="sdd")).evaluate()
