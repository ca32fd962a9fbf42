import pytest

import plpcf

MODEL = ":- facts(row, 'e.csv'). P::edge(X,Y) :- row(X,Y,P). path :- edge(a,'New York'), edge('New York',7)."
CLEAN = "from,to,p\na,New York,0.5\nNew York,7,0.25\na,7,1\n"
ROWS = [("a", "New York", 0.5), ("New York", 7, 0.25), ("a", 7, 1)]


@pytest.fixture
def load(tmp_path):
    def run(table, model=MODEL):
        (tmp_path / "e.csv").write_bytes(table.encode())
        (tmp_path / "m.pl").write_text(model)
        return plpcf.load(tmp_path / "m.pl")

    return run


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("\n", ",,\n"),
        "Roads, as surveyed\n\n" + CLEAN.replace("\n", "\n\n"),
        ",from,to,p\n0,a,New York,0.5\n1,New York,7,0.25\n5,a,7,1\n",
        '"","from","to","p"\n"1","a","New York",0.5\n"2","New York",7,0.25\n"3","a",7,1\n',
        "Roads,,\n,,\n" + CLEAN.replace("New York", '"New York"'),
    ],
)
def test_each_row_is_a_fact(load, table):
    assert dict(load(table).query("path", "edge(a,X)")) == {"path": 0.125, "edge(a,'New York')": 0.5, "edge(a,7)": 1}


def test_row_numbers_are_kept_for_a_model_that_reads_them(load):
    model = load(",name\n4,ann\n9,bob\n", ":- facts(person, 'e.csv'). id(I) :- person(I, _).")
    assert dict(model.query("id(_)")) == {"id(4)": 1, "id(9)": 1}


def test_frames_and_rows_stand_in_for_the_file():
    import pandas

    names = ("from", "to", "p")
    records = [dict(zip(names, row, strict=True)) for row in ROWS]
    for table in (ROWS, [names, *ROWS], records, pandas.DataFrame(records)):
        answers = plpcf.parse(MODEL, tables={"e.csv": table}).query("path")
        assert answers["path"] == 0.125
    assert answers.to_dict()["tables"] == [{"name": "e.csv", "rows": 3, "columns": list(names), "facts": "row/3"}]


@pytest.mark.parametrize(
    "cell, term",
    [("-3", "-3"), ("1e-3", "0.001"), ("1.250", "1.250"), ('"1,000,000"', "1000000"), ("X", "'X'"), ("f(x)", "'f(x)'")],
)
def test_a_cell_is_a_number_or_a_name(load, cell, term):
    assert list(load(f"value\n{cell}\n", ":- facts(row, 'e.csv').").query("row(V)")) == [f"row({term})"]


def test_a_table_with_no_rows_has_no_facts(load):
    assert load("name\n", ":- facts(row, 'e.csv'). none :- \\+row(_).").query("none")["none"] == 1


@pytest.mark.parametrize(
    "table, line, message",
    [
        ("", 1, "no header row"),
        (CLEAN.split("\n", 1)[1], 1, "no header row"),
        ("a,b\nb,c\n", 1, "b looks like data"),
        ("Roads,by,me\n" + CLEAN, 2, "a second header"),
        (CLEAN + "b,,0.5\n", 5, "a blank cell"),
        (CLEAN + "b,c,0,5\n", 5, "more cells than the header"),
        ("from;to;p\na;b;1.200\n", 2, "a fraction or thousands"),
    ],
)
def test_a_faulty_table_names_its_row(load, table, line, message):
    with pytest.raises(plpcf.Error, match=message) as caught:
        load(table)
    assert caught.value.span.source.name.endswith("e.csv") and caught.value.span.line == line


def test_a_frame_that_no_declaration_names_is_refused():
    with pytest.raises(plpcf.Error, match="names the table f.csv(.|\n)*did you mean e.csv"):
        plpcf.parse(MODEL, tables={"f.csv": ROWS})


@pytest.mark.parametrize("table, name", [("ann\ncarl\n", "ann"), ("p1\np2\n", "p1")])
def test_a_list_of_names_does_not_lose_its_first_row(tmp_path, table, name):
    (tmp_path / "shots.csv").write_text(table)
    (tmp_path / "m.pl").write_text(":- facts(shot, 'shots.csv'). person(ann). 0.5::ill(X) :- person(X), \\+shot(X).")
    with pytest.raises(plpcf.Error, match=f"{name} looks like data"):
        plpcf.load(tmp_path / "m.pl")


@pytest.mark.parametrize("table", ["drug,gene\nx,y\n", "x,y\ny,1\n"])
def test_a_header_may_be_a_name_in_another_role(tmp_path, table):
    (tmp_path / "e.csv").write_text(table)
    (tmp_path / "m.pl").write_text(":- facts(e, 'e.csv'). kind(x, drug). kind(y, gene). q :- count(e(_, _)) =:= 1.")
    assert plpcf.load(tmp_path / "m.pl").query("q")["q"] == 1


@pytest.mark.parametrize("start, table", [("1", "1,2.0\n2,3.0"), ("1", "1.0,2.0"), ("new_york", "New York,Boston")])
def test_cells_that_would_match_nothing(load, start, table):
    with pytest.raises(plpcf.Error, match="never matches"):
        load(f"from,to\n{table}\n", f":- facts(e, 'e.csv'). r({start}). r(Y) :- r(X), e(X, Y).")


def test_whole_weights_need_not_match_numbered_nodes(load):
    model = load("node,weight\n1,2.0\n2,1.0\n", ":- facts(e, 'e.csv'). q :- e(N, W), W > N, N = 1.")
    assert model.query("q")["q"] == 1


def test_the_labels_of_rows_are_not_taken_for_cells():
    with pytest.raises(plpcf.Error, match="rows or columns"):
        plpcf.parse(":- facts(e, t).", tables={"t": {"from": {0: "a"}, "to": {0: "b"}}})
