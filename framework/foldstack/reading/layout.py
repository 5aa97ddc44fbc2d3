"""Where the table lies in a grid of text: its header, and the columns that hold something."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from textwrap import shorten

import pyarrow as pa

from foldstack.errors import InputError
from foldstack.reading.rows import (
    Row,
    filled,
    gives_units,
    holds_name,
    is_data,
    is_title,
    names_groups,
)
from foldstack.reading.source import Source

SAMPLE_ROWS = 100


@dataclass(frozen=True)
class Layout:
    names: list[str]
    positions: list[int]
    """Where in a row each name's cell is. All other cells must be blank."""
    first: int
    """How many rows lie above the data."""
    notes: list[str]

    def columns(self, source: Source, rows: Iterable[tuple[int, Row]]) -> list[pa.Array]:
        """Numbered rows as columns. Blank rows are skipped, and ragged ones refused."""
        width = self.positions[-1] + 1
        gaps = sorted(set(range(width)).difference(self.positions))
        kept = []
        for line, row in rows:
            if not any(map(str.strip, row)):
                continue
            if len(row) < width or filled(row[width:]) or filled([row[gap] for gap in gaps]):
                fix = (
                    "If the file is cut short, fetch it again. Else complete or remove the row."
                    if len(row) < width
                    else "Name every column, and quote values that hold the separator."
                )
                raise InputError(
                    f"{source.name}, line {line}: the row {shown(row)} has {len(row)} "
                    f"{'value' if len(row) == 1 else 'values'}, "
                    f"but the table has {len(self.names)} columns. {fix}"
                )
            kept.append(row)
        return [pa.array([row[at] or None for row in kept], pa.string()) for at in self.positions]


def shown(row: Row) -> str:
    return f'"{shorten(", ".join(row[at][:40] for at in filled(row)), 70, placeholder=" ...")}"'


def usual_length(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells in a row, and how many rows have it."""
    lengths = Counter(len(row) for row in rows if filled(row))
    return max(lengths.items(), key=lambda item: item[::-1], default=(0, 0))


def find_layout(source: Source, sample: Sequence[Row]) -> Layout:
    """The layout of a table, from the first rows of its file or sheet."""
    rows = [[cell.strip() for cell in row] for row in sample]
    if not any(map(any, rows)):
        raise InputError(f"{source.name} is empty. Fetch or export it again.")
    length, _ = usual_length(rows)
    used = {position for row in rows if len(row) == length for position in filled(row)}
    if source.options.names:
        return named_layout(source, source.options.names, rows, length)

    written = [at for at, row in enumerate(rows) if any(row)]
    top = next((at for at in written if not is_title(rows[at], used)), written[0])
    body = [rows[at] for at in written if at > top]
    if len(body) > 1 and names_groups(rows[top], body[0], body[1]):
        top = written[written.index(top) + 1]
        body = body[1:]
    header = rows[top]
    if is_data(header, body) and not holds_name(header, source.expected):
        raise InputError(
            f"{source.name} seems to have no header: its first row is {shown(header)}. "
            f"Name the columns in order, with {source.key('names: [...]')}. "
            "If that row is the header, list its names."
        )
    named = filled(header)
    positions = sorted({*named, *(at for at in used if at < named[-1])})
    notes = []
    if top > written[0]:
        notes.append(f"{source.name}: skipped {shown(rows[written[0]])} above the header.")
    if len(body) > 3 and gives_units(body[0], body[1:]):
        notes.append(f"{source.name}: skipped {shown(body[0])} below the header: it is no data.")
        top = written[written.index(top) + 1]
    return Layout([header[at] for at in positions], positions, top + 1, notes)


def named_layout(source: Source, names: list[str], rows: list[Row], length: int) -> Layout:
    if length < len(names) or all(any(row[len(names) :]) for row in rows if any(row)):
        raise InputError(
            f"{source.name} has {length} columns, but {source.key('names: [...]')} "
            f"lists {len(names)}. Give one name for each."
        )
    top = next(at for at, row in enumerate(rows) if any(row))
    # One glob may cover files with and without a header.
    is_header = [cell.casefold() for cell in rows[top][: len(names)]] == [
        name.casefold() for name in names
    ]
    return Layout(list(names), list(range(len(names))), top + is_header, [])
