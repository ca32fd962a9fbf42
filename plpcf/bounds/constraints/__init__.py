"""What data, assumptions and the graph say about the unknowns."""
