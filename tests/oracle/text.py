"""The oracle's programs as a user would write them."""

from tests.oracle.program import FALSE, TRUE, And, Atom, Count, Differ, Do, Not, Or, Value, variables


def term_text(term):
    return "_" if str(term).startswith("_") else str(term)


def number_text(number):
    return f"{float(number):g}"


def goal_text(goal):
    match goal:
        case Atom(name, args, world):
            return name + "'" * world + (f"({','.join(map(term_text, args))})" if args else "")
        case Not(Atom() as atom):
            return rf"\+{goal_text(atom)}"
        case Not(inner):
            return rf"\+ ({goal_text(inner)})"
        case And(parts):
            return ", ".join(map(operand_text, parts)) or "true"
        case Or(parts):
            return " ; ".join(map(operand_text, parts)) or "false"
        case Differ(left, right):
            return rf"{left} \= {right}"
        case Count(atom, size):
            return f"findall({variables(atom)[0]}, {goal_text(atom)}, List), length(List, {size})"
        case Value(atom):
            return f"{goal_text(atom._replace(args=atom.args[:-1]))} = {term_text(atom.args[-1])}"


def operand_text(goal):
    compound = isinstance(goal, And | Or) and len(goal.goals) > 1
    return f"({goal_text(goal)})" if compound else goal_text(goal)


def key(goal):
    """The goal's name in a result."""
    return goal_text(goal).replace(" ", "")


def clause_text(clause):
    labels = [f"{number_text(p)}::" for p in clause.probabilities] or [""]
    heads = "; ".join(label + goal_text(head) for label, head in zip(labels, clause.heads, strict=True))
    return f"{heads}." if clause.body == TRUE else f"{heads} :- {goal_text(clause.body)}."


def short_form(intervention):
    """What `do/1` takes for the intervention, or None where `do/2` is to be used."""
    match intervention:
        case Value():
            return goal_text(intervention)
        case Do(target, goal) if goal in (TRUE, FALSE) and not variables(target):
            return goal_text(target if goal == TRUE else Not(target))


def do_text(intervention):
    arguments = short_form(intervention) or f"{goal_text(intervention.target)}, {operand_text(intervention.goal)}"
    return f"do({arguments})"


def option_text(name, interventions):
    actions = [short_form(intervention) or do_text(intervention) for intervention in interventions]
    return f"option({name}, {actions[0]})." if len(actions) == 1 else f"option({name}, [{', '.join(actions)}])."


def program_text(program):
    return "\n".join(
        [
            *map(clause_text, program.clauses),
            *(f"{do_text(intervention)}." for intervention in program.interventions),
            *(f"evidence({operand_text(goal)})." for goal in program.evidence),
            *(f"query({operand_text(goal)})." for goal in program.queries),
        ]
    )


def decision_text(decision):
    return "\n".join(
        [
            program_text(decision.program),
            *(f"utility({goal_text(literal)}, {number_text(u)})." for literal, u in decision.utilities.items()),
            *(option_text(name, interventions) for name, interventions in decision.options.items()),
            *([f"default_option({decision.default})."] if decision.default else []),
        ]
    )
