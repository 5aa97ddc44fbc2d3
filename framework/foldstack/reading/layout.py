"""Where the table lies in a grid of text: its header, and the columns that hold something."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa

from foldstack.errors import InputError
from foldstack.reading.numbers import MISSING
from foldstack.reading.source import Source

Row = list[str]
SAMPLE_ROWS = 100
NUMBER_OR_DATE = re.compile(r"[-+]?[.,]?\d[\d.,:/ T-]*([eE][-+]?\d+)?Z?")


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
                    "The file may be cut short: fetch it again, or complete the row."
                    if len(row) < width
                    else "Name every column, and quote values that hold the separator."
                )
                raise InputError(
                    f"{source.name}, line {line}: this row has {len(row)} values, "
                    f"but the table has {len(self.names)} columns. {fix}"
                )
            kept.append(row)
        return [pa.array([row[at] or None for row in kept], pa.string()) for at in self.positions]


def filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip()]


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
    if is_data(header, body):
        raise InputError(
            f"{source.name} seems to have no header: its first row is "
            f"{', '.join(header[:6])[:100]}{', ...' if len(header) > 6 else ''}. "
            f"Name the columns in order, with {source.key('names: [...]')}."
        )
    positions = sorted({*filled(header), *(at for at in used if at < filled(header)[-1])})
    above = [" ".join(rows[at]).strip()[:60] for at in written if at < top]
    notes = (
        [f'{source.name}: skipped what stands above the header ("{above[0]}").'] if above else []
    )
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


def is_title(row: Row, used: set[int]) -> bool:
    """Whether a row is too sparse to be the header of a table with these columns."""
    cells = filled(row)
    if row[0].startswith("#") and len(row) < len(used):
        return True
    lacks_only_index = used.difference(cells) == {min(used)}
    return 2 * len(cells) <= len(used) and not lacks_only_index


def names_groups(row: Row, below: Row, further: Row) -> bool:
    """Whether a row with gaps stands above the true header, naming groups of its columns."""
    return (
        bool(set(filled(below)[1:]).difference(filled(row)))
        and not any(map(NUMBER_OR_DATE.fullmatch, below))
        and any(map(NUMBER_OR_DATE.fullmatch, further))
    )


def is_data(header: Row, body: Sequence[Row]) -> bool:
    """Whether the supposed header looks like the rows below it."""
    recurring = 0
    for position, name in enumerate(header):
        if name and name not in MISSING and not NUMBER_OR_DATE.fullmatch(name):
            cells = [row[position] for row in body if position < len(row)]
            values = [cell for cell in cells if cell and cell not in MISSING]
            if values and all(map(NUMBER_OR_DATE.fullmatch, values)):
                return False
            recurring += name in values
    if recurring and 2 * recurring >= len(header):
        return True
    figures = [name for name in header if NUMBER_OR_DATE.fullmatch(name)]
    return bool(figures and body) and (recurring > 0 or not label_columns(figures, header))


def label_columns(figures: Row, header: Row) -> bool:
    """Whether the numbers in a header are classes, years or pandas' default column names."""
    if len(figures) == len(filled(header)):
        return len(figures) > 1 and figures == [str(n) for n in range(len(figures))]
    if len(figures) < 2 or not all(re.fullmatch(r"-?\d{1,8}", name) for name in figures):
        return False
    return all(int(left) < int(right) for left, right in pairwise(figures))
