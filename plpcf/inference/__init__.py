"""From a program to numbers: ground it into a circuit, then weigh the circuit with an engine."""
