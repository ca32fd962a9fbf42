"""Objectives and constraints that are ratios of polynomials in a few unknowns."""
