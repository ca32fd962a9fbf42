"""Questions about a model, each built on worlds and joint distributions."""
