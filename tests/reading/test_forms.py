"""Each saved form gives back the table that was written."""

import datetime
from unittest.mock import patch

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldstack.api import kind_of
from foldstack.reading import ReadOptions, Source, read_tables
from reading.cells import columns, values
from reading.forms import FORMS

TABLE = pd.DataFrame(
    {
        "Id": ["007", "1e5", "9007199254740993", "a,b", "x;y"],
        "home_town": ["Zürich", "NA", None, 'the "Old" €', "São Paulo"],
        "price": [1234.5, -0.25, None, 1234567.125, 1.234],
        "count": [1001, 20180131, 20180132, -7, 0],
        "sold": pd.to_datetime(["2016-01-02", "2016-12-31", None, "1999-03-04", "2020-02-29"]),
        "seen": pd.date_range("2011-01-12", periods=5, freq="13h"),
    }
)
KINDS = dict(zip(TABLE, ["text", "text", "numeric", "numeric", "date", "date"], strict=True))
SAMPLE = pd.DataFrame({"ParcelId": [10754147, 12, 5], "201610": [0.0] * 3, "201611": [0.5] * 3})


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_as_the_table_written(form, tmp_path):
    clean, saved = FORMS["clean"](TABLE, tmp_path / "a"), FORMS[form](TABLE, tmp_path / "b")
    _, table = read_tables([Source("a", clean), Source("b", saved)], spell=["id"])
    assert columns(table.frame) == columns(TABLE)
    assert {name: kind_of(column) for name, column in table.frame.items()} == KINDS
    assert values(table.spelled["Id"]) == values(TABLE["Id"])
    assert bool(table.notes) == (form == "title_rows")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("frame", [TABLE, SAMPLE], ids=len)
def test_a_form_needs_no_clean_file_beside_it(form, frame, tmp_path):
    [table] = read_tables([Source("t", FORMS[form](frame, tmp_path / "t"))])
    assert list(columns(table.frame).values()) == list(columns(frame).values())


WORDS = st.text('abcéß€ ,;"|\t', max_size=6).map(lambda middle: f"w{middle}z")
CELLS = {
    "word": WORDS,
    "whole": st.integers(-(10**12), 10**12),
    "fraction": st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    "day": st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1)).map(pd.Timestamp),
}
# The first row settles the decimal mark and the order of day and month.
FIRST = {"word": "w", "whole": 1, "fraction": 0.5, "day": pd.Timestamp("2016-01-31")}
ROWS = st.lists(
    st.fixed_dictionaries({name: st.none() | cell for name, cell in CELLS.items()}), max_size=8
)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(ROWS, st.permutations(list(CELLS)), st.sampled_from(list(FORMS)), st.sampled_from([30, 999]))
def test_random_tables_survive_any_form(tmp_path_factory, rows, order, form, block):
    frame = pd.DataFrame([FIRST, *rows])[order]
    frame.insert(0, "id", range(len(frame)))
    path = FORMS[form](frame, tmp_path_factory.getbasetemp() / "random")
    sizes = {"BLOCK_BYTES": block, "BLOCK_BYTES_PER_COLUMN": 1}
    with patch.multiple("foldstack.reading.delimited", **sizes):
        [table] = read_tables([Source("t", path)])
    assert list(columns(table.frame).values()) == list(columns(frame).values())


def test_a_frame_reads_like_its_file_and_is_left_unchanged():
    frame = TABLE.set_index("Id")
    [table] = read_tables([Source("t", frame)])
    assert columns(table.frame) == columns(TABLE)
    assert frame.equals(TABLE.set_index("Id"))


def test_parquet_keeps_a_named_index_and_categories_and_leaves_out_lists(tmp_path):
    frame = pd.DataFrame({"zip": pd.Categorical(["10", "20"]), "tags": [[1], [2, 3]]})
    frame.rename_axis("id").to_parquet(tmp_path / "t.parquet")
    [table] = read_tables([Source("t", tmp_path / "t.parquet")])
    assert columns(table.frame) == {"id": [0, 1], "zip": ["10", "20"]}
    assert '"tags"' in table.notes[0]


