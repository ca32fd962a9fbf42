"""Random small networks, their files in each format, and their distributions by enumeration."""

import itertools
import math
from fractions import Fraction
from typing import NamedTuple
from xml.sax.saxutils import escape


class Node(NamedTuple):
    name: str
    states: list
    parents: list  # Of nodes.
    rows: dict  # From the parents' states to tenths, one for each state.


def random_network(random, size=4, most_states=3, least=0):
    nodes = []
    for number in range(size):
        states = [f"s{at}" for at in range(random.randint(2, most_states))]
        parents = random.sample(nodes, random.randint(min(1, number), min(2, number)))
        rows = {}
        for setting in itertools.product(*(parent.states for parent in parents)):
            spare = 10 - least * len(states)
            cuts = [0, *sorted(random.randint(0, spare) for _ in states[1:]), spare]
            rows[setting] = [upper - lower + least for lower, upper in itertools.pairwise(cuts)]
        nodes.append(Node(f"v{number}", states, parents, rows))
    return nodes


def joint(nodes, imposed=None):
    """The chance of each full setting. An imposed variable loses its table."""

    def chance(node, world):
        if node.name in (imposed or {}):
            return world[node.name] == imposed[node.name]
        row = node.rows[tuple(world[parent.name] for parent in node.parents)]
        return Fraction(row[node.states.index(world[node.name])], 10)

    for states in itertools.product(*(node.states for node in nodes)):
        world = {node.name: state for node, state in zip(nodes, states, strict=True)}
        yield world, math.prod(chance(node, world) for node in nodes)


def marginals(nodes, imposed=None):
    found = {(node.name, state): 0 for node in nodes for state in node.states}
    for world, chance in joint(nodes, imposed):
        for pair in world.items():
            found[pair] += chance
    return found


def by_thresholds(nodes, thresholds, imposed):
    """The world in which each variable takes the first state at which its row's sum passes its threshold."""
    world = {}
    for node, threshold in zip(nodes, thresholds, strict=True):
        sums = itertools.accumulate(node.rows[tuple(world[parent.name] for parent in node.parents)])
        own = next(state for state, total in zip(node.states, sums, strict=True) if threshold < total)
        world[node.name] = imposed.get(node.name, own)
    return world


def _quoted(names, separator=" "):
    return separator.join('"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"' for name in names)


def _decimals(tenths):
    return " ".join(str(each / 10) for each in tenths)


def _bif(nodes, entries):
    blocks = ["network test { property made up; }"]
    for node in reversed(nodes):
        name, parents = _quoted([node.name]), _quoted([parent.name for parent in node.parents], ", ")
        blocks.append(f"variable {name} {{ type discrete [{len(node.states)}] {{ {_quoted(node.states, ', ')} }}; }}")
        blocks.append(f"probability ( {name} | {parents} ) {{\n{entries(node)}\n}}")
    return "\n".join(blocks)


def bif_rows(nodes):
    def entries(node):
        (_, first), *others = node.rows.items()
        rows = [f"({_quoted(setting, ', ')}) {_decimals(row)};" for setting, row in reversed(others)]
        return "\n".join([*rows, f"default {_decimals(first)};"])

    return _bif(nodes, entries)


def bif_tables(nodes):
    return _bif(nodes, lambda node: f"table {_decimals(itertools.chain(*zip(*node.rows.values(), strict=True)))};")


def hugin(nodes):
    blocks = ["net { node_size = (80 40); }"]
    blocks += [f"node {_quoted([node.name])} {{ states = ({_quoted(node.states)}); }}" for node in nodes]
    for node in nodes:
        data = "\n".join(f"({_decimals(row)})" for row in node.rows.values())
        family = f"{_quoted([node.name])} | {_quoted(parent.name for parent in node.parents)}"
        blocks.append(f"potential ({family}) {{ data = ({data}); }}")
    return "\n".join(blocks)


def xmlbif(nodes):
    def tags(tag, texts):
        return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)

    lines = [f"<VARIABLE>{tags('NAME', [node.name])}{tags('OUTCOME', node.states)}</VARIABLE>" for node in nodes]
    for node in nodes:
        family = tags("FOR", [node.name]) + tags("GIVEN", [parent.name for parent in node.parents])
        lines.append(
            f"<DEFINITION>{family}<TABLE>{_decimals(itertools.chain(*node.rows.values()))}</TABLE></DEFINITION>"
        )
    return "\n".join(['<?xml version="1.0"?>', '<BIF VERSION="0.3"><NETWORK>', *lines, "</NETWORK></BIF>"])


WRITERS = (bif_rows, bif_tables, hugin, xmlbif)
