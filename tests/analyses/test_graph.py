"""The twin network's nodes and arcs, and its picture."""

import re
import sys
from random import Random
from xml.etree import ElementTree

import pytest

import plpcf
from tests.oracle import questions
from tests.oracle.strategies import SHAPES
from tests.oracle.text import program_text

WARDS = """
door(a, b). door(b, c).
passage(X, Y) :- door(X, Y); door(Y, X).
0.3::ill(a).
0.4::ill(Y) :- passage(X, Y), ill(X).
"""


def nodes(graph):
    return {record["node"]: record for record in graph.to_records()}


def arcs(graph):
    """For each node, its parents: a negated one after a minus, and a cut one after a slash."""
    marks = {"positive": "", "negative": "-", "cut": "/"}
    return {
        name: {mark + parent for sign, mark in marks.items() for parent in record[sign]}
        for name, record in nodes(graph).items()
    }


def sets(text):
    """`a: b c; d` says that a has the parents b and c, and that d has none."""
    return {
        name.strip(): set(parents.split()) for name, _, parents in (part.partition(":") for part in text.split(";"))
    }


def column(graph, name):
    return {node: record[name] for node, record in nodes(graph).items() if record[name] not in (None, False)}


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(params=[True, False], ids=["listed", "searched"])
def parse(request):
    return lambda text: plpcf.parse(text, shortcuts=request.param)


def test_the_firing_squad(root, parse):
    model = parse((root / "programs/firing_squad.pl").read_text())
    graph = model.graph()
    assert arcs(graph) == sets(
        """order; s1_o; s1_n; s2_o; s2_n; s1: order -order s1_o s1_n; s2: order -order s2_o s2_n; dead: s1 s2;
        s2': /order /s2_o /s2_n; dead': s1 s2'"""
    )
    worlds = {name: record["world"] for name, record in nodes(graph).items() if record["world"] is not None}
    assert worlds == {"s2": 0, "dead": 0, "s2'": 1, "dead'": 1}
    marks = [column(graph, name) for name in ("do", "evidence", "query")]
    assert marks == [{"s2'": "false"}, {"s2": "true"}, {"dead'": True}]
    assert "The first of 3 questions" in graph.dot
    assert column(model.graph("P(dead' | \\+s1, \\+order')"), "do") == {"order'": "false"}


@pytest.mark.parametrize("seed", range(30))
def test_random_equations_give_the_textbooks_twin(parse, seed):
    random, names = Random(seed), [f"v{number}" for number in range(6)]
    bodies = {
        name: [random.choice(["", "-"]) + parent for parent in random.sample(names[:at], min(at, random.randint(0, 2)))]
        + [f"u{at}"]
        for at, name in enumerate(names)
    }
    targets = random.sample(names, 2)
    changed = set(targets)
    for name in names:
        changed |= {name} if any(literal.lstrip("-") in changed for literal in bodies[name]) else set()
    expected = {f"u{at}": set() for at in range(6)} | {name: set(body) for name, body in bodies.items()}
    for name in changed:
        body = {literal + "'" * (literal.lstrip("-") in changed) for literal in bodies[name]}
        expected[f"{name}'"] = {"/" + literal.lstrip("-") for literal in body} if name in targets else body
    text = "".join(f"0.5::{body[-1]}. {name} :- {', '.join(body)}.\n" for name, body in bodies.items())
    model = parse(re.sub(r"-(?=v)", r"\\+", text))
    for by in ("atom", "predicate"):
        assert arcs(model.graph(do={targets[0]: True, targets[1]: False}, by=by)) == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_whatever_an_intervention_changes_has_a_node_of_its_own(shape):
    compared = 0
    for random in map(Random, range(8)):
        text = program_text(questions.what_if(random, SHAPES[shape](random)))
        model = plpcf.parse("\n".join(line for line in text.split("\n") if not line.startswith("evidence")))
        for by in ("predicate", "atom"):
            graph = model.graph(by=by)
            assert texts(graph._repr_svg_())
        drawn = {name for record in graph.to_records() for name in (record["node"], record["node"].split("(")[0])}
        for name in model.query():
            if found := re.fullmatch(r"(\w+)('+)(\([\w,]*\))?", name):
                actual = found[1] + (found[3] or "")
                (differs,) = model.query(f"{name}, \\+{actual}; {actual}, \\+{name}").values()
                assert not differs or name in drawn or found[1] + found[2] in drawn
                compared += differs > 0
    assert compared


