"""From gates to figures. `measure.py` has what every analysis computes with, and these are its kinds:

exact.py      Numbers, by dividing the weights that an engine gives (weighed.py).
sampled.py    Estimates, where quick.py finds no exact answer in about as little time.
symbolic.py   Formulas, to be evaluated for arrays of the parameters (reweighing.py, derivatives.py).

The bounded kind is in bounds/, and the learnt one in analyses/learn/. joint.py gives the distribution of sums.
"""
