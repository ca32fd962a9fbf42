"""The ground formula: gates, choices, counting, cycles and simplification."""
