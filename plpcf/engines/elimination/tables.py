"""From families of gates to the variables and tables of a Bayesian network."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from plpcf.base.progress import check_time
from plpcf.circuit.gates import ALWAYS, NEVER, Gate
from plpcf.circuit.simplify import Reduction
from plpcf.engines.elimination.groups import Family
from plpcf.engines.elimination.templates import (
    CERTAIN,
    Implicant,
    ParentBits,
    Signature,
    Template,
    projection,
    tabulate,
)
from plpcf.engines.forms import TooLarge
from plpcf.engines.terms import Terms


class Potential(NamedTuple):
    """A table over some variables."""

    scope: tuple[int, ...]
    template: Template
    choices: tuple[int, ...] = ()  # Those of the original circuit, in the places of the template's own.


class Event(NamedTuple):
    """That a variable is in one of some states."""

    variable: int | None  # None stands for one that has a single state.
    states: list[int]


class _Variable(NamedTuple):
    number: int
    states: tuple[int, ...]  # Each is the set of the family's gates that hold.
    width: int  # How many gates the family has.


class Tables:
    """Each family is a variable, whose states are those that the evidence allows."""

    def __init__(
        self, simple: Reduction, families: Iterable[Family], max_rows: int, max_products: float = math.inf
    ) -> None:
        self._nodes, self._sources = simple.problem.circuit.nodes, simple.sources
        self._evidence = set(simple.problem.evidence)
        self._max_rows, self._products_left = max_rows, max_products
        self.sizes: list[int] = []  # Of each variable.
        self.tables: list[Potential] = []
        self._variables: list[_Variable] = []  # Of each family.
        self._family_of: dict[int, int] = {}  # For each gate,
        self._bit_of: dict[int, int] = {}  # and its bit in that family's states.
        self._templates: dict[Signature, Template] = {}
        self._projection = functools.cache(projection)
        self._views: dict[tuple[int, int], _Variable] = {}
        for family in families:
            check_time()
            self._add(family)

    @property
    def is_impossible(self) -> bool:
        """Whether the evidence is false outright, or rules out every state of some variable."""
        return NEVER in self._evidence or 0 in self.sizes

    def where(self, gate: Gate) -> Event:
        """The variable that decides a gate, and the states in which it holds."""
        if abs(gate) == ALWAYS:
            return Event(None, [0] if gate == ALWAYS else [])
        variable, bit = self._variables[self._family_of[abs(gate)]], self._bit_of[abs(gate)]
        wanted = bit if gate > 0 else 0
        return Event(variable.number, [at for at, state in enumerate(variable.states) if state & bit == wanted])

    def _add(self, family: Family) -> None:
        bit_of = self._bit_of
        observed_true = observed_false = 0
        for position, node in enumerate((*family.gates, *family.derived)):
            self._family_of[node], bit_of[node] = len(self._variables), 1 << position
            if node in self._evidence:
                observed_true |= 1 << position
            if -node in self._evidence:
                observed_false |= 1 << position

        # The bits of the parents are laid end to end.
        parents, parent_bits, input_bits, shift = [], [], {}, 0
        for parent, read in family.inputs.items():
            mask = 0
            for node in read:
                mask |= bit_of[node]
                input_bits[node] = bit_of[node] << shift
            view = self._view(parent, mask)
            states = tuple([state << shift for state in view.states]) if shift else view.states
            parents.append(view.number)
            parent_bits.append(ParentBits(mask << shift, states))
            shift += view.width

        choices: dict[int, int] = {}
        terms = self._implicants(family.gates, input_bits, choices)
        derived = self._implicants(family.derived, bit_of, choices) if family.derived else ()
        sources = [self._sources[choice] for choice in choices]
        values = tuple([source.values for source in sources])
        template = self._template(Signature(tuple(parent_bits), values, terms, derived, observed_true, observed_false))
        number = self._add_table(parents, template, tuple([source.choice for source in sources]))
        self._variables.append(_Variable(number, template.states, len(family.gates) + len(family.derived)))

    def _implicants(
        self, gates: Mapping[int, Terms], bits: Mapping[int, int], choices: dict[int, int]
    ) -> tuple[Implicant, ...]:
        """What has none of these `bits` is a leaf. Its choice gets the next number in `choices`, if it is new."""
        found = []
        for node, terms in gates.items():
            for term in terms:
                true = false = 0
                number, values = CERTAIN, 1
                for gate in term:
                    if gate in bits:
                        true |= bits[gate]
                    elif -gate in bits:
                        false |= bits[-gate]
                    else:
                        choice, value = self._nodes[abs(gate)].inputs
                        if number == CERTAIN:  # A term's leaves are all of one choice.
                            number = choices.setdefault(choice, len(choices))
                            values = (1 << len(self._sources[choice].values)) - 1
                        values &= 1 << value if gate > 0 else ~(1 << value)
                found.append(Implicant(self._bit_of[node], true, false, number, values))
        return tuple(found)

    def _template(self, signature: Signature) -> Template:
        template = self._templates.get(signature)
        if template is None:
            template = self._templates[signature] = tabulate(signature, self._max_rows, self._products_left)
        self._products_left -= template.products
        if self._products_left < 0:
            raise TooLarge("the tables of variable elimination need too many products")
        return template

    def _view(self, family: int, mask: int) -> _Variable:
        """A variable for some of a family's gates, so that a child in one world does not pay for the others."""
        whole = self._variables[family]
        template = self._projection(whole.states, mask)
        if len(template.states) == len(whole.states):
            return _Variable(whole.number, template.states, whole.width)
        if (family, mask) not in self._views:
            number = self._add_table([whole.number], template)
            self._views[family, mask] = _Variable(number, template.states, whole.width)
        return self._views[family, mask]

    def _add_table(self, parents: list[int], template: Template, choices: tuple[int, ...] = ()) -> int:
        """Gives the number of the new variable."""
        variable = len(self.sizes)
        self.sizes.append(len(template.states))
        scope = tuple([each for each in (*parents, variable) if self.sizes[each] != 1])
        self.tables.append(Potential(scope, template, choices))
        return variable
