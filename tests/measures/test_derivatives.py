"""Annotations on arrays of parameters, against closed forms."""

import math

import pytest

import plpcf


def test_a_step_after_a_cancelling_difference_is_where_exact_arithmetic_puts_it():
    model = plpcf.parse(":- parameter(r, 0.9995). (floor((1 - r) * 10000) / 10)::a. query(a).")
    assert list(model.sweep("r", [0.9993, 0.9995, 0.9999]).answers["a"]) == pytest.approx([0.7, 0.5, 0.1])


def test_a_function_with_no_rule_has_its_derivative_and_a_step_has_none():
    model = plpcf.parse(":- parameter(r, 0.5). (sin(r) * round(3 * r) / 4)::a. query(a).")
    assert model.explain().parameters["r"] == pytest.approx(math.cos(0.5) / 2)
