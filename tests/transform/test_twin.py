"""Descendants, priming and export together: the clauses that the what-if worlds add."""

import pytest

import plpcf


def added(source):
    section = plpcf.parse(source).twin().split("\n\n")[1]
    return " ".join(section.replace("_prime2", "''").replace("_prime", "'").splitlines()[1:])


@pytest.mark.parametrize(
    ("source", "result"),
    [
        (r"0.5::u. a :- u. b :- u. c :- a. c :- b. do(\+a). query(c').", "a' :- fail. c' :- a'. c' :- b."),
        ("0.5::a. 0.3::b :- a. do(a). query(b').", "a'. b' :- a', choice1."),
        ("0.5::p(1). 0.5::p(2). a :- p(1). b :- p(2). do(p(1)). query(a').", "p'(1). a' :- p'(1)."),
        ("0.5::q(1). p(X) :- q(X). q(2) :- q(1). do(p(2)). query(p'(1)).", r"p'(2). p'(X) :- q(X), X \= 2."),
        ("0.5::s. 0.5::t. do(t', s). query(t').", "t' :- s."),
        ("0.5::x. m :- x. y :- m. do(x'). do(m'', m'). query(y'').", "x'. m' :- x'. y' :- m'. m'' :- m'. y'' :- m''."),
        ("0.5::a. b :- forall(a, call(a)), c(a). c(_). do(a). query(b').", "a'. b' :- forall(a',a'), c(a)."),
        (r"0.5::a. h :- a', \+a. do(a). query(h).", r"a'. h :- a', \+a."),
    ],
)
def test_primed_clauses(source, result):
    assert added(source) == result


def test_the_whole_listing():
    assert plpcf.parse(r"0.5::a. b :- a. evidence(\+b). do(a). query((b', \+b)).").twin().splitlines() == [
        "% The actual world.",
        "0.5::a.",
        "b :- a.",
        "",
        "% The what-if worlds, in which a' is written a_prime.",
        "a_prime.",
        "b_prime :- a_prime.",
        "",
        "% The question.",
        r"evidence(\+b).",
        r"goal1 :- b_prime, \+b.",
        "query(goal1).",
    ]


def test_the_more_specific_target_wins():
    model = plpcf.parse(r"0.5::p(1). 0.5::p(2). do(\+p(_)). do(p(1)).")
    assert dict(model.query("p'(1)", "p'(2)")) == {"p'(1)": 1, "p'(2)": 0}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (r"0.5::a. do(a). do(\+a).", "set a' differently"),
        (r"a. 0.5::p(1,1). do(p(1,_)). do(\+p(_,1)).", r"set p'\(1,1\) differently"),
        ("0.5::a; 0.5::b. do(a).", "its alternative b"),
        ("0.5::a.", "a world that no intervention names"),
        ("0.5::b. a :- G = b, call(G). do(b).", "built at run time"),
        ("0.5::b. a :- subquery(b, _). do(b).", "subquery/2 cannot be given a primed copy"),
        (r"p(_). a :- p(_). do(\+p(1)).", "cannot be told from the target"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(plpcf.Error, match=message):
        plpcf.parse(source).query("a'")
