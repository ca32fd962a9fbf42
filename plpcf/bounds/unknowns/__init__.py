"""What is unknown: probabilities as formulas, and the sets of distributions that they range over."""
