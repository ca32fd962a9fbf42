"""The limits that stop a grounding which never ends, in either grounder."""

from __future__ import annotations

from plpcf.base.errors import LimitError
from plpcf.base.options import Options
from plpcf.base.progress import check_time

# Work is counted in tries, each a look at one answer. A step keeps something: a call, a proof, a choice or a term.
STEP = 20
ITEM = 10  # For each item of a list that a builtin reads or makes.
_TRIES_PER_LOOK = 20_000  # How often the clock and the limit are looked at.


class Budget:
    """What one question may spend."""

    def __init__(self, options: Options, steps_per_growth: int) -> None:
        self._options = options
        # An endless grounding nests ever deeper or finds ever more answers, long before its steps run out.
        self.max_growth = int(options.max_ground // steps_per_growth)
        self.renew()

    def renew(self) -> None:
        self._reserve = int(self._options.max_ground * STEP)
        self._at_hand = 0  # What may be spent before the next look.

    def spend(self, tries: int) -> None:
        self._at_hand -= tries
        if self._at_hand < 0:
            check_time()
            left = self._reserve + self._at_hand
            if left < 0:
                raise self._too_many_steps()
            self._at_hand = min(left, _TRIES_PER_LOOK)
            self._reserve = left - self._at_hand

    def check_term(self, depth: int, size: int) -> None:
        if depth > self._options.max_depth:
            message = f"a term grew deeper than the limit of {self._options.max_depth}"
            raise LimitError.passed(message, "max_depth", cause="if this recursion does end,")
        if size > self._options.max_ground:
            raise self._too_many_steps()

    def too_deep(self) -> LimitError:
        return self._too_much_growth("nested calls")

    def too_many_answers(self) -> LimitError:
        return self._too_much_growth("answers to one recursive call")

    def _too_much_growth(self, what: str) -> LimitError:
        message = f"grounding passed the limit of {self.max_growth} {what}"
        return LimitError.passed(message, "max_ground", cause="if this recursion does end,")

    def _too_many_steps(self) -> LimitError:
        message = f"grounding passed the limit of {self._options.max_ground} steps"
        return LimitError.passed(message, "max_ground", cause="if the ground program is finite,")
