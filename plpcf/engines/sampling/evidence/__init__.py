"""Drawing the choices given the evidence. `abduction.py` picks the methods."""
