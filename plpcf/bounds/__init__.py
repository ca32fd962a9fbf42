"""Bounds over every precise model that fits a partly known one.

The unknown weights go through the same twin and diagram as numbers do, and come out as formulas (`unknowns`).
Assumptions and the graph restrict them (`constraints`), and so does the fit to data (`samples`). Each figure is then
minimised and maximised (`solvers`). `measure` shows the whole way.
"""
