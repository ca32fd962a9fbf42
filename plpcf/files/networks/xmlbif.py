"""XMLBIF, version 0.3."""

from __future__ import annotations

from plpcf.base.errors import Error
from plpcf.files.networks.draft import Draft, DraftTable, DraftVariable, unsupported
from plpcf.files.networks.elements import Element


def read(root: Element) -> Draft:
    network = root.one("NETWORK")
    if older := network.all("PROBABILITY"):
        raise Error("this is XMLBIF 0.2, and plpcf reads 0.3", older[0].span, "save the network again, as 0.3 or BIF")
    return Draft(list(map(_variable, network.all("VARIABLE"))), list(map(_table, network.all("DEFINITION"))))


def _variable(element: Element) -> DraftVariable:
    kind = element.attributes.get("TYPE", "").lower()
    if kind in ("decision", "utility"):
        raise unsupported(f"a {kind} variable", element.span)
    return DraftVariable(element.one("NAME").word, [outcome.word for outcome in element.all("OUTCOME")])


def _table(element: Element) -> DraftTable:
    parents = [parent.word for parent in element.all("GIVEN")]
    return DraftTable(element.one("FOR").word, parents, element.one("TABLE").words)
