"""Maximum likelihood and the bootstrap, for learning and for bounds.

arms.py         tables and examples, as coded rows, and their columns as gates
completions.py  the ways to fill in blanks
tally.py        the probability of each row, as sums of products of entries
simplices.py    probabilities, as coordinates that need no constraints
likelihood.py   the objective: a tally, with a model that gives its entries
descent.py      the optimiser
search.py       many starts, and the fits that are as good as the best
bootstrap.py    resamples, and the interval that they give
"""