def test_a_workbook_tells_stored_numbers_from_typed_ones(tmp_path):
    frame = pd.DataFrame({"stored": [1.234, 2.345], "typed": ["1.234", "2.345"], "p": ["0,5", "1"]})
    [table] = read_tables([Source("t", FORMS["excel"](frame, tmp_path / "t"))])
    assert columns(table.frame) == {"stored": [1.234, 2.345], "typed": [1234, 2345], "p": [0.5, 1]}


def test_a_slice_of_a_parquet_table_gets_no_ids_from_the_index_of_the_whole(tmp_path):
    whole = pa.Table.from_pandas(pd.DataFrame({"a": [5, 6, 7]}).rename_axis("id"))
    pq.write_table(whole.slice(1), tmp_path / "t.parquet")
    [table] = read_tables([Source("t", tmp_path / "t.parquet")])
    assert columns(table.frame) == {"a": [6, 7]}


@pytest.mark.parametrize("spell", [(), [0]])
def test_an_unnamed_index_in_parquet_reads_as_in_csv(tmp_path, spell):
    frame = pd.DataFrame({"a": [5, 6, 7]}, index=[30, 10, 25])
    frame.to_csv(tmp_path / "t.csv")
    frame.to_parquet(tmp_path / "t.parquet")
    text, typed = (read_tables([Source("t", tmp_path / n)], spell) for n in ("t.csv", "t.parquet"))
    assert columns(typed[0].frame) == columns(text[0].frame)


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_typed_cell_does_not_turn_stored_fractions_into_thousands(tmp_path, decimal):
    frame = pd.DataFrame({"x": [1.234, "$3", 3.125], "p": ["0,5", "1", "2"]})
    path = FORMS["excel"](frame, tmp_path / "t")
    [table] = read_tables([Source("t", path, ReadOptions(decimal=decimal))])
    assert columns(table.frame) == {"x": [1.234, 3, 3.125], "p": [0.5, 1, 2]}


def test_merged_cells_hold_their_value_for_every_row(tmp_path):
    frame = pd.DataFrame({"shop": ["a", "a", "b", "b"], "day": [1, 2, 1, 2], "x": [5, 6, 7, 8]})
    frame.set_index(["shop", "day"]).to_excel(tmp_path / "t.xlsx")
    assert columns(read_tables([Source("t", tmp_path / "t.xlsx")])[0].frame) == columns(frame)


def test_long_ids_and_ids_with_a_time_zone_keep_their_spelling(tmp_path):
    long = FORMS["excel"](pd.DataFrame({"id": [123456789012345000], "x": 1}), tmp_path / "t")
    zoned = pd.DataFrame({"id": pd.date_range("2021-07-20", periods=1, tz="Europe/Berlin")})
    for data, id in [(long, "123456789012345000"), (zoned, "2021-07-20 00:00:00+02:00")]:
        assert list(read_tables([Source("t", data)], ["id"])[0].spelled["id"]) == [id]


def test_values_that_two_formats_spell_differently_are_named(source):
    train = Source("train", pd.DataFrame({"rate": [0.075, 0.1], "city": ["a", "b"]}))
    [note] = read_tables([train, source("rate,city\n7.5%,a\n10%,c\n")])[1].notes
    assert all(part in note for part in ('"rate"', '"10%"', '"0.075"', "one format"))


def test_a_header_may_be_merged_over_two_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "x"], [], [1, 5], [2, 6]):
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2"):
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "t.xlsx")
    assert columns(read_tables([Source("t", path)])[0].frame) == {"id": [1, 2], "x": [5, 6]}


def test_an_old_index_is_skipped_beside_a_newer_one(tmp_path):
    frame = pd.DataFrame({"Unnamed: 0": [0, 1, 2], "a": [5, 6, 7]}, index=[30, 10, 25])
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert list(read_tables([Source("t", path)])[0].frame) == ["a"]
