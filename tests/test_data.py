from fractions import Fraction

import pytest

import plpcf
from plpcf.base.errors import Source
from plpcf.base.options import Options
from plpcf.files.data import read_data
from plpcf.syntax.parser import parse_clauses
from plpcf.syntax.terms import FALSE, TRUE, Struct
from plpcf.transform.desugar import desugar

MODEL = ":- values(dose, [low, 'Very high']). :- mechanism(dose, []). :- mechanism(ok, [dose]).\n"
CLEAN = "dose,ok,count\nlow,0,1\nlow,1,2\nVery high,0,1\nVery high,1,4\n"


@pytest.fixture
def ask(tmp_path):
    def run(table, more=":- data('t.csv')."):
        (tmp_path / "t.csv").write_bytes(table.encode())
        (tmp_path / "m.pl").write_text(MODEL + more)
        return plpcf.load(tmp_path / "m.pl").query("ok")["ok"]

    return run


def counted(*counts, name="count"):
    return f"dose,ok,{name}\n" + "".join(
        f"{row[:-2]},{count}\n" for row, count in zip(CLEAN.splitlines()[1:], counts, strict=True)
    )


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").upper(),
        CLEAN.replace(",", "\t"),
        "A trial, by dose\n,,\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(",0,", ", No ,").replace(",1,", ',"TRUE",'),
        CLEAN.replace(",0,", ",N,").replace(",1,", ",1.0,"),
        ",Patient ID,ok,born,dose\n"
        + "".join(f"{at},{at},{int(at > 2)},2001-01-0{at},{'low' if at % 3 else 'very high'}\n" for at in range(1, 9)),
        counted(0.125, 0.25, 0.125, 0.5),
        counted("12.5%", "25%", "12.5 %", "50%"),
        counted("1.200", "2.40", "1.200", "4.800"),
        counted("1 000", 2000.0, "1e3", "4 000"),
        counted('"1,000,000"', 2 * 10**6, 10**6, 4 * 10**6),
        counted(1, 2, 1, 4, name="Freq"),
        CLEAN.replace("high,1,4", "high,1,3\nVery high,1,1"),
    ],
)
def test_a_table_as_people_save_it(ask, table):
    assert ask(table) == plpcf.Interval(0.75, 0.75)


@pytest.mark.parametrize(
    "table, line, message",
    [
        ("", 1, "no header row"),
        ("dose,ok,count\n", 1, "no subjects"),
        ("dose,okay,count\nlow,1,2\n", 1, "the column for ok is missing"),
        ("dose,ok,OK\nlow,1,1\n", 1, "two columns named OK"),
        (CLEAN + "\nmedium,1,2\n", 7, "medium is not a value of dose"),
        (CLEAN + "low,NA,2\n", 6, "row 6 has a blank cell"),
        (CLEAN + "low,,2\n", 6, "missing(at_random) or missing(unknown)"),
        ("dose,ok\nlow,1\nlow\n", 3, "fewer cells than the header"),
        (CLEAN + "low,1\n", 6, "this row has no count"),
        (CLEAN + "low,1,-2\n", 6, "not a plain number"),
        (CLEAN + "low,1,1,200\n", 6, "more cells than the header"),
        (CLEAN + 'low,1,"1,200"\n', 6, "could be a fraction or thousands"),
        (counted(1, 2, 1, 4, name="patients"), 1, "column patients may be counts"),
        (counted(1, 2, 1, 4, name="n") + "low,1,7\n", 1, "column n may be counts"),
        (counted(1, 2, 3, 4, name="total"), 1, "column total may be counts"),
        (counted(1, "-", 3, 4, name="total") + "low,1,7\n", 1, "column total may be counts"),
        (counted(0.1, 0.2, 0.3, 0.4, name="proportion"), 1, "column proportion may be counts"),
        (counted(1, 2, 3, 4, name=""), 1, "no name may be counts"),
        (counted(50, "-", 20, 80, name="n"), 3, "the count - is not"),
        (counted(500, "1.200", 20, 80), 3, "1.200 could be a fraction or thousands"),
    ],
)
def test_a_faulty_table_names_its_row(ask, table, line, message):
    with pytest.raises(plpcf.Error) as caught:
        ask(table)
    assert message in caught.value.message
    assert caught.value.span.source.name.endswith("t.csv") and caught.value.span.line == line


def test_a_trial_says_nothing_of_how_often_each_arm_is_chosen(ask):
    assert ask(CLEAN, ":- data('t.csv', [dose]).") == plpcf.Interval(2 / 3, 0.8)


def test_a_trial_sets_a_variable_of_the_model(ask):
    with pytest.raises(plpcf.Error, match="does is not a variable(.|\n)*did you mean dose"):
        ask(CLEAN, ":- data('t.csv', [does]).")


def test_an_unobserved_mechanism_may_be_left_out_once_it_is_mentioned(ask):
    hidden = ":- data('t.csv'). :- mechanism(later, [ok])."
    with pytest.raises(plpcf.Error, match="the column for later is missing"):
        ask(CLEAN, hidden)
    assert ask(CLEAN, hidden + " :- assume(prob(later) >= 0).") == plpcf.Interval(0.75, 0.75)


