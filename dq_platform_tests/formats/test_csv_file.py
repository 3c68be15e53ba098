import csv

import pytest

from dq_platform.formats.csv_file import read_csv


def read(text):
    return read_csv(text, lambda names: len({"id", "name"} & set(names)), most_title_lines=5)


@pytest.mark.parametrize(
    ("text", "separator", "row"),
    [
        ("id,name\n1,a;b;c\n", ",", ["1", "a;b;c"]),
        ("id;name;amount, net, in EUR\n1;a;2,5\n", ";", ["1", "a", "2,5"]),
        ('"Bob\'s\nnote"\tid\tname\r,\t1\ta\r', "\t", [",", "1", "a"]),
        ('Orders, "Q1; by id\n\nid|name\n1|a', "|", ["1", "a"]),
        ("sep=^\r\nid^name\r\n1^a,b\r\n\x1a", "^", ["1", "a,b"]),
        ("id\n1\n", ",", ["1"]),
    ],
)
def test_the_separator_is_the_one_that_gives_the_known_names(text, separator, row):
    file = read(text)

    assert (file.separator, list(file.rows())) == (separator, [row])
    assert [list(cells.values()) for cells in file.columns().to_pylist()] == [row]


def test_the_header_is_numbered_as_a_line_and_as_a_spreadsheets_row():
    file = read('sep=;\n"A title of\ntwo lines"\nid;name\n')

    assert (file.header_line, file.header_row) == (4, 2)


def test_the_reading_goes_on_after_a_broken_row():
    broken, sound = read('id,name\n1,"a"b\n2,c\n').rows()

    assert isinstance(broken, csv.Error)
    assert sound == ["2", "c"]


def test_a_separator_outside_ascii_gives_rows_but_no_columns():
    file = read("sep=§\nid§name\n1§a\n")

    assert list(file.rows()) == [["1", "a"]]
    with pytest.raises(csv.Error, match="separator"):
        file.columns()


def test_an_empty_text_has_no_header():
    assert read("") is None
