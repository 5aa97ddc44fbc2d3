"""Delimited text, a block at a time.

Arrow parses each block that has one tidy row per line. The `csv` module takes any other block,
because it is strict about quotes and knows the line of a fault.
"""

import codecs
import csv
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from foldstack.errors import InputError
from foldstack.reading.layout import Layout, find_layout, usual_length
from foldstack.reading.rows import Row
from foldstack.reading.source import Cells, Source
from foldstack.reading.spelling import blank_as_null, is_text
from foldstack.reading.text import (
    MAX_LINE_BYTES,
    as_utf8,
    first_lines,
    likeliest_separator,
    next_line,
    sample_rows,
)

BLOCK_BYTES = 2**23
BLOCK_BYTES_PER_COLUMN = 2**13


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
    every = range(len(layout.names))
    return Cells(layout.names, text.batches, separator, every, notes=layout.notes)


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

    def batches(self, decimals: Container[int]) -> Iterator[list[pa.Array]]:
        size = max(BLOCK_BYTES, BLOCK_BYTES_PER_COLUMN * self.length)
        start = self.file.seek(self.start)
        counted, above = 0, 0
        while block := self.file.read(size) + next_line(self.source, self.file):
            floats = {at for n, at in enumerate(self.layout.positions) if n in decimals}
            columns = self.by_arrow(block, floats)
            if columns is None and floats:
                columns = self.by_arrow(block, ())
            if columns is None:
                above += self.lines_between(counted, start)
                counted = start
                rows = self.by_line(start, start + len(block), above)
                columns = self.layout.columns(self.source, rows)
            yield columns
            start = self.file.tell()

    def by_arrow(self, block: bytes, floats: Container[int]) -> list[pa.Array] | None:
        if self.padded:
            return None
        types = {
            str(at): pa.float64() if at in floats else pa.string() for at in range(self.length)
        }
        chunk = max(len(block) // 4, 2**20)
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=list(types), block_size=chunk),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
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
    if len(columns) == 1 and is_text(columns[0]):  # Here, a line of spaces parses as a row.
        columns = [blank_as_null(columns[0])]
    if not all(column.null_count for column in columns):
        return columns
    written = np.zeros(len(columns[0]), dtype=bool)
    for column in columns:
        written |= column.is_valid().to_numpy(zero_copy_only=False)
    keep = pa.array(written)
    return [column.filter(keep) for column in columns]
