"""What a cell means, within a file and between files."""

import pandas as pd
import pytest

from foldstack.api import kind_of
from foldstack.errors import InputError
from foldstack.reading import read_tables
from reading.cells import columns, values


def table_of(cells, separator=","):
    return f"id{separator}x\n" + "".join(f'{n}{separator}"{x}"\n' for n, x in enumerate(cells))


def stamps(*texts):
    return [text and pd.Timestamp(text) for text in texts]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["NA", "None", "FR", ""], ["NA", "None", "FR", None]),
        (["NA", "1.5", "", "#DIV/0!", "?"], [None, 1.5, None, None, None]),
        (["20180131", "20180132", ""], [20180131, 20180132, None]),
        (["9007199254740993", "9007199254740992"], [9007199254740993, 9007199254740992]),
        (["9007199254740993", ""], ["9007199254740993", None]),
        (["1" * 25, "1" * 24 + "2"], ["1" * 25, "1" * 24 + "2"]),
        (["0.1", "1e-3", " 2 "], [0.1, 0.001, 2]),
        (["007", "7"], ["007", "7"]),
        (["06037", "06059"], [6037, 6059]),
        (["1,234", "12,345"], [1234, 12345]),
        (["\u22121.5", "(2.5)", "3-", "4"], [-1.5, -2.5, -3, 4]),
        (["(122.1)", "(121.9)"], [-122.1, -121.9]),
        (["(1)", "(2)"], ["(1)", "(2)"]),
        (["$1,234.50", "-$3", "$-4", "($5.00)"], [1234.5, -3, -4, -5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["$1", "$2", "€3"], ["$1", "$2", "€3"]),
        (["7.51%", "100 %", ""], ["7.51%", "100 %", None]),
        (["TRUE", "false"], ["True", "False"]),
        (["Sa\u0303o Paulo", "São\u00a0Paulo", " São Paulo "], ["São Paulo"] * 3),
        (["two\nlines", "one"], ["two\nlines", "one"]),
        (["1.2.10", "3.1.12"], ["1.2.10", "3.1.12"]),
        (["20141009T000000"], stamps("2014-10-09")),
        (["2016-01-01T01:00:00+02:00", "NA"], stamps("2015-12-31 23:00", None)),
        (["Jan 5, 2016 12:30 AM", "5-Feb-16"], stamps("2016-01-05 00:30", "2016-02-05")),
        (["01/02/2016", "13/02/2016"], stamps("2016-02-01", "2016-02-13")),
        (["01/02/2016", "01/13/2016"], stamps("2016-01-02", "2016-01-13")),
    ],
)
def test_cells(read, cells, expected):
    assert values(read(table_of(cells)).frame["x"]) == expected


@pytest.mark.parametrize("cells", [["inf", "1e39", "-inf", "2.5"], ["inf", "1e39", "-inf", "2,5"]])
def test_values_that_no_model_takes_are_missing_and_counted(read, cells):
    table = read(table_of(cells))
    assert values(table.frame["x"]) == [None, None, None, 2.5]
    assert "3 infinite or too large" in table.notes[0]


def test_ids_keep_their_exact_text(read):
    ids = ["007", "9007199254740993", "1e5", "1.0"]
    assert values(read(table_of(ids), spell=[-1]).spelled["x"]) == ids


@pytest.mark.parametrize(
    ("late", "expected"),
    [("1.7", 1.7), ("70000", 70000), ("NA", None), ("9007199254740993", 9007199254740993)],
)
def test_a_late_cell_widens_whole_numbers(read, small_blocks, late, expected):
    assert values(read(table_of(["1"] * 50 + [late])).frame["x"]) == [1] * 50 + [expected]


@pytest.mark.parametrize(
    ("late", "expected"),
    [("NA", [1.5, None]), ("1,000.5", [1.5, 1000.5]), ("x", ["1.50", "x"]), ("inf", [1.5, None])],
)
def test_a_late_cell_among_decimals_loses_nothing(read, small_blocks, late, expected):
    content = table_of(["1.50"] * 50 + [late])
    assert values(read(content).frame["x"]) == expected[:1] * 50 + expected[1:]
    assert values(read(content, spell=["x"]).spelled["x"]) == ["1.50"] * 50 + [late]


