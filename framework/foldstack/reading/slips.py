"""Slips of hand-made tables that read without a fault, but would mislead a model."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from foldstack.api import kind_of
from foldstack.errors import InputError
from foldstack.reading.source import Source, Table

FEW_LEVELS = 100
SHORTEST_WORD = 3
"""Shorter levels are codes, in which letter case may carry meaning."""


def refuse_totals(source: Source, frame: pd.DataFrame) -> None:
    """A spreadsheet's last row of sums would pass for a row of data."""
    label = str(frame.iloc[-1, 0])
    if len(frame) < 3 or not re.fullmatch(r"(?i)(grand )?(totals?|sum):?", label):
        return
    for name, column in frame.items():
        if kind_of(column) == "numeric":
            values = column.to_numpy(np.float64)
            if values[-1] and np.isclose(values[-1], np.nansum(values[:-1])):
                raise InputError(
                    f'{source.name}: the last row, "{label}", holds the sum of "{name}". '
                    "Remove that row."
                )


def note_lookalikes(tables: Sequence[Table]) -> None:
    """Warn of levels such as `Male` and `male`, within a table or between tables."""
    seen: dict[str, dict[str, str]] = defaultdict(dict)
    for table in tables:
        for name, column in table.frame.select_dtypes("category").items():
            levels = column.cat.categories
            for level in levels if len(levels) <= FEW_LEVELS else ():
                word = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
                other = seen[name].setdefault(word, level)
                if other != level and len(word) >= SHORTEST_WORD:
                    table.notes.append(
                        f'{table.name}: column "{name}" keeps "{level}" and "{other}" as two '
                        "levels. If they mean the same, spell them alike."
                    )
                    break


def refuse_other_clocks(
    tables: Sequence[Table], clocks: Sequence[Mapping[str, str | None]]
) -> None:
    """Parquet's durations read as `90` and its times as `09:30:00.000000`, unlike most text."""
    for (table, own), (other, theirs) in permutations(zip(tables, clocks, strict=True), 2):
        for name, clock in own.items():
            if not clock or theirs.get(name, clock) or kind_of(table.frame[name]) != "text":
                continue
            stored, written = (each.frame[name].cat.categories for each in (table, other))
            forms = [levels.str.replace(r"\d+", "0", regex=True) for levels in (stored, written)]
            if len(stored) and len(written) and not forms[0].isin(forms[1]).any():
                raise InputError(
                    f'{table.name}: column "{name}" stores {clock}, which read as "{stored[0]}", '
                    f'but {other.name} writes them as "{written[0][:60]}". Save both tables in '
                    "one format, or that column as text in both."
                )


def note_other_spellings(tables: Sequence[Table], are_typed: Sequence[bool]) -> None:
    """A workbook holds 0.075 where a text file says `7.5%`."""
    for table, is_typed in zip(tables[1:], are_typed[1:], strict=True):
        first = tables[0]
        for name in table.frame.select_dtypes("category") if is_typed != are_typed[0] else ():
            if name in table.spelled or name not in first.frame:
                continue
            own, known = (each.frame[name].cat.categories for each in (table, first))
            if len(own) and len(known) and not own.isin(known).any():
                table.notes.append(
                    f'{table.name}: column "{name}" has values such as "{own[0][:60]}", and none '
                    f'of those in {first.name}, such as "{known[0][:60]}". If they mean the same, '
                    "save both tables in one format."
                )
