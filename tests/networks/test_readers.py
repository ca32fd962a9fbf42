"""The three formats, and what is wrong in a file."""

import re
from random import Random

import pytest

import plpcf
from tests.networks import nets

EXPECTED = """
:- values(a, [x, y]).
0.25::a(x); 0.75::a(y).

:- values(b, [p, q, r]).
b(q).

:- values(c, [t, f]).
0.1::c(t); 0.9::c(f) :- a(x), b(p).
0.2::c(t); 0.8::c(f) :- a(x), b(q).
0.3::c(t); 0.7::c(f) :- a(x), b(r).
0.4::c(t); 0.6::c(f) :- a(y), b(p).
0.45::c(t); 0.55::c(f) :- a(y), b(q).
c(t) :- a(y), b(r).
"""
BIF = """// A comment.
network "Two words" { property "a; b } c"; property url = http://x.y/(z) it's ; }
variable a { type discrete[2] { "x" "y" }; property position = (1, 2) ; }
variable b { /* three
  states */ type discrete [ 3 ] { p, q, r }; }
variable c { type discrete [ 2 ] { t, f }; }
probability ( a ) { table .25, 7.5E-1; }
probability ( b ) { table 0, 1., 0.0; };
probability ( c | a, b ) { table 0.1 0.2 0.3 0.4 0.45 1 0.9 0.8 0.7 0.6 0.55 0; }
"""
NET = """% A comment.
net { node_size = (80 40); HR_Desc = "50% \\"sure\\"; }" "more"; }
discrete node a { label = ""; position = (1 -2); states = ("x" "y"); }
node b { states = ("p" "q" "r"); }
node c { states = ("t" "f"); }
potential (a) { data = (0.25 0.75); experience = 10; }
potential (b |) { model_nodes = (); model_data = (if (1 >= 2, "p", "q")); data = (0 1 0); }
potential (c | a b) {
  data = (((0.1 0.9)  % a=x b=p
           (0.2 0.8) (0.3 0.7)) ((0.4 0.6) (0.45 0.55) (1 0)));
}
"""
XML = """<?xml version="1.0" encoding="US-ASCII"?>
<!DOCTYPE BIF [ <!ELEMENT BIF (NETWORK)*> <!ATTLIST VARIABLE TYPE (nature|decision|utility) "nature"> ]>
<BIF VERSION="0.3"><NETWORK><NAME>Größe &amp; more</NAME>
<VARIABLE><NAME> a </NAME><OUTCOME>&#120;</OUTCOME><OUTCOME><![CDATA[y]]></OUTCOME></VARIABLE>
<variable><name>b</name><outcome>p</outcome><outcome>q</outcome><outcome>r</outcome></variable>
<VARIABLE TYPE="nature"><NAME>c</NAME><OUTCOME>t</OUTCOME><OUTCOME>f</OUTCOME><PROPERTY>x</PROPERTY></VARIABLE>
<DEFINITION><FOR>a</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>b</FOR><TABLE>0 1 0</TABLE></DEFINITION>
<DEFINITION><FOR>c</FOR><GIVEN>a</GIVEN><GIVEN>b</GIVEN>
<TABLE>0.1 0.9 <!-- x, p --> 0.2 0.8 0.3 0.7 0.4 0.6 0.45 0.55 1 0</TABLE></DEFINITION>
</NETWORK></BIF>
"""
ROWS = BIF[: BIF.index("table 0.1")] + (
    "\n(y, q) 0.45, 0.55; (x, p) 0.1, 0.9; (x, q) 0.2, 0.8;\ndefault 1, 0; (x, r) 0.3, 0.7; (y, p) 0.4, 0.6; }"
)
FILES = {"bif": BIF, "rows": ROWS, "no bar": BIF.replace("c | a, b", '"c" "a" "b"'), "net": NET, "xml": XML}


@pytest.mark.parametrize("name", FILES)
def test_each_format_has_its_order_of_numbers(imported, name):
    assert imported(FILES[name]).endswith(EXPECTED)
    assert imported("\ufeff" + FILES[name].replace("\n", "\r\n")).endswith(EXPECTED)


@pytest.mark.parametrize("seed", range(10))
def test_the_formats_agree(imported, seed):
    nodes = nets.random_network(Random(seed), size=5)
    assert len({frozenset(imported(write(nodes)).split("\n")) for write in nets.WRITERS}) == 1


