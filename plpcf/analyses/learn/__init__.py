"""Fitting a model's t(...) probabilities to its data, by maximum likelihood.

pieces.py   an arm's circuit, cut at its columns
blocks.py   the rows' probabilities, factorised and compiled once
weights.py  the weights of all the choices, as one vector
space.py    the parameters, and the weights that they give
cases.py    the compiled circuits, as a model for `plpcf.fitting`
fitting.py  all of those in turn, and the bootstrap
fitted.py   the program with its numbers
measure.py  answering questions with the fit
result.py   what `learn` returns
text.py     the model's text with its numbers
"""
