"""The twin itself: shared choices, and a primed copy of what each intervention can change."""