@pytest.mark.parametrize(
    "name, old, new, place, message",
    [
        ("rows", "default 1, 0;", "", "9:15", "the row of c given a=y, b=r is missing"),
        ("rows", "(y, p)", "(x, p)", "11:32", "the row of c given a=x, b=p is given twice"),
        ("rows", "(y, p)", "(y, P)", "11:36", "'P' is not a state of b"),
        ("rows", "(y, p)", "(y)", "11:32", "a state for each of its 2 parents"),
        ("rows", "0.4, 0.6", "0.4, 0.5", "11:32", "the row of c given a=y, b=p sums to 0.9,"),
        ("rows", "0.4, 0.6", "0.404, 0.606", "11:32", "sums to 1.01,"),
        ("rows", "0.4, 0.6", "0,4, 0,6", "11:32", "write decimals with a point"),
        ("rows", "0.4, 0.6", "-0.4, 1.4", "11:39", "'-0.4' is not a probability"),
        ("rows", "0.4, 0.6", "nan, 0.6", "11:39", "'nan' is not a probability"),
        ("rows", "0.4, 0.6", "1e-999999999, 1", "11:39", "is not a probability"),
        ("rows", "default 1, 0;", "default 1, 0; default 0, 1;", "11:15", "already has a default"),
        ("bif", "c | a, b", "c | a, d", "9:22", "d is not a variable"),
        ("bif", "c | a, b", "c | a, a", "9:22", "the parent a is listed twice"),
        ("bif", "( a )", "( a | c )", "7:15", "a cycle through a, c"),
        ("bif", "( a )", "( a | a )", "7:15", "a cycle through a"),
        ("bif", "( b )", "( a )", "8:15", "a already has a table"),
        ("bif", "probability ( b ) { table 0, 1., 0.0; };", "", "4:10", "b has no table"),
        ("bif", "variable c", "variable b", "6:10", "the variable b is declared twice"),
        ("bif", "p, q, r", "p, q, q", "5:41", "the state q is listed twice"),
        ("bif", "p, q, r", "p, q, very red", "5:29", "the list of states, which has 4"),
        ("bif", "0.55 0;", "0.55;", "9:28", "needs 12 numbers, and has 11"),
        ("bif", "0.55 0; }", "0.55 0;", "9:80", "but the file ends"),
        ("bif", "states */", "states", "4:14", "this comment is never closed"),
        ("net", "discrete node", "continuous node", "3:1", "a continuous node cannot be imported"),
        ("net", "node c", "decision c", "5:1", "a decision node cannot be imported"),
        ("net", "(c | a b)", "(c a | b)", "8:14", "a joint table"),
        ("net", " data = (0 1 0);", "", "7:12", "the table of b has no numbers"),
        ("net", 'states = ("t" "f");', "", "5:6", "c has no states"),
        ("net", '"f"', '"f', "7:70", "net:5:24 runs past its line"),
        ("net", "(0.3 0.7)", "(0.3 0.3)", "10:23", "the row of c given a=x, b=r sums to 0.6"),
        ("xml", '"nature"><NAME>c', '"utility"><NAME>c', "6:1", "a utility variable cannot be imported"),
        ("xml", "<GIVEN>b", "<GIVEN>ö", "9:41", "ö is not a variable"),
        ("xml", "<FOR>b</FOR>", "", "8:1", "<DEFINITION> needs one <FOR>, and has 0"),
        ("xml", "</BIF>", "</BAF>", "11:13", "not well-formed XML: mismatched tag"),
        ("xml", "DEFINITION", "PROBABILITY", "7:1", "XMLBIF 0.2"),
        ("xml", "BIF", "smile", "3:1", "this XML is not XMLBIF"),
    ],
)
def test_a_fault_is_located(imported, name, old, new, place, message):
    assert old in FILES[name]
    with pytest.raises(plpcf.Error, match=re.escape(message)) as caught:
        imported(FILES[name].replace(old, new))
    assert str(caught.value.span).endswith(f"net:{place}")


@pytest.mark.parametrize("doctype", ['[<!ENTITY e "a">]', '[<!ENTITY e SYSTEM "other.txt">]', 'SYSTEM "other.txt"'])
def test_entities_are_refused(imported, tmp_path, doctype):
    (tmp_path / "other.txt").write_text('<!ENTITY e "a">')
    with pytest.raises(plpcf.Error, match="does not expand entities such as e"):
        imported(f"<!DOCTYPE BIF {doctype}>" + XML[XML.index("<BIF") :].replace("<FOR>a", "<FOR>&e;"))


def test_a_default_row_cannot_stand_for_too_many(imported):
    names = [f"p{number}" for number in range(60)]
    text = "".join(f"variable {name} {{ type discrete [2] {{t, f}}; }}" for name in (*names, "c"))
    with pytest.raises(plpcf.LimitError, match="--max-file-size"):
        imported(text + f"probability (c | {' '.join(names)}) {{ default 0.5 0.5; }}")


def test_a_long_chain_needs_no_recursion(imported):
    blocks = [f"variable v{at} {{ type discrete [1] {{t}}; }} probability (v{at} | v{at + 1}) " for at in range(3000)]
    text = imported("{ table 1; }".join([*blocks, "variable v3000 { type discrete [1] {t}; } probability (v3000)", ""]))
    assert text.endswith("v0(t) :- v1(t).\n")


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_model_or_a_located_error(imported, name):
    random, pieces = Random(name), re.findall(r"\w+|\s+|.", FILES[name])
    for _ in range(150):
        damaged = pieces[:]
        for _ in range(random.randint(1, 2)):
            at = random.randrange(len(damaged))
            damaged[at : at + random.randint(0, 2)] = [random.choice([*pieces, "", *"\0\r\\'\"é\x85"])]
        try:
            text = imported("".join(damaged), noise=random.choice(["independent", "monotone"]))
        except plpcf.Error as error:
            assert re.match(r".*net:\d+:\d+: ", str(error))
        else:
            (name, *_) = re.findall(r":- values\((.*), \[", text)
            assert sum(plpcf.parse(text, fractions=True).query(f"{name} = _").values()) == 1
