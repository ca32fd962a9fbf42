"""The shape that docs/architecture.md describes."""

import ast
import graphlib
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import plpcf

PACKAGE = Path(plpcf.__file__).parent
LAYERS = [
    *("base", "syntax", "transform", "circuit", "files", "workers", "engines", "grounding", "measures"),
    *("questions", "fitting", "bounds", "draw", "analyses", "model", "cli", "__init__", "__main__"),
]
HOMES = {"oxidd": "engines.", "lark": ("syntax.", "files.networks.")}
# What ProbLog's tutorial and reference show to its users.
PUBLIC_PROBLOG = ("get_evaluatable", "program", "logic", "formula", "evaluator", "errors", "sdd_formula")
OF_NAMED_TUPLES = {"_replace", "_asdict", "_fields", "_field_defaults", "_make"}


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


TREES = {name_of(path): ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")}


def imported(module):
    """Every name that a module imports: at once, late, or only for the type checker."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports(module):
    names = [name.removeprefix("plpcf.") for name in imported(module) if name.startswith("plpcf.")]
    return {name if name in TREES else name.rpartition(".")[0] for name in names if name != "__version__"}


def layer(module):
    return module.split(".")[0]


def test_imports_point_one_way():
    edges = [(module, other) for module in TREES for other in own_imports(module)]
    upward = [(module, other) for module, other in edges if LAYERS.index(layer(other)) > LAYERS.index(layer(module))]
    assert edges and upward == []


def test_no_import_runs_in_a_circle():
    order = graphlib.TopologicalSorter({module: own_imports(module) for module in TREES}).static_order()
    assert set(order) == set(TREES)


def test_no_package_reads_the_private_names_of_another():
    owners, uses = defaultdict(set), set()
    for module, tree in TREES.items():
        uses.update((module, name.rpartition(".")[2]) for name in imported(module) if name.startswith("plpcf."))
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                owners[node.name].add(layer(module))
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                owners[node.id].add(layer(module))
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
                if isinstance(node.ctx, ast.Store):
                    owners[node.attr].add(layer(module))
            elif isinstance(node, ast.Attribute):
                uses.add((module, node.attr))
    private = {(module, name) for module, name in uses if name.startswith("_") and not name.startswith("__")}
    strangers = [
        (module, name)
        for module, name in private
        if layer(module) not in owners[name]
        and name not in OF_NAMED_TUPLES | {"_exit"}
        and not module.startswith("grounding.problog")
    ]
    assert private and strangers == []


def test_a_class_name_has_one_meaning():
    classes = [node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef)]
    counts = Counter(name for name in classes if not name.startswith("_"))
    assert counts and [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("library", HOMES)
def test_a_library_has_one_home(library):
    users = {module for module in TREES for name in imported(module) if name.split(".")[0] == library}
    assert users and [module for module in users if not f"{module}.".startswith(HOMES[library])] == []


def test_problogs_internals_are_used_in_one_folder():
    uses = {(module, name) for module in TREES for name in imported(module) if name.startswith("problog.")}
    internal = {module for module, name in uses if name.split(".")[1] not in PUBLIC_PROBLOG}
    assert internal and [module for module in internal if not module.startswith("grounding.problog")] == []
