"""Errors, options, figures and the clock."""
