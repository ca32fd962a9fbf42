"""The formats, and what is wrong in a file."""

import gzip
import re
from random import Random

import pytest

import plpcf
from tests.networks import nets

EXPECTED = """
:- values(a, [x, y]).
:- noise(a, independent).
0.25::a(x); 0.75::a(y).

:- values(b, [p, q, r]).
:- noise(b, independent).
b(q).

:- values(c, [t, f]).
:- noise(c, independent).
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
XDSL = """<?xml version="1.0" encoding="UTF-8"?>
<smile version="1.0" id="net"><nodes>
<cpt id="a"><state id="x"/><state id="y" label="why"/><probabilities>0.25 0.75</probabilities></cpt>
<deterministic id="b"><state id="p"/><state id="q"/><state id="r"/>
<resultingstates>q</resultingstates></deterministic>
<cpt id="c"><state id="t"/><state id="f"/><parents>a b</parents>
<probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.45 0.55 1 0</probabilities></cpt>
</nodes><extensions><genie app="GeNIe 4"><node id="a"><name>A</name></node></genie></extensions></smile>
"""
UAI = """BAYES
3
2 3 2
3
3 0 1 2
1 0
1 1
12 0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.45 0.55 1 0
2 0.25 0.75  # A comment.
3 0 1 0
"""
FILES = {
    "xdsl": XDSL,
    "bif": BIF,
    "rows": ROWS,
    "no bar": BIF.replace("c | a, b", '"c" "a" "b"'),
    "net": NET,
    "xml": XML,
}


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
        ("bif", "p, q, r", "p, q, r, very red", "5:29", "the list of states, which has 4"),
        ("bif", "0.55 0;", "0.55;", "9:28", "needs 12 numbers, and has 11"),
        ("bif", "0.55 0; }", "0.55 0;", "9:80", "but the file ends"),
        ("bif", "states */", "states", "4:14", "this comment is never closed"),
        ("net", "discrete node", "continuous node", "3:1", "a continuous node cannot be imported"),
        ("net", "node c", "decision c", "5:1", "a decision node cannot be imported"),
        ("net", "(c | a b)", "(c a | b)", "8:14", "a joint table"),
        ("net", " data = (0 1 0);", "", "7:12", "the table of b has no numbers"),
        ("net", 'states = ("t" "f");', "", "5:6", "c has no states"),
        ("net", '"f"', '"f', "7:70", "net:5:24 runs past its line"),
        ("net", "(0.3 0.7)", "(0 0)", "10:23", "the row of c given a=x, b=r sums to 0,"),
        ("net", '"t" "f");', '"" ""); subtype = interval; state_values = (0 1);', "5:48", "2 states, but values for 1"),
        ("xml", '"nature"><NAME>c', '"utility"><NAME>c', "6:1", "a utility variable cannot be imported"),
        ("xml", "<GIVEN>b", "<GIVEN>ö", "9:41", "ö is not a variable"),
        ("xml", "<FOR>b</FOR>", "", "8:1", "<DEFINITION> needs one <FOR>, and has 0"),
        ("xml", "</BIF>", "</BAF>", "11:13", "not well-formed XML: mismatched tag"),
        ("xml", "DEFINITION", "PROBABILITY", "7:1", "XMLBIF 0.2"),
        ("xml", "BIF", "svg", "3:1", "neither XMLBIF nor XDSL"),
        ("xdsl", "deterministic", "noisymax", "4:1", "the noisymax node b cannot be imported"),
        ("xdsl", "deterministic", "decision", "4:1", "the decision node b cannot be imported"),
        ("xdsl", '<cpt id="c"', '<cpt dynamic="plate" id="c"', "6:1", "a dynamic network cannot be imported"),
        ("xdsl", ">q<", ">z<", "5:1", "z is not a state of b"),
        ("xdsl", "GeNIe 4", "aGrUM 3.3.1", "8:21", "save the network as BIF or NET"),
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


@pytest.mark.parametrize("name", [*FILES, "uai"])
def test_a_damaged_file_gives_a_model_or_a_located_error(imported, name):
    random, pieces = Random(name), re.findall(r"\w+|\s+|.", FILES.get(name, UAI))
    for _ in range(100):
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


def test_uai_numbers_its_variables_and_states(imported):
    numbered = dict(zip("abcxypqrtf", ["v0", "v1", "v2", *"0101201"], strict=True))
    assert imported(UAI).endswith(re.sub(r"\b[a-z]\b", lambda name: numbered[name[0]], EXPECTED))


def test_a_structural_causal_model_has_equations(imported):
    """v1 is a function of v0 that the noise v3 picks: always 0, the same, the opposite, or always 1."""
    text = imported("CAUSAL 4  2 2 2 4  4  2 2 0  3 3 0 1  1 2  1 3  2 0 1  8 0 0 0 1 1 0 1 1  2 .4 .6  4 .1 .6 .1 .2")
    answers = plpcf.parse(text).query("v1'(0)", evidence={"v0": 1, "v1": 1}, do={"v0": 0})
    assert answers["v1'(0)"] == pytest.approx(0.6 / 0.8)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("BAYES", "MARKOV", "a Markov network"),
        ("BAYES", "V-CREDAL", "a credal network"),
        ("3 0 1 0\n", "3 0 1", "the file ends"),
        ("3 0 1 0\n", "3 0 1 0 0", "goes on after its last table"),
        ("3 0 1 2\n", "3 0 7 2\n", "v7 is not a variable"),
        ("3 0 1 2\n", "3 0 1 2   # c\n", "aGrUM wrote this file"),
        ("2 3 2", "2 999999999 2", "too short"),
        (UAI, "CAUSAL 2  2 2  2  2 1 0  1 1  2 0 1  0", "v1, whose table is left open"),
    ],
)
def test_a_faulty_uai_file(imported, old, new, message):
    with pytest.raises(plpcf.Error, match=message):
        imported(UAI.replace(old, new))


@pytest.mark.parametrize(
    "states",
    [["very low", "high"], ["(0.0, 5.0]", "(5.0, inf)"], ["[0,1)", "n/a (other)"], ["a)", "b)"], ["(a", "(b"]],
)
def test_bif_states_need_no_quotes(imported, states):
    first, second = states
    text = imported(f"""
        variable age band {{ type discrete [ 2 ] {{ {first}, {second} }}; }}
        variable x {{ type discrete [ 1 ] {{ no idea }}; }}
        variable y {{ type discrete [ 2 ] {{ t, f }}; }}
        probability ( age band ) {{ table 0.4, 0.6; }}
        probability ( x ) {{ table 1; }}
        probability ( y | age band, x ) {{ ( {second}, no idea ) 0.2, 0.8; ({first}, no idea) 0.7, 0.3; }}
    """)
    assert plpcf.parse(text).query("y(t)", evidence={"'age band'": first})["y(t)"] == pytest.approx(0.7)


@pytest.mark.parametrize(
    "attributes, states",
    [
        ('states = ("" ""); subtype = number; state_values = (1.0 2.5);', "1, '2.5'"),
        ('subtype = interval; states = ("" ""); state_values = (0 10 infinity);', "'0-10', '10-infinity'"),
        ('subtype = boolean; states = ("" "");', "false, true"),
        ('states = ("few" "many"); subtype = number; state_values = (1 2);', "few, many"),
    ],
)
def test_hugin_has_subtypes_and_weights(imported, attributes, states):
    text = imported(f"node n {{ {attributes} }} potential (n) {{ data = (10 30); }}")
    assert f":- values(n, [{states}])." in text
    assert list(plpcf.parse(text).query("n = _").values()) in ([0.25, 0.75], [0.75, 0.25])


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16", "GB18030"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, encoding, pack):
    text = XDSL.replace("UTF-8", encoding).replace('"x"', '"größer"')
    (tmp_path / "net").write_bytes(pack(text.encode(encoding)))
    assert plpcf.import_network(tmp_path / "net").endswith(EXPECTED.replace("x", "größer"))


@pytest.mark.parametrize(
    "content, message",
    [
        (gzip.compress(BIF.encode())[:-20], "cannot read"),
        (gzip.compress(BIF.encode())[:20] + bytes(200), "cannot read"),
        (gzip.compress(b" " * 2_000_000), "larger than the limit"),
        (XDSL.replace("UTF-8", "klingon").encode(), "unknown encoding"),
    ],
    ids=["cut", "damaged", "large", "encoding"],
)
def test_a_file_that_cannot_be_unpacked(tmp_path, content, message):
    (tmp_path / "net").write_bytes(content)
    with pytest.raises(plpcf.Error, match=message):
        plpcf.import_network(tmp_path / "net", max_file_size=1)


def test_no_variable_is_named_like_a_builtin_of_problog(imported):
    from problog.engine import DefaultEngine

    names = [name.removesuffix("/1") for name in DefaultEngine().get_builtins() if re.fullmatch(r"\w+/1", name)]
    blocks = (f"variable {name} {{ type discrete [1] {{t}}; }} probability ({name}) {{ table 1; }}" for name in names)
    assert sorted(re.findall(r"values\((\w+)_,", imported("".join(blocks)))) == sorted(names)
