"""Circuits as straight-line programs on rows of bits."""
