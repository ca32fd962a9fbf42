"""Exact weighted model counting: `weigh` a problem once, or `compile` it and ask many things."""

from plpcf.engines.auto import compile, weigh
from plpcf.engines.compiled import Compiled
from plpcf.engines.forms import Report, TooLarge
from plpcf.engines.rings import Element, Ring, decimals, fractions, numbers

__all__ = ["Compiled", "Element", "Report", "Ring", "TooLarge", "compile", "decimals", "fractions", "numbers", "weigh"]
