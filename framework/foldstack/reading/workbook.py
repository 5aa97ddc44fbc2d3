"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Mapping, Sequence
from functools import partial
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
        sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
        sheets = {
            name: sheet(name).to_python(skip_empty_area=False)
            for name in (book.sheet_names if wanted is None else [wanted])
        }
    except CalamineError as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again, or as CSV."
        ) from None
    columns = list(zip(*only_table(source, sheets), strict=True))
    rows = [list(row) for row in zip(*map(spell_column, columns), strict=True)]
    layout = find_layout(source, rows[:SAMPLE_ROWS])
    batch = layout.columns(source, enumerate(rows[layout.first :], layout.first + 1))
    localised = {n for n, at in enumerate(layout.positions) if not has_fractions(columns[at])}
    return Cells(layout.names, lambda _: [batch], localised=localised, notes=layout.notes)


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
