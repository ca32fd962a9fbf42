"""From tables to constraints: the maximum-likelihood fit, its test, and its resamples.

columns.py      an arm's columns as gates, in the order of their causes
families.py     each row's probability, as a product of conditional ones
sample.py       all the tables, and the constraints that a fit comes to
frequencies.py  the fit in which every family is free
constrained.py  the fit among the models of the shape, with coordinates.py
fitting.py      the choice between those two
selection.py    undoing the selection of a case-control study
recovery.py     the figures that a selected sample settles all the same
identification.py and paths.py: effects under separate hidden causes, where linear programs would be too large
goodness.py     the test of fit, with leverage.py and verma.py
tolerance.py    `--tolerance`, which takes the place of a fit
worst_cases.py  bounds on each row of a mechanism, whatever the blanks hide
"""
