"""The options of the command line, in the groups that commands share."""

from __future__ import annotations

from argparse import Action, ArgumentParser, Namespace, _ActionsContainer

from plpcf.base.options import ENGINES, Options

_DEFAULTS = Options()
_LIMITS = {
    "max_file_size": ("MB", "size of a file"),
    "max_depth": ("N", "nesting of a term"),
    "max_ground": ("N", "steps of grounding"),
    "max_memory": ("MB", "memory of an engine"),
    "max_responses": ("N", "response functions of a mechanism"),
}


class _Once(Action):
    """A part of the question. A second would silently replace the first, where the user meant both."""

    def __call__(self, parser: ArgumentParser, given: Namespace, value: object, flag: str | None = None) -> None:
        if getattr(given, self.dest) is not self.default:
            parser.error(f"{flag} can be given only once")
        setattr(given, self.dest, value)


def question(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-q", "--query", action="append", default=[], metavar="GOAL", help="ask this in place of the file's queries")
    interventions(parser)


def interventions(parser: ArgumentParser) -> None:
    text = "add an intervention, such as s2=false"
    parser.add_argument("-i", "--do", "--intervene", action="append", metavar="ATOM", help=text)


def evidence(parser: ArgumentParser) -> None:
    text = "add evidence; false is a=false, \\+a or a,False"
    parser.add_argument("-e", "--evidence", action="append", metavar="ATOM", help=text)


def model(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="give a named parameter another value")
    add("-k", "--engine", choices=ENGINES, default="auto", help="how to weigh the worlds (default: auto)")
    add("--allow-python", action="store_true", help="let the model load Python files, which runs them")


def sweep(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--sweep", action=_Once, metavar="NAME=VALUES", help="answer for each value of a parameter, as in rate=0:1:0.05"
    )
    add("--plot", metavar="FILE", help="draw the sweep")


def fractions(parser: ArgumentParser) -> None:
    parser.add_argument("--fractions", action="store_true", help="give exact rationals")


def data(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("data")
    add = group.add_argument
    add("--tolerance", type=float, default=0.0, metavar="T", help="let each frequency of a data table move by T")
    add("--fit", action="store_true", help="take the nearest model, even if the data reject its shape")
    confidence(group)


def confidence(parser: _ActionsContainer) -> None:
    text = "add a bootstrap interval to figures that rest on data"
    parser.add_argument("--confidence", type=float, metavar="LEVEL", help=text)


def witnesses(parser: ArgumentParser) -> None:
    parser.add_argument("--witness", metavar="DIR", help="write a precise model for each end of each sharp interval")


def seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=_DEFAULTS.seed, metavar="N", help="for whatever is drawn at random")


def estimates(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("estimates and workers").add_argument
    add("--estimate", action="store_true", help="sample, where an exact answer would take longer")
    text = "half-width of an estimate's 95%% interval (default: %(default)s)"
    add("--precision", type=float, default=_DEFAULTS.precision, metavar="E", help=text)
    add("-j", "--jobs", type=int, default=1, metavar="N", help="use N processes")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    seed(parser)


def harm(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--lambda",
        action=_Once,
        dest="aversion",
        default="1",
        metavar="L",
        help="the weight of harm in a value (default: 1)",
    )
    add("--measure", choices=("expected", "summed"), default="expected", help="how to total harm (default: expected)")
    add("--default", action=_Once, metavar="NAME", help="the option that harm is measured against")
    add(
        "--outcome",
        action=_Once,
        metavar="PATTERN",
        help="condition on which of these atoms hold, in place of on the utility",
    )
    add("--plot", metavar="FILE", help="draw value against lambda")


def blame(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--outcome", action=_Once, metavar="GOAL", help="what is to be explained (required)")
    add("--variable", action="append", default=[], metavar="PATTERN", help="name some of the causal model's variables")
    add("-c", "--cause", action="append", default=[], metavar="ATOM", help="show only these rows")


def search(parser: ArgumentParser) -> None:
    objective = parser.add_mutually_exclusive_group().add_argument
    objective(
        "--maximize",
        "--maximise",
        action=_Once,
        metavar="X",
        help="a goal or an expression (default: the total of utility/2)",
    )
    objective("--minimize", "--minimise", action=_Once, metavar="X", help="the same, to be made small")
    add = parser.add_argument
    add("--lever", dest="levers", action="append", default=[], metavar="PATTERN", help="add levers of cost 1")
    add("--budget", action=_Once, metavar="B", help="find the best set of levers within this cost")
    add("--reach", action=_Once, metavar="V", help="find the cheapest set that reaches this value")


def explain(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="show every choice, and the whole proof")


def graph(parser: ArgumentParser) -> None:
    text = "what a node is (default: atom, unless there are many)"
    parser.add_argument("--by", choices=("auto", "atom", "predicate"), default="auto", help=text)


def network(parser: ArgumentParser) -> None:
    kinds = ("independent", "monotone", "gumbel", "unknown")
    parser.add_argument("--noise", choices=kinds, default="independent", help="what is assumed beyond the tables")


def output(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON")
    add("-o", "--output", metavar="FILE", help="write here in place of standard output")
    add("-v", "--verbose", action="store_true", help="show each stage's time and size")


def limits(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("limits").add_argument
    add("-t", "--timeout", type=float, metavar="SECONDS", help="time limit; in a batch, for each question")
    for name, (unit, what) in _LIMITS.items():
        flag = f"--{name.replace('_', '-')}"
        add(flag, type=int, default=getattr(_DEFAULTS, name), metavar=unit, help=f"{what} (default: %(default)s)")
