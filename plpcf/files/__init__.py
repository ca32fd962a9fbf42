"""Tables, networks and outputs."""
