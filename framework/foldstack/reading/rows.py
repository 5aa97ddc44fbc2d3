"""Telling a header from the titles above it, the units below it, and data."""

import re
from collections.abc import Container, Sequence
from itertools import pairwise

from foldstack.reading.numbers import MISSING

Row = list[str]
NUMBER_OR_DATE = re.compile(r"[-+]?[.,]?\d[\d.,:/ T-]*([eE][-+]?\d+)?Z?")
ID_NAME = re.compile(r"(?i:(\w+[_ ])?id)|\w*[a-z]I[dD]")


def filled(row: Row) -> list[int]:
    return [position for position, cell in enumerate(row) if cell.strip()]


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


def gives_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row has words or dashes over the columns of figures, and nothing over the rest."""
    units = 0
    for position, cell in enumerate(row):
        if cell != "-" and cell in MISSING:
            continue
        if NUMBER_OR_DATE.fullmatch(cell):
            return False
        if holds_figures(values_at(position, below)):
            units += 1
        elif not re.fullmatch(r"-+|[\[(].*[\])]", cell):
            return False
    return units > 0 and len(row) > 1


def values_at(position: int, rows: Sequence[Row]) -> Row:
    return [row[position] for row in rows if position < len(row) and row[position] not in MISSING]


def holds_figures(values: Row) -> bool:
    return bool(values) and all(map(NUMBER_OR_DATE.fullmatch, values))


def is_data(header: Row, body: Sequence[Row]) -> bool:
    """Whether the supposed header looks like the rows below it."""
    recurring = 0
    for position, name in enumerate(header):
        if name not in MISSING and not NUMBER_OR_DATE.fullmatch(name):
            values = values_at(position, body)
            if holds_figures(values) or (ID_NAME.fullmatch(name) and name not in values):
                return False
            recurring += name in values
    if recurring and 2 * recurring >= len(header):
        return True
    figures = [name for name in header if NUMBER_OR_DATE.fullmatch(name)]
    return bool(figures and body) and (recurring > 0 or not label_columns(figures, header))


def holds_name(row: Row, names: Container[str]) -> bool:
    """A short number proves nothing: any row of data may hold one of pandas' default names."""
    return any(cell in names and not re.fullmatch(r"\d{0,3}", cell) for cell in row)


def label_columns(figures: Row, header: Row) -> bool:
    """Whether the numbers in a header are classes, years or pandas' default column names."""
    if len(figures) == len(filled(header)):
        return len(figures) > 1 and figures == [str(n) for n in range(len(figures))]
    if len(figures) < 2 or not all(re.fullmatch(r"-?\d{1,8}", name) for name in figures):
        return False
    return all(int(left) < int(right) for left, right in pairwise(figures))
