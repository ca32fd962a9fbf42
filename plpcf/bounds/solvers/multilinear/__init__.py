"""Objectives in which no block is multiplied by itself, and whose blocks are constrained one by one.

Their extremes lie at corners, one for each block. `corners` tries them all, in exact arithmetic. The rest is a branch
and bound in floating point:

ratios.py       turns a ratio into a difference
search.py       splits the product of the polytopes into cells
domains.py      what a cell holds of one polytope
relaxation.py   the bound for one cell
terms.py        the formula, as arrays
projection.py   one polytope: its linear programs, and the corners that may be best
"""