def test_the_declaration_says_where_the_counts_are(ask):
    table = counted(1, 2, 1, 4, name="Patients")
    assert ask(table, ":- data('t.csv', [count(Patients)]).") == plpcf.Interval(0.75, 0.75)
    assert ask(table, ":- data('t.csv', [count(none)]).") == plpcf.Interval(0.5, 0.5)
    with pytest.raises(plpcf.Error, match="no column patient(.|\n)*did you mean Patients"):
        ask(table, ":- data('t.csv', [count(patient)]).")


@pytest.mark.parametrize(
    "listed, message",
    [
        ("[missing(random)]", "write missing"),
        ("[count(a), count(b)]", "count is given twice"),
        ("count(n)", "should be a list"),
        ("[counts(n)]", "is not a variable of the model"),
    ],
)
def test_a_faulty_declaration(ask, listed, message):
    with pytest.raises(plpcf.Error, match=message):
        ask(CLEAN, f":- data('t.csv', {listed}).")


def dataset(model, table, listed="[]"):
    source = Source("m.pl", f"{model} :- data(t, {listed}).")
    (found,) = read_data(desugar(parse_clauses(source), [source]), Options(tables={"t": table}))
    return found


COINS = "0.5::x. 0.5::y."
ROWS = [{"x": True, "y": 1.0}, {"x": True, "y": None}, {"x": False, "y": 0.0}, {"x": True, "y": 1.0}]


def frames():
    import pandas
    import polars

    yield from (ROWS, [("x", "y"), *(tuple(row.values()) for row in ROWS)])
    yield {name: [row[name] for row in ROWS] for name in "xy"}
    yield from (pandas.DataFrame(ROWS), pandas.DataFrame(ROWS).convert_dtypes(), pandas.DataFrame(ROWS).set_index("x"))
    yield pandas.DataFrame(ROWS).value_counts(dropna=False)
    yield from (polars.DataFrame(ROWS), polars.LazyFrame(ROWS))


def test_frames_and_rows_stand_in_for_a_file():
    for frame in frames():
        found = dataset(COINS, frame, "[missing(unknown), given(x ; y)]")
        assert found.arms == {(): {(TRUE, TRUE): 2, (TRUE, None): 1, (FALSE, FALSE): 1}}
        assert (found.missing, found.report.given, found.report.subjects) == ("unknown", "x;y", 4)


def test_a_frame_keeps_a_subject_of_whom_nothing_is_known():
    assert dataset(COINS, {"x": [1, None]}).arms == {(): {(TRUE,): 1, (None,): 1}}


def test_an_empty_row_of_a_file_may_be_such_a_subject(ask):
    with pytest.raises(plpcf.Error, match="row 3 is empty"):
        ask("dose,ok\nlow,1\n,\n", ":- data('t.csv', [missing(unknown)]).")


def test_shares_do_not_tell_the_size_of_the_sample():
    found = dataset(COINS, {"x": [0, 1], "count": [1.125, 0.875]})
    assert found.arms[()][TRUE,] == Fraction(7, 8) and not found.has_counts
    assert not dataset(COINS, {"x": [0, 1], "percent": [40, 60]}, "[count(percent)]").has_counts
    assert dataset(COINS + " 0.5::county.", {"x": [0, 1], "count": [40, 60]}).has_counts


def test_a_column_may_be_a_disjunction_or_an_instance():
    model = "0.5::sky(sun); 0.5::sky(rain). 0.5::wet(X) :- day(X). day(1). day(2)."
    found = dataset(model, [{"Sky": "RAIN", "wet(2)": "yes", "day": "monday"}])
    assert found.arms == {(): {(Struct("rain"), TRUE): 1}}
    assert found.literals[Struct("sky")][Struct("rain")] == Struct("sky", (Struct("rain"),))
    assert found.report.skipped == ["day"]


def test_a_misspelt_column_is_not_skipped():
    with pytest.raises(plpcf.Error, match="the column for fired is missing(.|\n)*the column fierd"):
        dataset("0.5::order. 0.5::fired.", [{"order": 1, "fierd": 0, "count": 3}])


@pytest.mark.parametrize("table", ["t.csv", 3, [1, 2], [(1, 2), (3,)], {"x": 1}, iter(ROWS)])
def test_what_is_no_table_is_refused(table):
    with pytest.raises(plpcf.Error, match="is not a table"):
        dataset(COINS, table)


def test_subjects_are_not_counted_twice_or_by_an_outcome(ask):
    with pytest.raises(plpcf.Error, match="declared twice"):
        ask(CLEAN, ":- data('t.csv'). :- data('t.csv').")
    with pytest.raises(plpcf.Error, match="holds no counts"):
        ask("dose,ok\nlow,1\nlow,0\n", ":- data('t.csv', [count(ok)]).")
