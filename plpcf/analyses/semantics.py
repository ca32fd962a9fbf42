"""Opening a model, and choosing the measure that answers its questions."""

from __future__ import annotations

from plpcf.base.calls import guarded
from plpcf.base.errors import Source
from plpcf.base.machine import usable_megabytes
from plpcf.base.options import Options
from plpcf.base.progress import stage
from plpcf.measures.exact import ExactSemantics
from plpcf.measures.measure import Semantics
from plpcf.questions.pipeline import Session
from plpcf.questions.reading import read_program


def open_session(sources: list[Source], options: Options) -> Session:
    options = options._replace(max_memory=int(min(options.max_memory, usable_megabytes())))
    with guarded(options, sources[0].whole()):
        reading = read_program(sources, options)
        with stage("prepare"):
            session = Session(sources, reading, options, semantics_of)
        if _is_to_be_fitted(session):
            from plpcf.analyses.learn.measure import fitted_session

            return fitted_session(session, semantics_of)
        return session


def _is_to_be_fitted(session: Session) -> bool:
    if not session.program.declarations["parameter"]:
        return False
    from plpcf.transform.parameters import has_learnt

    return has_learnt(session.program)


def semantics_of(session: Session) -> Semantics:
    if session.reasoner.is_partly_known:
        from plpcf.bounds.measure import BoundedSemantics

        return BoundedSemantics(session)
    if session.options.estimate or session.options.engine == "sample":
        from plpcf.measures.sampled import SampledSemantics

        return SampledSemantics(session.options)
    return ExactSemantics(session.options)
