from plpcf.engines.bdd.reading import read

__all__ = ["read"]
