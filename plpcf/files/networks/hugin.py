"""Hugin's NET language, for plain discrete networks."""

from __future__ import annotations

import itertools
import re

from lark import Token, Tree

from plpcf.base.errors import Error, Source
from plpcf.files.networks.draft import Draft, DraftTable, DraftVariable, Word, WordList, unsupported
from plpcf.files.networks.grammars import branches, leaves, parse, span_of, word_at

_REFUSED = {
    "continuous": "a continuous node",
    "decision": "a decision node",
    "utility": "a utility node",
    "function": "a function node",
    "class": "an object-oriented network",
    "temporal": "a temporal clone",
}
OPENINGS = ("net", "node", "potential", "discrete", *_REFUSED)


def read(source: Source) -> Draft:
    blocks = parse(source, "hugin.lark", _REFUSED)
    variables = [_variable(block, source) for block in blocks if block.data == "node"]
    return Draft(variables, [_table(block, source) for block in blocks if block.data == "potential"])


def _variable(node: Tree[Token], source: Source) -> DraftVariable:
    """A node of a subtype other than `label` needs no labels. Its states are then named by their values."""
    (name,), (block,) = _words(node, source), branches(node)
    labels, subtype, values = (_attribute(block, each, source) for each in ("states", "subtype", "state_values"))
    states = labels.words if labels else []
    if (states and all(state.text for state in states)) or not subtype or not subtype.words:
        return DraftVariable(name, states)
    kind = subtype.words[0]
    numbers = (
        [word._replace(text=re.sub(r"^(-?\d+)\.0*$", r"\1", word.text)) for word in values.words] if values else []
    )
    if kind.text == "boolean":
        named = [kind._replace(text=truth) for truth in ("false", "true")]
    elif kind.text == "number":
        named = numbers
    elif kind.text == "interval":
        named = [lower._replace(text=f"{lower.text}-{upper.text}") for lower, upper in itertools.pairwise(numbers)]
    else:
        named = states
    if states and len(named) != len(states):
        raise Error(f"this node has {len(states)} states, but values for {len(named)}", (values or subtype).span)
    return DraftVariable(name, named)


def _table(potential: Tree[Token], source: Source) -> DraftTable:
    children, *parents, block = branches(potential)
    child, *others = _words(children, source)
    if others:
        raise unsupported("a joint table of several nodes", others[0].span)
    given = _words(parents[0], source) if parents else []
    return DraftTable(child, given, _attribute(block, "data", source), has_weights=True)


def _attribute(block: Tree[Token], wanted: str, source: Source) -> WordList | None:
    """The words of an attribute's value, however its parentheses nest."""
    found = [_words(attribute, source) for attribute in branches(block) if attribute.children[0] == wanted]
    if len(found) > 1:
        raise Error(f"this block already has {wanted}", found[1][0].span)
    return WordList(found[0][1:], found[0][0].span) if found else None


def _words(tree: Tree[Token], source: Source) -> list[Word]:
    return [word_at(span_of(token, source)) for token in leaves(tree)]
