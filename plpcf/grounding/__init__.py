"""From a twin program to a circuit: by our own grounder where it can, and otherwise by ProbLog's search."""
