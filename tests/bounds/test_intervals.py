"""Random programs with interval probabilities, against the precise programs that fit them."""

import random
import re
from fractions import Fraction

import pytest

import plpcf

ENDS = [Fraction(text) for text in ("0", "0", "1/1000000000", "1/10", "3/10", "1/2", "4/5", "1", "1")]
QUESTIONS = {
    "query": ("do(x'). do(\\+x''). query(y'). query((y', \\+y'')).", lambda model: model.query()),
    "quantity": (
        "do(x'). do(\\+x'')."
        " :- quantity(gap, prob(y' | c(1)) - prob(y'' | f(1))). :- quantity(both, prob(y') * prob(m)).",
        lambda model: model.query(),
    ),
    "harm": ("utility(y, 3). utility(m, -1). option(go, x). option(stay, \\+x).", lambda model: model.harm()),
    "summed": ("utility(y, 2). option(go, x). option(stay, \\+x).", lambda model: model.harm(measure="summed")),
    "blame": ("", lambda model: model.blame("y", variables=["x", "c=_"])),
}


class Imprecise:
    """Three unknown numbers, one of them tied across groundings, and a disjunction of three intervals."""

    def __init__(self, rng, ends=ENDS):
        self._rng = rng
        self._ranges = [sorted(rng.sample(ends, 2)) for _ in range(3)]
        self._spread = rng.choice([Fraction(1, 10), Fraction(1, 3)])

        def body(atoms):
            return ", ".join("\\+" * (rng.random() < 0.4) + atom for atom in rng.sample(atoms, 2))

        causes = ["x", "f(1)", "f(2)", "c(1)", "c(2)"]
        self._template = (
            f"@::x. @::f(X). @::m :- {body(causes)}. @::c(1); @::c(2); @::c(3).\n"
            f"y :- x, {body([*causes[1:], 'm'])}. 0.5::y :- c(3), {body([*causes[:3], 'm'])}.\n"
        )
        self._template += rng.choice(["", "evidence(y).", "evidence(\\+y).", "evidence((m ; x))."])

    def _filled(self, weights):
        weights = iter(weights)
        return re.sub("@", lambda _: str(next(weights)), self._template) + "\n"

    def text(self):
        thirds = [(Fraction(1, 3) - self._spread, Fraction(1, 3) + self._spread)] * 3
        return self._filled(f"[{low},{high}]" for low, high in (*self._ranges, *thirds))

    def precise(self):
        rng = self._rng
        numbers = [
            low + (high - low) * rng.choice([0, 1, Fraction(rng.randint(1, 9), 10)]) for low, high in self._ranges
        ]
        shift = self._spread * rng.choice([1, Fraction(1, 2)])
        return self._filled([*numbers, *(Fraction(1, 3) + sign * shift for sign in rng.sample([-1, 0, 1], 3))])


def figures(result):
    """Every figure of a result, by its place in the JSON document."""
    if isinstance(result, plpcf.Answers):
        return {**result, "evidence": result.evidence_probability}
    rows = result.rows()
    return {(next(iter(row.values())), name): figure for row in rows for name, figure in row.items()}


@pytest.mark.parametrize(
    "kind, seed", [(kind, seed) for kind in QUESTIONS for seed in range(1 + 2 * (kind != "blame"))]
)
def test_precise_models_land_inside_and_witnesses_reach_the_ends(kind, seed):
    rng, (question, ask) = random.Random(f"{kind} {seed}"), QUESTIONS[kind]
    answers = []
    while not answers:
        program = Imprecise(rng)
        for _ in range(8):
            try:
                answers.append(ask(plpcf.parse(program.precise() + question)))
            except plpcf.Error as error:
                assert "impossible" in error.message
    result = ask(plpcf.parse(program.text() + question))
    bounds = {name: each for name, each in figures(result).items() if isinstance(each, plpcf.Interval)}
    assert bounds
    for answer in answers:
        for name, figure in figures(answer).items():
            if name in bounds and figure is not None:
                assert bounds[name].lower - 1e-6 <= figure <= bounds[name].upper + 1e-6, name
        if kind in ("harm", "summed"):
            assert set(answer.best) <= set(result.best)
    for name, interval in bounds.items():
        assert interval.kind == "sharp", name
        for end in ("lower", "upper"):
            reached = figures(ask(plpcf.parse(interval.witness(end))))[name]
            assert reached == pytest.approx(getattr(interval, end), abs=1e-6), name


@pytest.mark.parametrize("seed", range(4))
def test_an_assumption_that_ties_unknowns_together_keeps_the_model_it_came_from(seed):
    rng = random.Random(seed)
    program, subject = Imprecise(rng, ENDS[3:]), rng.choice(["prob(y)", "prob(x | (c(1) ; x))"])
    text, precise = (re.sub(r"evidence\(.*", "", each) for each in (program.text(), program.precise()))
    truth = plpcf.parse(precise, fractions=True)
    if not truth.quantity("prob((c(1) ; x))"):
        subject = "prob(y)"
    target = truth.quantity(subject)
    found = plpcf.parse(f"{text} :- assume({subject} = {target}).", timeout=4).quantity("prob(y')", do="x")
    assert found.lower - 1e-6 <= truth.quantity("prob(y')", do="x") <= found.upper + 1e-6
    for end in ("lower", "upper") if found.kind == "sharp" else ():
        witness = plpcf.parse(found.witness(end))
        reached = witness.quantity("prob(y')", do="x"), witness.quantity(subject)
        assert reached == pytest.approx((getattr(found, end), target), abs=1e-6)
