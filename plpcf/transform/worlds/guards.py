"""The two goals of a twin that Prolog lacks. Each is simple on ground arguments, and may refuse others.

`'$spared'(Overruled, Head)` ends a clause whose head has targets among its instances, and means `\\+Overruled`. That
predicate has a clause for each of those targets.

    p(X) :- q(X).    do(\\+p(1))        p'(X) :- q(X), '$spared'('$overruled1'(X), p(X)).
                                       '$overruled1'(1).

`'$bound'(Target, Text)` starts the clause of a target that must not answer unbound. See `unbound`.
"""

from __future__ import annotations

from plpcf.base.errors import Error
from plpcf.syntax.printer import key
from plpcf.syntax.terms import String, Struct, Term

SPARED, BOUND = "$spared", "$bound"
OVERRULED = "$overruled"


def undecided(answer: Term, target: Term) -> Error:
    """For a head of which only some instances are overruled."""
    message = f"this clause answers {key(answer)} unbound, which cannot be told from the target {key(target)}"
    return Error(message, None, "bind its variables in the clause, or before it is called")


def left_unbound(call: Term, written: Term) -> Error:
    """For a `$bound` goal with these arguments."""
    assert type(call) is Struct and type(written) is String
    message = f"the target {written.text} matches any term, so it leaves a variable unbound where that matters"
    hint = f"list the targets with a rule, as in do({call.name}(X)) :- person(X)., or bind the variable first"
    return Error(message, None, hint)
