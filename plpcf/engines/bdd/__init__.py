"""Ordered binary decision diagrams (Bryant 1986). They win where the logic leaves few states to tell apart.

`order` ranks the choices, `diagram` builds the gates with oxidd, and `reading` turns the result into a branching
program. `compiler` does all three under the budget of one of the `attempts`.
"""
