"""What is unknown: probabilities as formulas, and the sets of distributions that they range over.

Formulas
    forms.py, formulas.py       linear forms in one block, and their sums and products
    weighing.py, known.py       from gates to formulas, with numbers wherever the tables allow
    algebra.py, floats.py       evaluating them, exactly or in floating point
    cancelling.py, factoring.py simplifying them

Sets, from the smallest to the largest
    simplex.py, polytope.py     exact linear programs over response functions
    restarts.py                 their best bases, kept from one resample to the next
    region.py                   the distributions of one block
    conditions.py, pairs.py     its linear conditions, and the region that they leave for a question
    constraint.py, space.py     all the blocks, with the constraints between them
    ranges.py                   a formula's range there, by interval arithmetic
"""
