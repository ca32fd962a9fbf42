"""Estimates by sampling, 64 samples to a machine word.

`evidence/` draws the choices given the evidence, and `simulator.py` runs the worlds on them, both with the programs of
`tapes/`. An `Estimator` hands out tasks and adds up their results, and `lazy.py` draws until the figures are precise.
"""
