"""Actual causes by Halpern's modified definition (2015), for all contexts at once.

Each variable gets switches that flip it or hold it at its actual value. They are interventions like any other, so one
twin gives the outcome as a function of context and switches, and a decision diagram quantifies the switches away.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from oxidd.util import BooleanOperator

from plpcf.analysis.blame.result import Example
from plpcf.analysis.blame.variables import Variable
from plpcf.analysis.posterior import Posterior, Session
from plpcf.analysis.question import Setting
from plpcf.analysis.structure import coin_clause
from plpcf.inference.circuit import Gate
from plpcf.inference.engines import TooLarge
from plpcf.inference.engines.bdd import Diagram, Function
from plpcf.progress import check_time
from plpcf.results import plain
from plpcf.syntax.printer import key
from plpcf.syntax.terms import AND, OR, TRUE, Goal, Struct, Term, chain, negation
from plpcf.transform import Intervention

Outcome = TypeVar("Outcome")


class _Switches(NamedTuple):
    flip: Struct
    hold: Struct
    targets: list[Struct]  # Which value a flip leads to, where there is a choice.


class Causes:
    def __init__(
        self, session: Session, setting: Setting, outcome: Goal, variables: Sequence[Variable], max_nodes: int
    ) -> None:
        self._setting, self._outcome, self._variables, self._max_nodes = setting, outcome, variables, max_nodes
        name = session.program.fresh("switch")
        self._switches = [
            _Switches(
                Struct(name, (number, 0)),
                Struct(name, (number, 1)),
                [Struct(name, (number, 2 + at)) for at in range(len(variable.atoms))] * (len(variable.atoms) > 1),
            )
            for number, variable in enumerate(variables)
        ]
        coins = [
            coin_clause(heads, outcome.span)
            for flip, hold, targets in self._switches
            for heads in ([flip], [hold], targets)
            if heads
        ]
        self._session = Session(session.program.rewritten(session.program.clauses + coins, [name]), session.options)
        self._orders = [True, False]
        self.nodes = 0  # How many all the diagrams so far have taken.

    def in_fact(self, rows: Sequence[tuple[int, Struct]]) -> tuple[list[tuple[Any, Any]], Example | None] | None:
        """Each row's chance to be part of an actual cause, and its responsibility. None if the outcome cannot be."""

        def job(search: _Search) -> Any:
            (total,) = search.weigh([search.evidence & search.outcome])
            if not total:
                return None
            shares = [search.shares(number, atom) for number, atom in rows]
            return [(chance / total, responsibility / total) for chance, responsibility in shares], search.example(
                total
            )

        return self._search(None, job)

    def blame(self, number: int, atom: Struct) -> Any:
        """The expected responsibility of an atom in the model in which it is made true (Chockler and Halpern 2004)."""
        return self._search(
            (number, atom), lambda search: search.shares(number, atom)[1] / search.weigh([search.evidence])[0]
        )

    def _search(self, imposed: tuple[int, Struct] | None, job: Callable[[_Search], Outcome]) -> Outcome:
        span, base = self._outcome.span, 1 if imposed else 0
        interventions = self._variables[imposed[0]].set_to(imposed[1], base, span) if imposed else []
        for number, (variable, switches) in enumerate(zip(self._variables, self._switches, strict=True)):
            interventions += self._switched(variable, switches, base, is_imposed=bool(imposed) and imposed[0] == number)  # type: ignore[index]
        outcomes = [Goal(self._session.resolver.within(self._outcome.term, world), span) for world in (base, base + 1)]
        atoms = [Goal(atom.within(base), span) for variable in self._variables for atom in variable.atoms]
        coins = [Goal(coin, span) for flip, hold, targets in self._switches for coin in (flip, hold, *targets)]
        posterior = Posterior(
            self._session, self._setting._replace(interventions=tuple(interventions)), [*outcomes, *atoms, *coins]
        )
        gates = {goal.term: posterior.worlds.gate(goal) for goal in (*atoms, *coins)}
        actual, switched = map(posterior.worlds.gate, outcomes)
        while True:
            diagram = Diagram(
                posterior.circuit,
                [switched, actual, *posterior.evidence, *gates.values()],
                self._max_nodes,
                self._orders[0],
            )
            try:
                return diagram.run(
                    lambda diagram: job(
                        _Search(diagram, posterior, self._variables, self._switches, gates, base, actual, switched)
                    )
                )
            except TooLarge:
                if len(self._orders) == 1:
                    raise
                self._orders.pop(0)
            finally:
                self.nodes += diagram.manager.num_inner_nodes()

    def _switched(self, variable: Variable, switches: _Switches, base: int, is_imposed: bool) -> Iterator[Intervention]:
        flip, hold, targets = switches
        for position, atom in enumerate(variable.atoms):
            actual = atom.within(base)
            flipped: Term = negation(actual) if variable.is_boolean else targets[position] if targets else actual
            goal = chain(OR, [chain(AND, [flip, flipped]), chain(AND, [negation(flip), actual])])
            yield Intervention(
                base + 1, atom, goal, self._outcome.span, TRUE if is_imposed else chain(OR, [flip, hold])
            )


