"""The textbook's two shooters: so small that it measures start-up."""

PROGRAM = r"""% The second shooter fired. Would the prisoner be dead if he had not?
0.1::order.
0.99::fires(1) :- order.
0.01::fires(1) :- \+order.
0.99::fires(2) :- order.
0.01::fires(2) :- \+order.
dead :- fires(1).
dead :- fires(2).

evidence(fires(2)).
do(\+fires(2)).
query(dead').
"""

# The chance that both fire, over the chance that the second does.
EXPECTED = {"dead'": (0.1 * 0.99**2 + 0.9 * 0.01**2) / (0.1 * 0.99 + 0.9 * 0.01)}
