"""From dependencies to what the textbook draws: the user's variables, their noise, and marks for the question."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from plpcf.analyses.graph.dependencies import Choice, Dependencies, Use, deciding
from plpcf.analyses.graph.naming import Naming
from plpcf.base.graphs import components, reachable
from plpcf.circuit.weights import is_unknown
from plpcf.draw.drawing import Arc, Drawing, Sign, Vertex
from plpcf.questions.resolver import Setting
from plpcf.syntax.goals import atoms
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, FALSE, NOT, TRUE, Goal, Struct, Term, is_ground, links, list_items, matches
from plpcf.transform import Program
from plpcf.transform.worlds.interventions import by_world

_LONGEST_NOISE = 20  # Past this many characters, the arcs alone say who shares some noise.


def drawing(dependencies: Dependencies, program: Program, setting: Setting, queries: Sequence[Goal]) -> Drawing:
    builder = _Builder(dependencies, program, setting)
    builder.mark(setting.evidence, queries)
    builder.hide_constants()
    return builder.finished()


class _Builder:
    """A place is what one node stands for: a ground atom, or a pattern for a declared variable or a predicate."""

    def __init__(self, dependencies: Dependencies, program: Program, setting: Setting) -> None:
        self._dependencies, self._program = dependencies, program
        self._naming = Naming(program, dependencies.is_ground)
        self._targets = by_world(setting.interventions)
        self._target_predicates = {each.target.signature for each in setting.interventions}
        self._parents: dict[Struct, dict[Struct, set[bool]]] = {}  # With whether each is negated.
        self._choices: dict[Struct, list[Choice]] = defaultdict(list)
        self._nodes: dict[Struct, Vertex] = {}
        for atom in filter(self._is_users, dependencies.uses):
            self._add(self._naming.place(atom), self._sources(atom))
        # A target that is false may have no proof, and so be missing.
        targets = [each.target.within(each.world) for each in setting.interventions if is_ground(each.target)]
        for atom in (atom for target in targets for atom in dependencies.matching(target)):
            self._add(self._naming.place(atom), ())
        self._set = [place for place in self._parents if place.world and deciding(self._targets[place.world], place)]
        self._changed = self._changed_places()
        self._merge_unchanged()

    def mark(self, evidence: Iterable[Goal], queries: Iterable[Goal]) -> None:
        for place in self._set:
            found = deciding(self._targets[place.world], place)
            self._node(place).do = self._naming.interventions(place, found)
        for goal in queries:
            for place, _ in self._mentioned(self._dependencies.twin.place(*goal)):
                self._node(place).is_query = True
        for part in (part for goal in evidence for part in links(AND, self._dependencies.twin.place(*goal))):
            literal, value = (part.args[0], FALSE) if matches(part, NOT, 1) else (part, TRUE)
            for place, atom in self._mentioned(literal):
                note = self._naming.fact(place, atom, value) if atom == literal else key(part)
                self._node(place).evidence.append(note)

    def hide_constants(self) -> None:
        """Facts such as person(ann), and what follows from them alone, are a relational model's data, not variables."""
        if not self._choices:
            return  # With no chance anywhere, they are all that the model has.
        kept = self._descendants([*self._choices, *self._set, *(place.within(0) for place in self._set)])
        kept.update(self._nodes, (place for place in self._parents if not self._naming.has_arguments(place)))
        self._parents = {
            place: {parent: signs for parent, signs in parents.items() if parent in kept}
            for place, parents in self._parents.items()
            if place in kept
        }

    def finished(self) -> Drawing:
        order = [place for part in components(self._parents, self._parents.__getitem__) for place in part]
        copies = defaultdict(list)
        for place in sorted(order, key=lambda place: place.world):
            copies[place.within(0)].append(self._node(place))
        arcs = [*self._noise_arcs()]
        noise = list(dict.fromkeys(arc.source for arc in arcs))
        for place in order:
            # An unknown mechanism has a row for every setting, which says nothing about negation.
            is_unsigned = any(choice.is_mechanism for choice in self._choices.get(place, ()))
            for parent, signs in self._parents[place].items():
                arcs.append(Arc(self._node(parent), self._node(place), "positive" if is_unsigned else _sign(signs)))
        nodes = noise + [node for group in copies.values() for node in group]
        return Drawing(nodes, [*arcs, *self._cut_arcs(arcs)], [group for group in copies.values() if len(group) > 1])

    def _is_users(self, atom: Struct) -> bool:
        return atom.signature in self._program.definitions or atom.signature in self._target_predicates

    def _sources(self, atom: Struct) -> Iterator[Use]:
        """What an atom reads, looking through generated atoms."""
        for source, is_negated in self._dependencies.uses.get(atom, ()):
            if isinstance(source, Choice) or self._is_users(source):
                yield Use(source, is_negated)
            else:
                yield from (Use(inner, sign != is_negated) for inner, sign in self._sources(source))

    def _add(self, place: Struct, uses: Iterable[Use]) -> None:
        parents = self._parents.setdefault(place, {})
        for source, is_negated in uses:
            if isinstance(source, Choice):
                self._choices[place].append(source)
                continue
            parent = self._naming.place(source)
            # Some values of a declared variable are no more negative than others, and no cycle links them.
            is_declared = self._naming.is_declared(parent)
            if parent != place or not is_declared:
                self._parents.setdefault(parent, {})
                parents.setdefault(parent, set()).add(is_negated and not is_declared)

    def _descendants(self, start: Iterable[Struct]) -> set[Struct]:
        children = defaultdict(list)
        for place, parents in self._parents.items():
            for parent in parents:
                children[parent].append(place)
        return set(reachable(start, children.__getitem__))

    def _changed_places(self) -> set[Struct]:
        """The primed places that descend from a target, whether or not they are drawn."""
        changed = {place for place in self._descendants(self._set) if place.world}
        for world in self._targets:
            actual = self._descendants(place.within(0) for place in self._set if place.world == world)
            changed.update(place.within(world) for place in actual if not place.world)
        return changed

    def _merged(self, place: Struct) -> Struct:
        return place if place in self._changed else place.within(0)

    def _merge_unchanged(self) -> None:
        """The twin copies a predicate with variables whole. A copy that no target reaches is the actual atom."""
        parents, choices = self._parents, self._choices
        self._parents, self._choices = {}, defaultdict(list)
        for place, found in parents.items():
            merged = self._merged(place)
            uses = [
                Use(self._merged(parent), sign)
                for parent, signs in found.items()
                for sign in signs
                if merged == place or parent != merged
            ]
            self._add(merged, [*map(Use, choices.get(place, ())), *uses])

    def _mentioned(self, goal: Term) -> Iterator[tuple[Struct, Struct]]:
        """The places that a goal is about, each with the atom that names it."""
        for atom in filter(self._is_users, atoms([goal], self._program.definitions)):
            for found in self._dependencies.matching(atom):
                place = self._merged(self._naming.place(found))
                self._parents.setdefault(place, {})
                yield place, atom

    def _node(self, place: Struct) -> Vertex:
        if place not in self._nodes:
            node = self._nodes[place] = Vertex(self._naming.name(place), self._naming.label(place))
            if place.signature in self._program.comparisons:
                node.kind = "comparison"
            elif any(place.within(world) in self._changed for world in self._targets):
                node.world = place.world
        return self._nodes[place]

    def _noise_arcs(self) -> Iterator[Arc]:
        """The choices that the same variables read are one node. A variable that is only noise is that node itself."""
        readers: dict[Hashable, dict[Struct, None]] = defaultdict(dict)
        weights: dict[Hashable, set[tuple[Term, ...]]] = defaultdict(set)
        for place, choices in self._choices.items():
            for choice in choices:
                readers[choice.name][place] = None
                weights[choice.name].add(choice.weights)
        groups = defaultdict(list)
        for name, places in readers.items():
            groups[frozenset(place.within(0) for place in places)].append(name)
        sources = defaultdict(list)
        for variables in groups:
            for place in variables:
                sources[place].append(variables)
        for names in groups.values():
            fed = list(dict.fromkeys(place for name in names for place in readers[name]))
            probability = _probability([each for name in names for each in weights[name]])
            if len(fed) == 1 == len(sources[fed[0]]) and not self._parents[fed[0]]:
                node = self._node(fed[0])
            else:
                actual = sorted({place.within(0) for place in fed}, key=key)
                spellings = (self._naming.name, self._naming.label)
                name, label = (f"U({', '.join(map(spell, actual))})" for spell in spellings)
                node = Vertex(name, "U" if len(actual) > 1 and len(label) > _LONGEST_NOISE else label)
                yield from (Arc(node, self._node(place), "positive") for place in fed)
            node.kind, node.probability = "noise", probability

    def _cut_arcs(self, arcs: list[Arc]) -> Iterator[Arc]:
        """The arcs that a target would have had, were it no target."""
        sources: dict[Vertex, list[Vertex]] = defaultdict(list)
        for arc in arcs:
            sources[arc.target].append(arc.source)
        places = {node: place for place, node in self._nodes.items()}
        for place in self._set:
            target, actual = self._nodes[place], self._nodes.get(place.within(0))
            for source in sources[actual] if actual else ():
                copy = self._nodes.get(self._merged(places[source].within(place.world))) if source in places else source
                if copy and copy is not target and copy not in sources[target]:
                    yield Arc(copy, target, "cut")


def _sign(negations: set[bool]) -> Sign:
    if True not in negations:
        return "positive"
    return "both" if False in negations else "negative"


def _probability(choices: list[tuple[Term, ...]]) -> str:
    """The weight of a single coin, or else whether anything about the choices is unknown."""
    weights = [weight for choice in choices for weight in choice]
    if len(weights) == 1 and is_ground(weights[0]) and (list_items(weights[0]) or not is_unknown(weights[0])):
        return key(weights[0])
    return "unknown" if any(map(is_unknown, weights)) else ""
