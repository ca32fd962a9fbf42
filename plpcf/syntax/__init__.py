"""Text to clauses and back.

Terms:     terms, goals, unify, printer
Reading:   files, modules, dialect; parser, which uses plain or grammar (with tokens, operators and clauses)
Meaning:   numbers, arithmetic, order, builtins
"""
