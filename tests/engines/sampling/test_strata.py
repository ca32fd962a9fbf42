"""Explanations that plain particles lose, against closed forms."""

import pytest

import plpcf
from plpcf.engines.sampling.evidence import abduction

# A drifting state, so that each day's reading comes after those before it.
DAYS = """
day(T) :- between(1, 30, T).
0.5::turns(T) :- day(T).
up(T) :- day(T), S is T - 1, (up(S), \\+turns(T) ; \\+up(S), turns(T)).
up(0).
"""


@pytest.fixture(autouse=True)
def without_compiling(monkeypatch):
    monkeypatch.setattr(abduction, "_MOST_FAILURES", 0)


def check(text, goal, joint, evidence):
    found = plpcf.parse(DAYS + text, engine="sample", precision=0.08).query(goal)
    for figure, truth in ((found[goal], joint / evidence), (found.evidence_probability, evidence)):
        assert abs(figure.estimate - truth) <= 0.75 * (figure.upper - figure.lower) < 0.5 * truth


@pytest.mark.parametrize("fault", ["fault", "a, b, c"])
def test_a_coincidence_that_explains_everything(fault):
    text = f"""0.001::a. 0.001::b. 0.001::c. fault :- a, b, c.
    seen(T) :- up(T). seen(T) :- day(T), {fault}, (up(T) ; \\+up(T), T > 0).
    evidence(seen(T)) :- day(T)."""
    check(text, "fault", 1e-9, 1e-9 + (1 - 1e-9) * 0.5**30)


def test_a_rate_that_the_first_days_speak_against():
    text = """0.5::high.
    0.9::seen(T) :- day(T), up(T), high. 0.8::seen(T) :- day(T), \\+up(T), high.
    0.2::seen(T) :- day(T), up(T), \\+high. 0.1::seen(T) :- day(T), \\+up(T), \\+high.
    evidence(\\+seen(T)) :- day(T), T =< 15. evidence(seen(T)) :- day(T), T > 15."""
    either = (0.85 * 0.15) ** 15
    check(text, "high", either / 2, either)
