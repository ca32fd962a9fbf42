"""Compiled forms on NumPy arrays: many sets of weights at once, derivatives, and samples."""