@pytest.mark.parametrize(
    ("train", "test", "expected"),
    [
        (["1", "2.50"], ["A", "1"], (["1", "2.50"], ["A", "1"])),
        (["1.5", "2"], ["", ""], ([1.5, 2], [None, None])),
        (["FR", "DE"], ["NA", ""], (["FR", "DE"], ["NA", None])),
        (["2016-01-31"], [""], (stamps("2016-01-31"), [None])),
        (["2016-01-31"], ["42402.5"], (stamps("2016-01-31"), stamps("2016-02-02 12:00"))),
        (["13/02/2016"], ["01/02/2016"], (stamps("2016-02-13"), stamps("2016-02-01"))),
    ],
)
def test_a_column_has_one_kind_in_all_files(source, train, test, expected):
    tables = read_tables([source(table_of(train), "a"), source(table_of(test), "b")])
    assert tuple(values(table.frame["x"]) for table in tables) == expected
    assert len({kind_of(table.frame["x"]) for table in tables}) == 1


def test_new_rows_follow_known_names_and_kinds(source):
    [table] = read_tables([source("ZIP Code,n\n01,2\n")], like={"zip_code": "text", "n": "numeric"})
    assert columns(table.frame) == {"zip_code": ["01"], "n": [2]}
    with pytest.raises(InputError, match=r'"n" should hold numbers, but has "two" in data row 1'):
        read_tables([source("m,n\n1,two\n")], like={"n": "numeric"})


@pytest.mark.parametrize(
    ("cells", "setting", "expected"),
    [
        (["01/02/2016"], {"date_format": "%d/%m/%Y"}, stamps("2016-02-01")),
        (["01/02/2016"], {"date_format": "%m/%d/%Y"}, stamps("2016-01-02")),
        (["01.02.16"], {"date_format": "%d.%m.%y"}, stamps("2016-02-01")),
        (["1.234"], {"decimal": ","}, [1234]),
        (["1.234"], {"decimal": "."}, [1.234]),
        (["1,234"], {"decimal": ","}, [1.234]),
    ],
)
def test_an_ambiguity_names_the_setting_that_settles_it(read, cells, setting, expected):
    content = table_of(cells, ";")
    with pytest.raises(InputError, match=f'"x" is ambiguous: "{cells[0]}" in data row 1') as error:
        read(content)
    [(key, value)] = setting.items()
    assert f'data.read: {{t.csv: {{{key}: "{value}"}}}}' in str(error.value)
    assert values(read(content, **setting).frame["x"]) == expected


def test_a_stray_word_is_reported_with_the_setting_that_overrides_it(read):
    content = table_of(["1", "2", "about 3"])
    [note] = read(content).notes
    assert '"about 3" in data row 3' in note
    assert "types: {x: numeric}" in note
    table = read(content, types={"X": "numeric"})
    assert values(table.frame["x"]) == [1, 2, None]
    assert "read 1 of its cells as missing" in table.notes[0]


def test_compact_dates_are_read_on_request(read):
    table = read(table_of(["20161001"]), types={"x": "date"})
    assert values(table.frame["x"]) == stamps("2016-10-01")


def test_a_type_for_an_unknown_column_is_refused(read):
    with pytest.raises(InputError, match=r'names no column\. Did you mean "price"'):
        read("id,price\n1,2\n", types={"prise": "text"})


def test_lookalike_levels_stay_apart_and_are_reported(source):
    train, test = read_tables(
        [source(table_of(["Male", "a", "A"]), "train"), source(table_of(["male"]), "test")]
    )
    assert values(test.frame["x"]) == ["male"]
    assert not train.notes
    assert '"male" and "Male"' in test.notes[0]


@pytest.mark.parametrize("date_format", ["%d-%b-%Y", "%Y%m%d"])
def test_a_date_format_without_an_order_leaves_other_columns_to_prove_theirs(read, date_format):
    days = read("a,b\n1,01/03/2016\n2,13/03/2016\n", date_format=date_format).frame["b"]
    assert days.dt.month.tolist() == [3, 3]


def test_only_a_year_of_two_digits_gets_a_century(read):
    days = read("a,b\n1,0001-01-01T00:00:00Z\n2,31/01/16\n").frame["b"]
    assert days.dt.year.tolist() == [1, 2016]


@pytest.mark.parametrize("header", ["id,0", "ImageId,1", "row_id,2019"])
def test_a_header_that_names_an_id_may_name_its_other_column_by_a_number(read, header):
    assert list(read(f"{header}\nab,0.5\ncd,0.5\n").frame) == header.split(",")


def test_many_short_dates_are_text_with_the_advice_that_reads_them(source):
    days = pd.date_range("2016-12-01", periods=65)
    written = [f"{day.day}.{day.month}.{day:%y}" for day in days]
    [note] = read_tables([source(table_of(written))])[0].notes
    assert "may be versions" in note and "types: {x: date}" in note
    [table] = read_tables([source(table_of(written), types={"x": "date"})])
    assert values(table.frame["x"]) == list(days)
