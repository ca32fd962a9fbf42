"""Sampling a circuit, given evidence."""
