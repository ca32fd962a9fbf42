from plpcf.engines.forms import BranchingForm as Rooted

__all__ = ["Rooted"]
