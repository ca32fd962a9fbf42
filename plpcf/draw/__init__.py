"""Pictures: what is in one, its DOT text, and its files."""
