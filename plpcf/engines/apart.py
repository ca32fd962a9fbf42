"""One form for each query. A query alone needs only its own ancestors, and those of the evidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from plpcf.circuit.gates import Gate
from plpcf.engines.forms import Form
from plpcf.engines.rings import Element, Ring

if TYPE_CHECKING:
    from plpcf.engines.arrays.numeric import ArrayForm


class Apart(Form):
    def __init__(self, forms: Mapping[Gate, Form], queries: Sequence[Gate]) -> None:
        self._forms, self._queries = forms, queries

    def weigh(self, ring: Ring) -> list[Element]:
        found = {query: form.weigh(ring) for query, form in self._forms.items()}
        return [found[self._queries[0]][0], *(found[query][1] for query in self._queries)]

    def on_arrays(self) -> ArrayForm:
        from plpcf.engines.arrays.stacked import Stacked

        forms = {query: form.on_arrays() for query, form in self._forms.items()}
        return Stacked([forms[query] for query in self._queries])
