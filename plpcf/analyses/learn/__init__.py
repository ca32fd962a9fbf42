"""Fitting a model's t(...) probabilities to its data, by maximum likelihood.

arms.py        tables and examples, as rows of observed values
blocks.py      the rows' probabilities, factorised and compiled once
space.py       the parameters, as coordinates that need no constraints
likelihood.py  the objective and its gradient
descent.py     the optimiser
search.py      many starts, and the fits that are as good as the best
fitting.py     all of those in turn, and the bootstrap
fitted.py      the program with its numbers
measure.py     answering questions with the fit
text.py        the model's text with its numbers
"""
