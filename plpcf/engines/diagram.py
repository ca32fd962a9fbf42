from plpcf.engines.bdd.attempts import capacity
from plpcf.engines.bdd.diagram import Diagram, Function, for_some

__all__ = ["Diagram", "Function", "capacity", "for_some"]
