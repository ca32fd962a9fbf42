"""Making a Python function of a clause with variables: see `rules`. A ground model loads none of this."""
