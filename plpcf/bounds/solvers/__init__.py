"""The least value of a formula over the fitting models."""
