"""Delimited text, a block at a time.

Arrow parses each block that has one tidy row per line. The `csv` module takes any other block,
because it is strict about quotes and knows the line of a fault.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foldstack.errors import InputError
from foldstack.reading.layout import SAMPLE_ROWS, Layout, Row, filled, find_layout, usual_length
from foldstack.reading.source import Cells, Source

SEPARATORS = "\t;,|"  # A tie goes to the earlier: commas also stand inside numbers and text.
BLOCK_BYTES = 2**24
BLOCK_BYTES_PER_COLUMN = 2**13
SAMPLE_BYTES = 2**18
MAX_LINE_BYTES = 2**26


def delimited_cells(source: Source, file: IO[bytes]) -> Cells:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
    file = as_utf8(source, file)
    start = file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
    head = first_lines(source, file)
    hint = re.fullmatch(r'"?sep=([\t -~])"?\s*', head[0]) if head else None
    lines = ["\n", *head[1:]] if hint else head
    separator = source.options.separator or (hint[1] if hint else likeliest_separator(lines))
    rows, ends = sample_rows(lines, separator)
    layout = find_layout(source, rows)
    above = ends[layout.first - 1] if layout.first else 0
    top = lines[max(above - 1, 0)]
    text = Delimited(
        source,
        file,
        layout,
        separator,
        padded=separator == " " or 0 < top.count(separator) == top.count(separator + " "),
        length=max(usual_length(rows[layout.first :])[0], layout.positions[-1] + 1),
        start=start + len("".join(head[:above]).encode()),
    )
    return Cells(layout.names, text.batches, separator, layout.notes)


def as_utf8(source: Source, file: IO[bytes]) -> IO[bytes]:
    """The file itself where Arrow can take it as it is, or else a converted copy."""
    encoding = source.options.encoding
    if encoding is None and is_utf8(file):
        start = file.read(SAMPLE_BYTES)
        file.seek(0)
        if b"\n" in start or b"\r" not in start:
            return file
        encoding = "utf-8"
    data = file.read()
    try:
        text = data.decode(encoding or likeliest_encoding(data))
    except UnicodeError:
        raise InputError(
            f"{source.name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            f"Save it as UTF-8, or name its encoding, as in {source.key('encoding: cp1251')}."
        ) from None
    return io.BytesIO(text.replace("\r\n", "\n").replace("\r", "\n").encode())


def is_utf8(file: IO[bytes]) -> bool:
    try:
        for _ in codecs.iterdecode(iter(lambda: file.read(2**20), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    finally:
        file.seek(0)
    return True


def likeliest_encoding(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    return match.encoding if match else "utf-8"


def next_line(source: Source, file: IO[bytes]) -> bytes:
    line = file.readline(MAX_LINE_BYTES)
    if len(line) == MAX_LINE_BYTES:
        raise InputError(
            f"{source.name} has a line longer than the limit of {MAX_LINE_BYTES // 2**20} MiB. "
            "A table has one row on each line."
        )
    return line


def first_lines(source: Source, file: IO[bytes]) -> list[str]:
    lines: list[str] = []
    while (file.tell() < SAMPLE_BYTES or len(lines) < 10) and (line := next_line(source, file)):
        lines.append(line.decode())
    if lines and "\0" in lines[0]:
        raise InputError(
            f"{source.name} is not CSV, Excel, Parquet or Feather. If it is text, name its "
            f"encoding, as in {source.key('encoding: utf-16-le')}."
        )
    return lines


def sample_rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):  # The full read reports it, with its line.
        for row in islice(reader, SAMPLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def likeliest_separator(lines: list[str]) -> str:
    """The separator that splits the most rows, and then the one that splits them evenly."""

    def merit(separator: str) -> tuple[int, bool]:
        rows = [row for row in sample_rows(lines, separator)[0] if filled(row)]
        if usual_length(rows)[0] < 2:
            return 0, separator == ","
        return sum(len(row) > 1 for row in rows), len({len(row) for row in rows[-10:]}) == 1

    return max(SEPARATORS, key=merit)


@dataclass(frozen=True)
class Delimited:
    source: Source
    file: IO[bytes]
    layout: Layout
    separator: str
    padded: bool
    """Whether a space follows each separator."""
    length: int
    """The cells in a usual row, blank ones at its end included."""
    start: int

    def batches(self) -> Iterator[list[pa.Array]]:
        size = max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * self.length)
        start = self.file.seek(self.start)
        counted, above = 0, 0
        while block := self.file.read(size) + next_line(self.source, self.file):
            columns = None if self.padded else self.by_arrow(block)
            if columns is None:
                above += self.lines_between(counted, start)
                counted = start
                rows = self.by_line(start, start + len(block), above)
                columns = self.layout.columns(self.source, rows)
            yield columns
            start = self.file.tell()

    def by_arrow(self, block: bytes) -> list[pa.Array] | None:
        names = [str(position) for position in range(self.length)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, block_size=max(len(block) // 4, 2**20)),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if b'"' in block and not quotes_close_on_their_lines(block, len(table)):
            return None
        cells = table.columns
        others = set(range(self.length)).difference(self.layout.positions)
        if any(cells[position].null_count < len(table) for position in others):
            return None
        return without_blank_rows([cells[at].combine_chunks() for at in self.layout.positions])

    def lines_between(self, start: int, stop: int) -> int:
        self.file.seek(start)
        sizes = (min(BLOCK_BYTES, stop - at) for at in range(start, stop, BLOCK_BYTES))
        return sum(self.file.read(size).count(b"\n") for size in sizes)

    def by_line(self, start: int, stop: int, above: int) -> Iterator[tuple[int, Row]]:
        """Numbered rows from `start`, up to the first that ends at `stop` or later."""
        self.file.seek(start)
        lines = iter(lambda: next_line(self.source, self.file), b"")
        reader = csv.reader(
            (line.decode().replace("\r\n", "\n") for line in lines),
            delimiter=self.separator,
            skipinitialspace=self.padded,
            strict=True,
        )
        line = above + 1
        try:
            for row in reader:
                yield line, row
                line = above + reader.line_num + 1
                if self.file.tell() >= stop:
                    return
        except csv.Error as error:
            raise InputError(
                f"{self.source.name}, line {line}: a quote or a line break is out of place "
                f"({error}). The file may be cut short. Inside quotes, a quote is written twice."
            ) from None


def quotes_close_on_their_lines(block: bytes, rows: int) -> bool:
    """Arrow lets an unclosed quote swallow the rows after it, without a word."""
    block = block.rstrip()
    last = block[block.rfind(b"\n") + 1 :]
    return rows == block.count(b"\n") + 1 and last.count(b'"') % 2 == 0


def without_blank_rows(columns: list[pa.Array]) -> list[pa.Array]:
    if not all(column.null_count for column in columns):
        return columns
    written = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        written |= column.is_valid().to_numpy(zero_copy_only=False)
    keep = pa.array(written)
    return [column.filter(keep) for column in columns]
