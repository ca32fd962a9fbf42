"""Exact weighted model counting: `weigh` a problem once, or `compile` it into a `Compiled` and ask that many things.

`portfolio` chooses among the engines: `problog_compilers`, `bdd` and `elimination`. Each makes one of the `forms`,
which is weighed in one of the `rings` or evaluated on `arrays`. `counting` and `trees` leave the engines less to do
where a problem has large counts or very many queries. `sampling` is for what is too hard for all of these.
"""

from plpcf.engines.compiled import Compiled
from plpcf.engines.forms import Report, TooLarge
from plpcf.engines.portfolio import compile, weigh
from plpcf.engines.rings import Element, Ring, decimals, fractions, numbers

__all__ = ["Compiled", "Element", "Report", "Ring", "TooLarge", "compile", "decimals", "fractions", "numbers", "weigh"]
