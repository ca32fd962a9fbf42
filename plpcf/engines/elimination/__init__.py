"""Variable elimination (Zhang and Poole 1994). It wins where treewidth is low, however long the evidence.

`families` finds the variables in a circuit, `tables` gives each a table, `schedule` orders them, `steps` writes down
the products and sums, and `factors` carries these out.
"""
