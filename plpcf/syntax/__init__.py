"""Text to clauses and back."""
