"""The layers of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

import plpcf

PACKAGE = Path(plpcf.__file__).parent
LAYERS = [
    *("base", "syntax", "transform", "circuit", "files", "workers", "engines", "grounding", "questions", "bounds"),
    *("draw", "analyses", "model", "cli", "__init__", "__main__"),
]
HOMES = {"problog": ("grounding/problog/", "engines/"), "oxidd": "engines/", "lark": ("syntax/", "files/networks/")}


def imported(node):
    """The modules that running this code imports, at once or late."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported(child)


@pytest.fixture(scope="module")
def imports():
    return [
        (path.relative_to(PACKAGE).as_posix(), name.split("."))
        for path in PACKAGE.rglob("*.py")
        for name in imported(ast.parse(path.read_text(encoding="utf-8")))
    ]


def test_imports_point_one_way(imports):
    inner = [(file, name[1]) for file, name in imports if name[0] == "plpcf" and name[1] != "__version__"]
    upward = [
        (file, layer)
        for file, layer in inner
        if LAYERS.index(layer) > LAYERS.index(file.split("/")[0].removesuffix(".py"))
    ]
    assert inner and upward == []


@pytest.mark.parametrize("library", HOMES)
def test_a_library_has_one_home(imports, library):
    users = {file for file, name in imports if name[0] == library}
    assert users and [file for file in users if not file.startswith(HOMES[library])] == []
