"""Harm and benefit after Richens, Beard and Thompson (2022), with one world for each option."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

from tests.oracle.equations import instances
from tests.oracle.program import moved
from tests.oracle.semantics import holds, mean, possibilities
from tests.oracle.text import number_text


def utility(decision, world, model):
    return sum(u for literal, u in decision.utilities.items() if holds(moved(literal, world), model))


def grouped(rows):
    """From (probability, group, value) triples, each group's (probability, value) pairs."""
    groups = defaultdict(list)
    for p, group, value in rows:
        groups[group].append((p, value))
    return groups


def total(groups, measure):
    if measure == "summed":
        return sum(map(mean, groups.values()))
    return mean((sum(p for p, _ in pairs), mean(pairs)) for pairs in groups.values())


def assess(decision, possible, world, default_world, measure, outcome):
    def group(model):
        if outcome is None:
            return utility(decision, world, model)
        return model.intersection(instances(moved(outcome, world), decision.program.domain))

    gains = [(p, group(m), utility(decision, world, m) - utility(decision, default_world, m)) for p, _, m in possible]
    harms = grouped((p, name, max(0, -gain)) for p, name, gain in gains)
    benefits = grouped((p, name, max(0, gain)) for p, name, gain in gains)
    figures = {
        "expected_utility": mean((p, utility(decision, world, model)) for p, _, model in possible),
        "harm": total(harms, measure),
        "benefit": total(benefits, measure),
    }
    if outcome is None:
        figures["harm_by_utility"] = {number_text(u): mean(pairs) for u, pairs in harms.items()}
    return figures


def value(figures, aversion):
    return figures["expected_utility"] - aversion * figures["harm"]


def best(options, aversion):
    highest = max(value(figures, aversion) for figures in options.values())
    return [name for name, figures in options.items() if value(figures, aversion) == highest]


def switches(options):
    """Values are lines in lambda, so the best can only change where two of them cross."""
    pairs = [(a, b) for a, b in combinations(options.values(), 2) if a["harm"] != b["harm"]]
    crossings = {(a["expected_utility"] - b["expected_utility"]) / (a["harm"] - b["harm"]) for a, b in pairs}
    points = sorted(point for point in crossings if point > 0)
    for before, point, after in zip([0, *points], points, [*points[1:], 1 + sum(points)], strict=False):
        if (above := best(options, (point + after) / 2)) != best(options, (before + point) / 2):
            yield {"lambda": point, "best": above}


def harm(decision, measure="expected", aversion=1, default=None, outcome=None):
    """The document of `plpcf harm`, or None if the evidence is impossible."""
    world = {name: number for number, name in enumerate(decision.options, 1)}
    actions = tuple(moved(action, world[name]) for name in world for action in decision.options[name])
    possible = possibilities(replace(decision.program, interventions=actions))
    if not possible:
        return None
    options = {}
    for name in world:
        against = default or decision.default or next(other for other in world if other != name)
        figures = assess(decision, possible, world[name], world[against], measure, outcome)
        options[name] = figures | {"value": value(figures, aversion)}
    return {"options": options, "best": best(options, aversion), "switches": list(switches(options))}
