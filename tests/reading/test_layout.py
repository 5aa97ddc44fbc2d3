"""Finding the header and the rows."""

import pandas as pd
import pytest

from foldstack.errors import InputError
from foldstack.reading import ReadOptions, Source, read_tables
from reading.cells import columns, values

BODY = "1,a,2.5\n2,b,3.5\n3,c,4.5\n"
EXPECTED = {"id": [1, 2, 3], "name": ["a", "b", "c"], "x": [2.5, 3.5, 4.5]}


@pytest.mark.parametrize(
    ("top", "skipped"),
    [
        ("Sales,,\n,,\nid,name,x\n", "Sales"),
        ("# made by a tool, version 2\nid,name,x\n", "# made by a tool"),
        ("Who,,What\nid,name,x\n", "Who"),
        ("id,name,x\n,,kg\n", "kg"),
        ("id,name,x\n-,-,[m/s]\n", "[m/s]"),
    ],
)
def test_rows_around_the_header_are_skipped_and_reported(read, top, skipped):
    table = read(top + BODY)
    assert columns(table.frame) == EXPECTED
    assert skipped in table.notes[0]


@pytest.mark.parametrize("first", ["NA,z,NA", "0,,-", "NA,,NA"])
def test_a_first_row_with_missing_values_is_data(read, first):
    assert len(read(f"id,name,x\n{first}\n{BODY}").frame) == 4


def test_spaces_after_separators_are_dropped(read):
    table = read('id, name, x\n1, "a, b", 2\n')
    assert columns(table.frame) == {"id": [1], "name": ["a, b"], "x": [2]}


def test_a_stated_separator_and_encoding_apply(read):
    table = read("id:город\n1:Тверь\n".encode("cp1251"), separator=":", encoding="cp1251")
    assert columns(table.frame) == {"id": [1], "город": ["Тверь"]}


def test_an_accent_late_in_a_windows_file_is_found(read):
    table = read(("id,name\n" + "1,plain\n" * 50_000 + "2,café\n").encode("cp1252"))
    assert table.frame["name"].iloc[-1] == "café"


def test_utf16_without_its_mark_asks_for_the_encoding(read):
    content = f"id,name,x\n{BODY}".encode("utf-16-le")
    with pytest.raises(InputError, match="encoding: utf-16-le"):
        read(content)
    assert columns(read(content, encoding="utf-16-le").frame) == EXPECTED


def test_blank_lines_in_a_single_column_are_no_rows(read):
    assert columns(read("id\n1\n\n  \n2\n").frame) == {"id": [1, 2]}


def test_a_file_without_header_asks_for_names(read):
    with pytest.raises(InputError, match=r"no header.*data.read: \{t.csv: \{names: "):
        read(BODY)
    assert columns(read(BODY, names=list(EXPECTED)).frame) == EXPECTED
    assert columns(read(f"id,name,x\n{BODY}", names=list(EXPECTED)).frame) == EXPECTED


@pytest.mark.parametrize("names", [["a", "b"], ["a", "b", "c", "d"]])
def test_names_must_be_as_many_as_the_columns(read, names):
    with pytest.raises(InputError, match=f"has 3 columns.*lists {len(names)}"):
        read(BODY, names=names)


def test_odd_names_come_back_unchanged(read):
    names = ["a:1", "x<3", "a b", "a_b", "价格"]
    assert list(read(",".join(names) + "\n1,2,3,4,5\n").frame) == names


def test_an_unnamed_first_column_is_kept_when_it_is_the_id(read):
    assert values(read(",y\n07,1\n", spell=[0]).spelled[""]) == ["07"]


def test_five_thousand_columns(read):
    expected = {f"c{n}": [n, n + 0.5] for n in range(5000)}
    assert columns(read(pd.DataFrame(expected).to_csv(index=False)).frame) == expected


def test_several_sheets_need_a_choice(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"a": [1], "b": [2]}).to_excel(book, sheet_name="old", index=False)
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="new", index=False)
    with pytest.raises(InputError, match=r"several sheets \(old, new\).*sheet: old"):
        read_tables([Source("t", path)])
    with pytest.raises(InputError, match='Did you mean "new"'):
        read_tables([Source("t", path, ReadOptions(sheet="neww"))])
    [table] = read_tables([Source("t", path, ReadOptions(sheet="new"))])
    assert columns(table.frame) == EXPECTED
