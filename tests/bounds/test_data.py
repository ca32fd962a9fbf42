import pytest

import plpcf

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
        "id,ok,age,dose\n"
        + "".join(f"{at},{int(at > 2)},4{at},{'low' if at % 3 else 'very high'}\n" for at in range(1, 9)),
        counted(0.125, 0.25, 0.125, 0.5),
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
        (CLEAN + "\nmedium,1,2\n", 7, "medium is not a value of dose, in row 7"),
        (CLEAN + "low,NA,2\n", 6, "NA is not a value of ok"),
        (CLEAN + "low,,2\n", 6, "row 6 has no value for ok"),
        (CLEAN + "low,1\n", 6, "row 6 has no value for count"),
        (CLEAN + "low,1,-2\n", 6, "not a plain number"),
        (CLEAN + "low,1,1,200\n", 6, "more cells than the header"),
        (CLEAN + 'low,1,"1,200"\n', 6, "could be a fraction or thousands"),
        (counted(1, 2, 1, 4, name="patients"), 1, "patients looks like one"),
        (counted(1, 2, 1, 4, name="n") + "low,1,7\n", 1, "n looks like one"),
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
