"""Pictures of the twin network. They show the twin that answers the question, and build none of their own."""

from __future__ import annotations

from collections.abc import Sequence

from plpcf.analyses.graph import dependencies
from plpcf.analyses.graph.building import drawing
from plpcf.analyses.graph.result import Graph
from plpcf.base.errors import Error, LimitError, OutOfTime
from plpcf.base.graphs import components
from plpcf.base.progress import stage
from plpcf.draw.drawing import Drawing
from plpcf.grounding.reasoner import Reasoner
from plpcf.questions.pipeline import Session
from plpcf.questions.quantities import goals_of, resolved
from plpcf.questions.resolver import Setting
from plpcf.questions.sorting import Question, copies, twin_questions
from plpcf.syntax.printer import show
from plpcf.syntax.terms import Goal, Signature, conjunction, is_ground
from plpcf.transform.parameters.soft import SET, with_parameter_atoms
from plpcf.transform.program import Program, atom_of

_READABLE_NODES = 60
_READABLE_STEPS = 200_000  # A search that takes more of these finds far too many atoms to read.


def graph(session: Session, asked: Sequence[Goal], setting: Setting, by: str) -> Graph:
    question, caption = _first_question(session, asked, setting)
    queries = [copy for goal in question.goals for copy in copies(session, question, goal)]
    queries += goals_of(resolved(question.quantities.values(), session.resolver))
    session.resolver.check_spelling(question.setting, queries)
    shown = queries or [copy for goal in _everything(session.program) for copy in copies(session, question, goal)]
    if any(each.target.name == SET for each in question.setting.interventions):
        program, changed = with_parameter_atoms(session.program, question.setting.interventions)
        session = session.with_program(program)
        question = question._replace(setting=question.setting._replace(interventions=tuple(changed)))
    evidence, interventions = question.setting
    targets = [Goal(each.target.within(each.world), each.span) for each in interventions if is_ground(each.target)]
    goals = [*shown, *evidence, *targets]

    def drawn(found: dependencies.Dependencies) -> Drawing:
        return drawing(found, session.program, question.setting, queries)

    with stage("graph"):
        # This comes first whatever is drawn, since it finds the faults of the question, each at its own goal.
        lifted = drawn(dependencies.of_predicates(session.reasoner, interventions, goals))
        if by == "predicate":
            return Graph(lifted, by, caption)
        if by == "atom":
            return Graph(drawn(dependencies.of_atoms(session.reasoner, interventions, goals)), by, caption)
        options = session.options._replace(max_ground=min(session.options.max_ground, _READABLE_STEPS))
        try:
            ground = drawn(dependencies.of_atoms(Reasoner(session.program, options), interventions, goals))
            if len(ground.nodes) <= max(_READABLE_NODES, len(lifted.nodes)):
                return Graph(ground, "atom", caption)
        except Error as error:
            # With no query the goals are our own guess, so it is not the model's fault if they cannot be grounded.
            if isinstance(error, OutOfTime) or (queries and not isinstance(error, LimitError)):
                raise
        return Graph(lifted, "predicate", [*caption, "A node is a predicate; --by atom draws atoms."])


def _first_question(session: Session, asked: Sequence[Goal], setting: Setting) -> tuple[Question, list[str]]:
    """Each formula has a twin of its own, so one is drawn, and a caption says which."""
    found = twin_questions(session, asked, setting)
    question, caption = found[0], []
    if question.conditions is not None:
        sides = [[question.goals[0].term], question.conditions]
        caption.append(f"P({' | '.join(show(conjunction(side)) for side in sides if side)})")
    if len(found) > 1:
        caption.append(f"The first of {len(found)} questions; -q picks another.")
    return question, caption


def _everything(program: Program) -> list[Goal]:
    """Goals that reach the whole model. A head with variables is left to its callers, which know how to bind them."""
    goals, called = [], set[Signature]()
    callees_first = list(components(program.definitions, lambda name: sorted(program.callees.get(name, ()))))
    for component in reversed(callees_first):
        is_called = not called.isdisjoint(component)
        for signature in component:
            called |= program.callees.get(signature, set())
            for heads, _, _, span in program.definitions.get(signature, ()):
                atoms = [atom for atom in map(atom_of, heads) if atom.signature == signature]
                goals += [Goal(atom, span) for atom in atoms if is_ground(atom) or not is_called]
    return goals