@pytest.mark.parametrize(
    "text, expected",
    [
        (  # A disjunction is one noise, and setting one head leaves the other alone.
            "0.5::c. 0.3::x; 0.6::y :- c. do(\\+x). query(y').",
            {"c": set(), "U(x, y)": set(), "x": {"c", "U(x, y)"}, "y": {"c", "U(x, y)"}, "x'": {"/c", "/U(x, y)"}},
        ),
        (  # A declared variable is one node, with one noise for all its rows.
            ":- values(w, [s, r]). :- values(g, [y, n]). 0.3::w(s); 0.7::w(r). do(w = s). query(g'(y)). "
            "0.1::g(y); 0.9::g(n) :- w(s). 0.8::g(y); 0.2::g(n) :- \\+w(s).",
            sets("w; U(g); g: w U(g); w'; g': w' U(g)"),
        ),
        (  # A policy keeps an arc that a plain intervention would cut.
            "0.3::sick. 0.5::rich. treat :- sick, rich. do(treat', \\+sick'). query(treat').",
            sets("sick; rich; treat: sick rich; treat': -sick /rich"),
        ),
        (
            "0.3::s. 0.5::t. n(N) :- findall(1, t, N). do(t', \\+s). query(n'([])).",
            sets("s; t; n([]): t; t': -s; n'([]): t'"),
        ),
        (  # A nested counterfactual.
            "0.5::x. m :- x. y :- m, \\+x. do(\\+x'). do(x''). do(m'', m'). query(y'').",
            sets("x; m: x; y: m -x; x'; m': x'; x''; m'': m' /x''; y'': m'' -x''"),
        ),
        (
            "0.5::x. y :- x. do(x'). do(\\+x''). helped :- y', \\+y''. query(helped).",
            sets("x; y: x; x'; y': x'; x''; y'': x''; helped: y' -y''"),
        ),
        ("0.5::b. 0.5::c. a :- c. \\+a :- b. query(a).", sets("b; c; a: c -b")),
        ("0.5::b. a :- \\+(\\+b). query(a).", sets("b; a: b")),
        ("a. b :- \\+a. do(\\+a). query(b').", sets("a; b: -a; a'; b': -a'")),
        (  # A pattern cuts each of its instances, and a more specific target wins.
            "0.5::s(1). 0.5::s(2). hit :- s(_). do(\\+s(_)). do(s'(2), s(1)). query(hit').",
            sets("s(1); s(2); hit: s(1) s(2); s'(1); s'(2): s(1); hit': s'(1) s'(2)"),
        ),
        (  # Only the copies that a target reaches are drawn, and no data.
            "n(1). n(2). 0.5::f(X) :- n(X). g(X) :- n(X), \\+f(X). do(f(1)). query(g'(_)).",
            sets("f(1); f(2); g(1): -f(1); g(2): -f(2); f'(1); g'(1): -f'(1)"),
        ),
        ("0.5::u. a :- u; b. b :- a. do(\\+a). query(b').", sets("u; a: u b; b: a; a': /u /b'; b': a'")),
        ("t(a). t(b). hit :- t(_). query(hit).", sets("t(a); t(b); hit: t(a) t(b)")),
        (  # Confounded mechanisms share their noise.
            "[0.2,0.8]::z. :- mechanism(x, [z]). :- mechanism(y, [x]). :- confounded([x, y]). query(y).",
            {"z": set(), "U(x, y)": set(), "x": {"z", "U(x, y)"}, "y": {"x", "U(x, y)"}},
        ),
    ],
)
def test_arcs(parse, text, expected):
    assert arcs(parse(text).graph()) == expected


def test_a_relational_model_by_atom_and_by_predicate(parse):
    model = parse(WARDS + "evidence(ill(c)). do(\\+door(b, c)). query(ill'(b)).")
    ground = arcs(model.graph())
    assert ground["ill'(b)"] == {"U(ill(b))", "ill'(a)", "ill'(c)", "passage'(c,b)"}
    assert ground["passage'(c,b)"] == {"door'(b,c)"} and "door(a,b)" not in ground
    lifted = model.graph(by="predicate")
    assert arcs(lifted) == sets(
        """U(ill/1); door/2; passage/2: door/2; ill/1: U(ill/1) passage/2 ill/1;
        door'/2; passage'/2: door'/2; ill'/1: U(ill/1) passage'/2 ill'/1"""
    )
    assert (column(lifted, "do"), column(lifted, "evidence")) == ({"door'/2": "\\+door(b,c)"}, {"ill/1": "ill(c)"})


