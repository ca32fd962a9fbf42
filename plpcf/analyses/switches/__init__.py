"""Many sets of interventions in one twin: a coin switches each on, so that one circuit serves them all."""
