"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Mapping, Sequence
from typing import IO, Any, NamedTuple

from foldstack.errors import InputError, did_you_mean
from foldstack.reading.layout import SAMPLE_ROWS, find_layout
from foldstack.reading.source import Cells, Source, quoted
from foldstack.reading.spelling import spell_value

Corner = tuple[int, int]


class Sheet(NamedTuple):
    grid: Sequence[Sequence[Any]] = ()
    merged: Sequence[tuple[Corner, Corner]] = ()


def workbook_cells(source: Source, file: IO[bytes]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    wanted = source.options.sheet
    try:
        book = CalamineWorkbook.from_filelike(file)
        if wanted is not None and wanted not in book.sheet_names:
            raise InputError(
                f'{source.name} has no sheet "{wanted}".{did_you_mean(wanted, book.sheet_names)}'
            )
        names = book.sheet_names if wanted is None else [wanted]
        sheets = {name: read_sheet(book, name) for name in names}
    except CalamineError as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again, or as CSV."
        ) from None
    sheet = only_table(source, sheets)
    columns = list(zip(*sheet.grid, strict=True))
    rows = [list(row) for row in zip(*map(spell_column, columns), strict=True)]
    layout = find_layout(source, rows[:SAMPLE_ROWS])
    for (top, left), (bottom, _) in sheet.merged:  # Such a cell holds its value for each row.
        for row in rows[top + 1 : bottom + 1] if top >= layout.first else ():
            row[left : left + 1] = rows[top][left : left + 1]
    batch = layout.columns(source, enumerate(rows[layout.first :], layout.first + 1))
    stored = {n for n, at in enumerate(layout.positions) if has_fractions(columns[at])}
    typed = set(range(len(layout.names))) - stored
    return Cells(layout.names, lambda _: [batch], None, typed, stored, layout.notes)


def read_sheet(book: Any, name: str) -> Sheet:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    return Sheet(sheet.to_python(skip_empty_area=False), merged)


def has_fractions(cells: Sequence[Any]) -> bool:
    """Whether a point in the column's text comes from a stored number, and not from a typist."""
    return any(isinstance(cell, float) and not cell.is_integer() for cell in cells)


def only_table(source: Source, sheets: Mapping[str, Sheet]) -> Sheet:
    """The one sheet that holds a table. Sheets of one column or one row count as notes."""
    tables = [name for name, (grid, _) in sheets.items() if len(grid) > 1 and len(grid[0]) > 1]
    if len(tables) > 1:
        raise InputError(
            f"{source.name} has tables on several sheets ({', '.join(tables)}). "
            f"Choose one, as in {source.key(f'sheet: {quoted(tables[0])}')}."
        )
    longest = max(sheets.values(), key=lambda sheet: len(sheet.grid), default=Sheet())
    return sheets[tables[0]] if tables else longest


def spell_column(cells: Sequence[Any]) -> list[str]:
    # A time of midnight arrives as a bare date, but is spelled like the rest of its column.
    timed = any(isinstance(cell, datetime.datetime) for cell in cells)
    return [
        f"{cell} 00:00:00" if timed and type(cell) is datetime.date else spell_value(cell)
        for cell in cells
    ]