class _Search:
    """The minimal sets of flips that undo the outcome, as a function of the context."""

    def __init__(
        self,
        diagram: Diagram,
        posterior: Posterior,
        variables: Sequence[Variable],
        switches: list[_Switches],
        gates: dict[Term, Gate],
        base: int,
        actual: Gate,
        switched: Gate,
    ) -> None:
        self._diagram, self._ring, self._variables, self._switches, self._base = (
            diagram,
            posterior.ring,
            variables,
            switches,
            base,
        )
        self._of = dict(zip(gates, diagram.functions(list(gates.values())), strict=True))
        self._choice = {
            term: diagram.circuit.nodes[abs(gates[term])][1][0]
            for each in switches
            for term in (each.flip, each.hold, *each.targets)
        }
        self.evidence = diagram.all(diagram.functions(posterior.evidence))
        self.outcome, self._undone = diagram.functions([actual, -switched])
        self._undone &= diagram.all(
            diagram.any(map(self._of.__getitem__, each.targets)) for each in switches if each.targets
        )
        self._flips = sorted((self._of[each.flip] for each in switches), key=lambda flip: flip.node_level() or 0)
        self._flip_bits = self._bits([each.flip for each in switches])
        undoes = self._undone.exists(self._bits([term for each in switches for term in (each.hold, *each.targets[:1])]))
        undoes &= self.outcome & self.evidence
        includes = undoes  # Whether some subset of the flips undoes the outcome.
        for flip in reversed(self._flips):
            check_time()
            includes |= flip & self._without(includes, flip)
        self._minimal = undoes
        for flip in reversed(self._flips):
            check_time()
            self._minimal &= ~(flip & self._without(includes, flip))
        self._counters = [[diagram.manager.false()] * (len(self._flips) + 1)]

    def weigh(self, functions: list[Function]) -> list[Any]:
        (zero,), choices = self._ring((Fraction(0),)), self._diagram.circuit.choices
        return [zero + weight for weight in self._diagram.weigh(functions, lambda choice: self._ring(choices[choice]))]

    def shares(self, number: int, atom: Struct) -> tuple[Any, Any]:
        """The weight of the contexts where an atom is part of a cause, and the same divided by the cause's size."""
        causes = self._minimal & self._of[self._switches[number].flip] & self._of[atom.within(self._base)]
        left, by_size = causes.exists(self._flip_bits), list[Function]()
        while left.satisfiable():
            check_time()
            by_size.append(
                left & causes.apply_exists(BooleanOperator.AND, self._at_most(len(by_size) + 1), self._flip_bits)
            )
            left &= ~by_size[-1]
        zero, *weights = self.weigh([left, *by_size])
        return sum(weights, zero), sum((weight / size for size, weight in enumerate(weights, 1)), zero)

    def example(self, total: Any) -> Example:
        """A smallest cause in the likeliest context, with as little held as will do."""
        diagram = self._diagram
        context, chance = self._likeliest()
        causes = self._minimal & context
        true = [
            key(atom)
            for variable in self._variables
            for atom in variable.atoms
            if (self._of[atom] & context).satisfiable()
        ]
        if not causes.satisfiable():
            return Example(plain(chance / total), true, {}, [])
        size = next(size for size in range(1, len(self._flips) + 1) if (causes & self._at_most(size)).satisfiable())
        witness = causes & self._at_most(size) & self._undone
        for literal in [~self._of[getattr(each, part)] for part in ("hold", "flip") for each in self._switches]:
            witness = witness & literal if (witness & literal).satisfiable() else witness
        flipped, held = {}, []
        for variable, each in zip(self._variables, self._switches, strict=True):
            actual = next(
                (key(value) for value in variable.values if self._holds(value, context)), f"no value of {variable.name}"
            )
            if (witness & self._of[each.flip]).satisfiable():
                options = zip(variable.atoms, (self._of[target] for target in each.targets), strict=False)
                value, chosen = next(
                    ((key(atom), is_chosen) for atom, is_chosen in options if (witness & is_chosen).satisfiable()),
                    ("", diagram.manager.true()),
                )
                flipped[actual], witness = (
                    value or next(key(other) for other in variable.values if key(other) != actual),
                    witness & chosen,
                )
            elif (witness & self._of[each.hold]).satisfiable():
                held.append(actual)
        return Example(plain(chance / total), true, flipped, held)

    def _holds(self, literal: Term, context: Function) -> bool:
        assert type(literal) is Struct
        return ((self._of[literal] if literal in self._of else ~self._of[literal.args[0]]) & context).satisfiable()

    def _likeliest(self) -> tuple[Function, Any]:
        """The likeliest setting of the choices, given evidence and outcome, and its weight."""
        diagram, choices = self._diagram, self._diagram.circuit.choices

        def ring(choice: int) -> list[Any]:
            weights = self._ring(choices[choice])
            return [_Likeliest(weight / max(weights), ((choice, value), None)) for value, weight in enumerate(weights)]

        (best,) = diagram.weigh([self.evidence & self.outcome], ring)
        values, chance = dict(best.settings() if isinstance(best, _Likeliest) else ()), 1
        for choice in diagram.bits.keys() - self._choice.values():
            chance *= self._ring(choices[choice])[
                values.setdefault(choice, choices[choice].index(max(choices[choice])))
            ]
        return diagram.all(
            diagram.leaf(*setting)
            for setting in sorted(values.items(), key=lambda setting: diagram.bits[setting[0]].start)
        ), chance

    def _at_most(self, count: int) -> Function:
        """Whether no more than `count` variables are flipped."""
        while len(self._counters) <= count + 1:
            row = [self._diagram.manager.true()]
            for flip, fewer in zip(reversed(self._flips), self._counters[-1], strict=False):
                row.append(flip.ite(fewer, row[-1]))
            self._counters.append(row)
        return self._counters[count + 1][-1]

    def _without(self, function: Function, flip: Function) -> Function:
        return function.apply_exists(BooleanOperator.AND, ~flip, self._diagram.manager.var(flip.node_var() or 0))

    def _bits(self, switches: list[Struct]) -> Function:
        diagram = self._diagram
        return diagram.all(
            diagram.manager.var(bit) for switch in switches for bit in diagram.bits[self._choice[switch]]
        )


class _Likeliest:
    """A ring in which a sum keeps its largest term, and a product remembers its factors. Each weight is relative to the
    largest of its choice, so that a choice that the diagram skips counts as 1."""

    def __init__(self, weight: Any, chain: tuple[tuple[int, int], Any]) -> None:
        self._weight, self._chain = weight, chain

    def __add__(self, other: Any) -> _Likeliest:
        return other if other and other._weight > self._weight else self

    def __mul__(self, rest: Any) -> Any:
        if isinstance(rest, _Likeliest):
            return _Likeliest(self._weight * rest._weight, (self._chain[0], rest._chain))
        return self if rest else 0

    __radd__ = __add__

    def settings(self) -> Iterator[tuple[int, int]]:
        chain = self._chain
        while chain:
            setting, chain = chain
            yield setting
