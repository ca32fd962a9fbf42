"""XDSL, the format of GeNIe and SMILE."""

from __future__ import annotations

from plpcf.files.networks.draft import Draft, DraftTable, DraftVariable, Word, refuse_agrum, unsupported
from plpcf.files.networks.elements import Element


def read(root: Element) -> Draft:
    nodes = root.one("NODES").children
    if temporal := [*root.all("DYNAMIC"), *(node for node in nodes if "DYNAMIC" in node.attributes)]:
        raise unsupported("a dynamic network", temporal[0].span, "unroll it first")
    draft = Draft(list(map(_variable, nodes)), list(map(_table, nodes)))
    for program in (each for extensions in root.all("EXTENSIONS") for each in extensions.all("GENIE")):
        if "agrum" in program.attributes.get("APP", "").lower():
            refuse_agrum(draft, program.span)
    return draft


def _variable(node: Element) -> DraftVariable:
    if node.tag in ("NOISYMAX", "NOISYADDER"):
        raise unsupported(f"the {node.tag.lower()} node {_id(node).text}", node.span, "give it a full table first")
    if node.tag not in ("CPT", "DETERMINISTIC"):
        raise unsupported(f"the {node.tag.lower()} node {_id(node).text}", node.span)
    return DraftVariable(_id(node), list(map(_id, node.all("STATE"))))


def _table(node: Element) -> DraftTable:
    parents = node.one("PARENTS").words.words if node.all("PARENTS") else []
    if node.tag == "DETERMINISTIC":
        return DraftTable(_id(node), parents, outcomes=node.one("RESULTINGSTATES").words)
    return DraftTable(_id(node), parents, node.one("PROBABILITIES").words)


def _id(element: Element) -> Word:
    return Word(element.attributes.get("ID", ""), element.span)
