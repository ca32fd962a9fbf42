"""Grounding by ProbLog's search. No other folder uses ProbLog's internals."""
