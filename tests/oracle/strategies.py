"""Hypothesis strategies and settings. PLPCF_EXAMPLES=N runs N times as many examples, and new ones each time."""

import os
from functools import partial

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from tests.oracle import questions, shapes

ACYCLIC = {
    "propositional": shapes.propositional,
    "first_order": shapes.first_order,
    "counting": shapes.counting,
    "network": shapes.network,
}
CYCLIC = {
    "propositional_cycles": partial(shapes.propositional, cyclic=True),
    "first_order_cycles": partial(shapes.first_order, cyclic=True),
    "reachability": shapes.reachability,
}
SHAPES = ACYCLIC | CYCLIC

# Hypothesis draws only the seed: with so few examples, its taste for small and similar ones would waste most of them.
RANDOMS = st.randoms(use_true_random=True)


def examples(number):
    factor = os.environ.get("PLPCF_EXAMPLES")
    return settings(
        max_examples=number * int(factor or 1),
        derandomize=not factor,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )


def programs(shape):
    return RANDOMS.map(lambda rng: questions.what_if(rng, SHAPES[shape](rng)))


def decisions(shape):
    return RANDOMS.map(lambda rng: questions.decision(rng, SHAPES[shape](rng)))


def gambles():
    return RANDOMS.map(questions.gamble)


def inquiries(*, named=False, many_valued=False):
    return RANDOMS.map(lambda rng: questions.inquiry(rng, shapes.circuit(rng, many_valued=many_valued), named=named))
