"""Checks for the slips that would silently turn a question into another."""
