"""Modules, flattened into one program by renaming the predicates that the main files cannot see."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from plpcf.base.errors import Error, Span
from plpcf.syntax.goals import map_atoms
from plpcf.syntax.printer import key, show_signature
from plpcf.syntax.terms import NOT, Clause, Signature, Struct, Term, list_items, matches

_GLOBAL = frozenset(("query", "evidence", "do"))


class Module:
    def __init__(self, name: str | None, exports: list[Signature], clauses: list[Clause]) -> None:
        self.name = name
        self.exports = exports
        self.clauses = clauses
        self.imports: list[tuple[Module, Clause | None]] = []  # Each with the directive that loads it.

    def defined(self) -> set[Signature]:
        heads = (head for clause in self.clauses for head in clause.heads)
        return {head.signature for head in heads if head.name not in _GLOBAL and head.name != NOT}

    def imported(self) -> Iterator[tuple[str, Module, Signature]]:
        """Each predicate of another module that this one can call, after the name that it has here."""
        for module, directive in self.imports:
            if module is not self:
                yield from ((name, module, signature) for signature, name in _selection(module, directive).items())


def module_of(clauses: list[Clause]) -> Module | None:
    """The module that a file's first clause declares, if it does."""
    if not clauses or clauses[0].heads or not matches(declaration := clauses[0].body[0], "module", 2):
        return None
    name, exports = declaration.args
    return Module(key(name), [signature_of(item, clauses[0].span) for item in list_items(exports) or ()], [])


def signature_of(term: Term, span: Span) -> Signature:
    if matches(term, "/", 2) and type(term.args[0]) is Struct and type(term.args[1]) is int:
        return term.args[0].name, term.args[1]
    raise Error(f"{key(term)} does not name a predicate", span, "write its name and arity, as in edge/2")


def link(main: Module, modules: Iterable[Module]) -> list[Clause]:
    others = [module for module in dict.fromkeys(modules) if module is not main]
    if not others:
        return main.clauses
    names = {(module, found): f"{module.name}.{found[0]}" for module in others for found in module.defined()}
    taken = main.defined()
    for name, module, signature in main.imported():
        if (name, signature[1]) not in taken:
            taken.add((name, signature[1]))
            names[module, signature] = name
    return main.clauses + [clause for module in others for clause in _renamed(module, names)]


def _renamed(module: Module, names: dict[tuple[Module, Signature], str]) -> Iterator[Clause]:
    view = {(name, found[1]): names.get((owner, found), name) for name, owner, found in module.imported()}
    view |= {signature: names[module, signature] for signature in module.defined()}

    def rename(term: Term) -> Term:
        return map_atoms(term, lambda atom: atom._replace(name=view.get(atom.signature, atom.name)), view)

    for clause in module.clauses:
        heads = [
            head._replace(args=tuple(map(rename, head.args))) if head.name in _GLOBAL else rename(head)
            for head in clause.heads
        ]
        yield clause._replace(
            heads=tuple(head for head in heads if type(head) is Struct), body=tuple(map(rename, clause.body))
        )


def _selection(module: Module, directive: Clause | None) -> dict[Signature, str]:
    """What `use_module(File, Selection)` imports, and under which names."""
    everything = {signature: signature[0] for signature in module.exports}
    if directive is None or not matches(goal := directive.body[0], "use_module", 2):
        return everything
    span, selection = directive.span, goal.args[1]
    if matches(selection, "except", 1):
        excluded = {signature_of(item, span) for item in list_items(selection.args[0]) or ()}
        return {signature: name for signature, name in everything.items() if signature not in excluded}
    selected = {}
    for item in list_items(selection) or ():
        signature = signature_of(item.args[0] if matches(item, "as", 2) else item, span)
        if signature not in everything:
            raise Error(f"the module {module.name} does not export {show_signature(signature)}", span)
        selected[signature] = key(item.args[1]) if matches(item, "as", 2) else signature[0]
    return selected
