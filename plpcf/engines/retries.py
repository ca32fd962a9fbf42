from plpcf.engines.bdd.attempts import growing

__all__ = ["growing"]
