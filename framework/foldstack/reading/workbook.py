"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Mapping, Sequence
from typing import IO, Any

from foldstack.errors import InputError, did_you_mean
from foldstack.reading.layout import SAMPLE_ROWS, find_layout
from foldstack.reading.source import Cells, Source, quoted
from foldstack.reading.spelling import spell_value

Grid = Sequence[Sequence[Any]]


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
        sheets = {name: unmerged(book, name) for name in names}
    except CalamineError as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again, or as CSV."
        ) from None
    columns = list(zip(*only_table(source, sheets), strict=True))
    rows = [list(row) for row in zip(*map(spell_column, columns), strict=True)]
    layout = find_layout(source, rows[:SAMPLE_ROWS])
    batch = layout.columns(source, enumerate(rows[layout.first :], layout.first + 1))
    stored = {n for n, at in enumerate(layout.positions) if has_fractions(columns[at])}
    typed = set(range(len(layout.names))) - stored
    return Cells(layout.names, lambda _: [batch], None, typed, stored, layout.notes)


def unmerged(book: Any, name: str) -> Grid:
    """A cell that is merged over several rows holds its value for each of them."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merged:
        for row in grid[top + 1 : bottom + 1]:
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def has_fractions(cells: Sequence[Any]) -> bool:
    """Whether a point in the column's text comes from a stored number, and not from a typist."""
    return any(isinstance(cell, float) and not cell.is_integer() for cell in cells)


def only_table(source: Source, sheets: Mapping[str, Grid]) -> Grid:
    """The one sheet that holds a table. Sheets of one column or one row count as notes."""
    tables = [name for name, grid in sheets.items() if len(grid) > 1 and len(grid[0]) > 1]
    if len(tables) > 1:
        raise InputError(
            f"{source.name} has tables on several sheets ({', '.join(tables)}). "
            f"Choose one, as in {source.key(f'sheet: {quoted(tables[0])}')}."
        )
    return sheets[tables[0]] if tables else max(sheets.values(), key=len, default=[])


def spell_column(cells: Sequence[Any]) -> list[str]:
    # A time of midnight arrives as a bare date, but is spelled like the rest of its column.
    timed = any(isinstance(cell, datetime.datetime) for cell in cells)
    return [
        f"{cell} 00:00:00" if timed and type(cell) is datetime.date else spell_value(cell)
        for cell in cells
    ]