def test_marks_give_values():
    model = plpcf.parse(":- values(w, [s, r, t]). 0.3::w(s); 0.3::w(r); 0.4::w(t). 0.5::a. 0.5::b. g :- w(r), a, b.")
    graph = model.graph("prob(g') - prob(g)", evidence=["\\+w(t)", "(a; b)", "\\+g"], do={"w": "r"})
    assert column(graph, "do") == {"w'": "r"}
    assert column(graph, "evidence") == {"w": "\\+t", "a": "a;b", "b": "a;b", "g": "false"}
    assert column(graph, "query") == {"g": True, "g'": True}


def test_with_no_query_the_whole_model_is_drawn():
    assert {"ill(a)", "ill(b)", "ill(c)"} <= nodes(plpcf.parse(WARDS).graph()).keys()
    assert arcs(plpcf.parse("0.5::coin(_).").graph()) == sets("coin/1")
    assert plpcf.parse("").graph().to_records() == []


def test_a_large_or_endless_grounding_is_drawn_by_predicate():
    model = plpcf.parse("0.5::at(0). 0.9::at(T) :- T > 0, S is T - 1, at(S). n(0). n(s(X)) :- n(X). e :- n(_).")
    assert [model.graph(goal).by for goal in ("at(10)", "at(100)", "e")] == ["atom", "predicate", "predicate"]
    assert len(nodes(model.graph("at(100)", by="atom"))) == 201


@pytest.mark.parametrize("by", ["auto", "atom", "predicate"])
@pytest.mark.parametrize("goal, message", [("b", "unknown predicate b/0"), ("a'", "no intervention names")])
def test_a_fault_in_the_question_is_located(by, goal, message):
    with pytest.raises(plpcf.Error, match=message) as caught:
        plpcf.parse(f"0.5::a.\nquery(a).\nquery({goal}).").graph(by=by)
    assert caught.value.span.line == 3


@pytest.mark.parametrize("name", ['"]; x -> y [a="', "<b>&amp;&x;</b>", "\\\\N\\\\", "two\\nlines", "größe %s", "\x01"])
def test_names_stay_text(name):
    graph = plpcf.parse(f"0.5::'{name}'. query(P('{name}')).").graph()
    shown = f"'{name}'".replace("\x01", "\\x01")
    assert {shown, f"P({shown})"} <= set(texts(graph._repr_svg_()))


@pytest.mark.parametrize(
    "name, start",
    [("g.dot", b"digraph"), ("g.gv", b"digraph"), ("g.svg", b"<?xml"), ("g.PNG", b"\x89PNG"), ("g.pdf", b"%PDF")],
)
def test_the_suffix_names_the_format(tmp_path, name, start):
    plpcf.parse(WARDS).graph().save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_picture_that_cannot_be_made_leaves_the_old_file(tmp_path, monkeypatch):
    small, large = (plpcf.parse(f"0.5::f(_). a :- between(1, {n}, X), f(X).").graph("a", by="atom") for n in (2, 1600))
    (path := tmp_path / "g.svg").write_text("old")
    with pytest.raises(plpcf.LimitError, match="1,601 nodes"):
        large.save(path)
    with pytest.raises(plpcf.Error, match=r"cannot be saved as \.jpg"):
        small.save(tmp_path / "g.jpg")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(plpcf.Error, match=r'pip install "\.\[graph\]"'):
        small.save(path)
    assert small._repr_svg_() is None and repr(small).startswith("digraph")
    small.save(tmp_path / "g.dot")
    assert path.read_text() == "old" and sorted(each.name for each in tmp_path.iterdir()) == ["g.dot", "g.svg"]


def test_the_command_makes_the_picture_in_the_docs(cli, root, tmp_path):
    words = "graph", root / "programs/firing_squad.pl", "-q", "P(dead' | s2, \\+s2')"
    assert cli(*words).stdout.startswith("digraph twin {")
    cli(*words, "-o", "squad.svg")
    made, kept = (path.read_bytes() for path in (tmp_path / "squad.svg", root / "docs/images/firing_squad.svg"))
    assert sorted(texts(made)) == sorted(texts(kept))


def test_a_graph_gives_json():
    graph = plpcf.parse("0.5::a. b :- a.").graph("b")
    assert graph.to_dict() == {"dot": graph.dot, "by": "atom", "nodes": graph.to_records()}
