"""The least value of a formula over the fitting models.

objectives.py   a figure's two ends, as least values
bracket.py      what is known of one: a proved bound, and a model
extremes.py     the methods that narrow a bracket, from the cheapest to the dearest
multilinear/    for blocks that are constrained one by one
polynomial/     for a few blocks, in any ratio of polynomials
nonlinear.py    for all else, by SCIP
polishing.py    moves a model exactly onto the constraints between blocks
"""
