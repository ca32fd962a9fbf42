"""Which measure answers a model's questions."""

from __future__ import annotations

from plpcf.questions.exact import ExactSemantics
from plpcf.questions.measure import Semantics
from plpcf.questions.pipeline import Session


def semantics_of(session: Session) -> Semantics:
    if session.reasoner.is_partly_known:
        from plpcf.bounds.measure import BoundedSemantics

        return BoundedSemantics(session)
    return ExactSemantics(session.options)
