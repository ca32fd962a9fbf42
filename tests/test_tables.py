import pytest

from plpcf.base.errors import Error, Source
from plpcf.files.tables import layout_by_names


def read(text):
    return layout_by_names(Source("t.csv", text), {"x", "y"}.__contains__, "x, y")


@pytest.mark.parametrize("delimiter", ",;\t")
def test_the_header_is_found_below_titles(delimiter):
    table = read("Results for x, 2020; final\nx\n\n" + "x|y\n 1 | 2\n|\n3|4".replace("|", delimiter))
    assert (table.header.cells, table.delimiter) == (["x", "y"], delimiter)
    assert [(row.span.line, row.cells) for row in table.records()] == [(5, ["1", "2"]), (7, ["3", "4"])]


def test_quotes_may_hold_delimiters_and_line_breaks():
    first, second = read('x,y\n"a,\n""b""",1\nc,2\n').records()
    assert (first.cells, second.span.line) == (['a,\n"b"', "1"], 4)


def test_a_table_without_a_known_column_has_no_header():
    with pytest.raises(Error, match="no header row(.|\n)*x, y"):
        read("1,2\n3,4\n")


def test_rows_are_read_only_when_they_are_asked_for():
    rows = read('x\n1\n"open').records()
    assert next(rows).cells == ["1"]
    with pytest.raises(Error, match="t.csv:3:1: this row is not CSV"):
        next(rows)
