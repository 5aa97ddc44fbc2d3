"""Damaged files end in a message that names the file and the place."""

import bz2
import gzip
import io
import lzma
import zipfile
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from foldstack.errors import InputError
from foldstack.reading import ReadOptions, Source, read_tables
from reading.forms import FORMS

ROWS = "id,name,x\n" + "".join(f"{n},w{n},{n}.5\n" for n in range(30))
FRAME = pd.read_csv(io.StringIO(ROWS))


def archive(*contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as zipped:
        for n, content in enumerate(contents):
            zipped.writestr(f"{n}.csv", content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff\n \n,,\n", "is empty"),
        ("id,x\n", "a header but no rows"),
        ("id,x,x\n1,2,3\n", 'repeats "x", in columns 2 and 3'),
        ("id,x\na,1\nb,2\nTotal,3\n", 'the last row, "Total", holds the sum of "x"'),
        (bytes(range(256)), "encoding"),
        ("id,x\n1,Köln\n2,Genève\n".encode() + b"3,Malm\xf6\n", "line 4 is in another encoding"),
        (archive(ROWS, ROWS), r"holds 2 files \(0.csv, 1.csv\)"),
        (archive(), "holds no table"),
    ],
    ids=lambda value: str(len(value)),
)
def test_unusable_files(read, content, message):
    with pytest.raises(InputError, match=f"^t.csv.*{message}"):
        read(content)


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("30,w", "has 2 values, but the table has 3 columns"),
        ("30,w\n31,w,1\n", "has 2 values"),
        ("30,Doe, J,1\n31,w,1\n", "has 4 values"),
        ('30,w,"1', "quote"),
        ('30,w,"1\n31,w,1\n', "quote"),
    ],
)
def test_a_ragged_or_cut_row_is_named_by_its_line(read, request, in_blocks, ending, message):
    if in_blocks:
        request.getfixturevalue("small_blocks")
    with pytest.raises(InputError, match=f"t.csv, line 32: .*{message}"):
        read(ROWS + ending)


@pytest.mark.parametrize("form", ["gzip", "zip", "excel", "feather", "parquet"])
def test_a_cut_download_is_refused(form, tmp_path):
    path = FORMS[form](FRAME, tmp_path / "t")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        read_tables([Source("t", path)])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, archive])
def test_unpacking_stops_at_the_limit(read, monkeypatch, pack):
    monkeypatch.setattr("foldstack.reading.files.ALWAYS_UNPACKED_BYTES", 10_000)
    monkeypatch.setattr("foldstack.reading.files.MAX_EXPANSION", 10)
    assert len(read(pack(b"a,b\n" + b"1,2\n" * 2000)).frame) == 2000
    with pytest.raises(InputError, match=r"unpacks to more than .* unpack it yourself"):
        read(pack(b"a,b\n" + b"1,2\n" * 20_000))


def test_lines_and_columns_have_limits(read, monkeypatch):
    with pytest.raises(InputError, match=r"20,001 columns\. The limit is 20,000"):
        read(",".join(f"c{n}" for n in range(20_001)))
    monkeypatch.setattr("foldstack.reading.text.MAX_LINE_BYTES", 100)
    with pytest.raises(InputError, match="a line longer than the limit"):
        read(ROWS + "x" * 100)


def test_a_missing_file_suggests_its_neighbour(source, tmp_path):
    source(ROWS, "train.csv")
    with pytest.raises(InputError, match=r'Did you mean "train\.csv"'):
        read_tables([Source("t", tmp_path / "trian.csv")])


@pytest.mark.parametrize(
    "options",
    [
        {"separator": "::"},
        {"encoding": "klingon"},
        {"date_format": "dd/mm/yyyy"},
        {"decimal": ",", "thousands": ","},
    ],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


PIECES = st.sampled_from(
    [*',,,;\t"\n\n\n\r .-%$#(0123a\0é', "NA", "1e999", "1.234", "01/02/2016", "Total", "9" * 20]
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["", "a,b\n", "a;b;c\n1;2;3\n"]), st.lists(PIECES, max_size=25))
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, top, pieces):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes((top + "".join(pieces)).encode())
    with suppress(InputError):
        [table] = read_tables([Source("t", path)], spell=[0])
        assert [len(text) for text in table.spelled.values()] == [len(table.frame)]
