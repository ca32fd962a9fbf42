"""Processes and clusters."""
