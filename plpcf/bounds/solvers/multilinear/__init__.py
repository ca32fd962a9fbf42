"""Objectives in which no block is multiplied by itself, and whose blocks are constrained one by one.

Their extremes lie at corners, one for each block. `corners` tries them all, exactly, and `search` prunes them.
"""
