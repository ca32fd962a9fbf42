"""How a solver declines a problem."""


class Unsuitable(Exception):
    """The problem is too large for this solver, or not of its kind."""
