"""How much an exact engine may try before sampling takes over. It is counted in nodes, so the clock has no say."""

from __future__ import annotations

from collections.abc import Sequence

from plpcf import engines
from plpcf.base.options import Options
from plpcf.circuit.gates import Circuit, Gate
from plpcf.circuit.simplify import Problem
from plpcf.engines.shapes import early_part

_LEAST, _PER_NODE = 400_000, 100  # About as long as the samples would take.
_PROBES = 4000, 16_000  # Nodes.
_LARGE_CYCLE = 4000


def effort_for(circuit: Circuit, gates: Sequence[Gate], options: Options) -> int:
    """Raises `TooLarge` if it is not worth trying.

    Even giving up on a large circuit takes long, and a hard one is mostly hard in its first nodes already.
    """
    cone = circuit.cone(gates)
    if len(cone) > 2 * _LARGE_CYCLE and any(
        len(circuit.cycles.get(node, ())) > _LARGE_CYCLE for node in cone[::_LARGE_CYCLE]
    ):
        raise engines.TooLarge("there is a large cycle")
    for size in _PROBES:
        if len(cone) > 2 * size:
            probe = early_part(Problem(circuit, [], list(gates)), size)
            engines.weigh(probe, options, effort=_LEAST + _PER_NODE * size, often=True)
    return _LEAST + _PER_NODE * len(cone)
