"""A name that lost its quotes in a clause is refused, and a variable that only looks like one is not."""

import pytest

import plpcf

GENES = "0.1::lost('EGFR'). 0.2::lost('TP53'). 0.3::lost('Kras'). 0.4::lost(myc).\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GENES + "ill :- lost(EGFR).", "2:13: EGFR is a variable.*write 'EGFR'"),
        (GENES + "ill :- lost(Kras).", "write 'Kras'"),
        (GENES + "ill :- lost(MYC).", "write myc"),
        (GENES + "ill :- lost(G), G = EGFR.", "write 'EGFR'"),
        (GENES + r"ill :- lost(G), G \= Myc.", "write myc"),
        (GENES + r"ill :- \+lost(TP53).", "write 'TP53'"),
        (GENES + "off(TP53) :- lost(TP53). ill :- off(_).", "write 'TP53'"),
        (GENES + "off(G) :- lost(G). ill :- off(EGFR).", "write 'EGFR'"),
        (GENES + "0.5::lost(EGFR) :- smoker. smoker. ill.", "write 'EGFR'"),
        ("0.1::lost(EGFR). 0.2::lost(KRAS). ill :- lost(EGFR).", r"lost\(KRAS\) and lost\(EGFR\) would be the same"),
        ("0.5::sex(Male); 0.5::sex(Female). ill :- sex(Male).", "Write 'Female'"),
        ("0.5::x. 0.9::on(EGFR) :- x. 0.1::on(KRAS) :- x. ill.", "Write 'KRAS'"),
    ],
)
def test_refused(text, message):
    with pytest.raises(plpcf.Error, match=f"(?s){message}"):
        plpcf.parse(text).query("ill")


@pytest.mark.parametrize(
    "text",
    [
        "0.5::lost('EGFR'). ill :- lost(Gene).",
        "0.5::lost('EGFR'). ill :- lost(_EGFR).",
        "0.5::lost(a). column('EGFR'). ill :- lost(EGFR).",
        "0.5::edge('X1', 'X2'). ill :- edge(X1, X2).",
        "0.5::edge('ID1', 'ID2'). path(ID1, ID2) :- edge(ID1, ID2). ill :- path(_, _).",
        "0.5::edge('Source', a). from(Source) :- edge(Source, _). ill :- from(_).",
        "toss(coin). 0.5::heads(Coin). ill :- toss(Coin), heads(Coin).",
        "0.5::heads(coin). ill :- heads(Coin).",
        "0.5::hit(Person). 0::hit(Person). ill :- hit(ann).",
        "size(Item, 0). size(Other, 1). 0.5::ill.",
    ],
)
def test_accepted(text):
    assert plpcf.parse(text).query("ill")["ill"] == 0.5
