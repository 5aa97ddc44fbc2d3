"""Small operations on tables that keep to the three kinds of column."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from foldstack.api.columns import Kind, as_text, find_column, kind_of
from foldstack.api.component import Array
from foldstack.errors import InputError, did_you_mean

FLOAT32_MAX = float(np.finfo(np.float32).max)


def table_of(columns: Mapping[str, Any], rows: int) -> pd.DataFrame:
    return pd.DataFrame(dict(columns), index=pd.RangeIndex(rows), copy=False)


def take(frame: pd.DataFrame, rows: Array | slice) -> pd.DataFrame:
    return frame.iloc[rows].reset_index(drop=True)


def trimmed(frame: pd.DataFrame) -> pd.DataFrame:
    """Without levels that no row has, which would weigh on each chunk and disturb its key."""
    frame = frame.copy(deep=False)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            frame[name] = frame[name].cat.remove_unused_categories()
    return frame


def stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One table below the other. A column that one lacks is missing there."""
    if len(frames) == 1:
        return frames[0]
    columns = {}
    for name in dict.fromkeys(name for frame in frames for name in frame):
        model = next(frame[name] for frame in frames if name in frame)
        parts = [
            frame[name] if name in frame else blank_like(model, len(frame)) for frame in frames
        ]
        if kind_of(model) == "text":
            texts = [part.cat.rename_categories(part.cat.categories.astype(str)) for part in parts]
            columns[name] = union_categoricals(texts, sort_categories=True)
        else:
            columns[name] = np.concatenate([part.to_numpy() for part in parts])
    return table_of(columns, sum(map(len, frames)))


def blank_like(column: pd.Series, rows: int) -> pd.Series:
    return column.iloc[:0].reset_index(drop=True).reindex(range(rows))


def as_column(values: Any, rows: int) -> tuple[pd.Series, int]:
    """Any plugin's or formula's values as a proper column, and how many were out of range."""
    if np.ndim(values) == 0:
        values = np.full(rows, values)
    if np.shape(values) != (rows,):
        raise ValueError(f"expected {rows} values, not an array of shape {np.shape(values)}")
    column = pd.Series(values.array if isinstance(values, pd.Series) else values, copy=False)
    if column.dtype == object:
        column = column.infer_objects()
    if isinstance(column.dtype, pd.CategoricalDtype):
        is_text = pd.api.types.is_string_dtype(column.cat.categories)
        return column if is_text else as_text(column), 0
    if (kind := kind_of(column)) != "numeric":
        return as_text(column) if kind == "text" else _naive(column), 0
    if not isinstance(column.dtype, np.dtype):
        column = pd.Series(column.to_numpy(dtype=float, na_value=np.nan))
    if column.dtype.kind != "f":
        return column.astype(np.uint8) if column.dtype.kind == "b" else column, 0
    beyond = (column.to_numpy() > FLOAT32_MAX) | (column.to_numpy() < -FLOAT32_MAX)
    return column.mask(beyond) if beyond.any() else column, int(beyond.sum())


def _naive(dates: pd.Series) -> pd.Series:
    """Dates with a zone go to UTC, as they do when read from a file."""
    return (dates.dt.tz_convert(None) if dates.dt.tz else dates).dt.as_unit("us")


def as_kind(column: pd.Series, kind: Kind) -> pd.Series:
    """A column that the recipe made or set, in the kind that it has among the training rows."""
    if kind_of(column) == kind:
        return column
    text = as_text(column)
    if kind == "text":
        return text
    levels = pd.Series(text.cat.categories)
    if kind == "date":
        values = _naive(pd.to_datetime(levels, errors="coerce", format="ISO8601", utc=True))
    else:
        values = pd.to_numeric(levels, errors="coerce")
    if values.isna().any():
        raise InputError(
            f'"{column.name}" is {"a date" if kind == "date" else "a number"} in the training '
            f'rows, but "{levels[values.isna()].iloc[0]}" is not.'
        )
    return values.reindex(text.cat.codes).reset_index(drop=True).rename(column.name)


def require(name: str, among: Iterable[str], table: str) -> str:
    names = list(among)
    if (found := find_column(name, names)) is None:
        raise InputError(f'{table} has no column "{name}".{did_you_mean(name, names)}')
    return found


def is_glob(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def globbed(pattern: str, among: Iterable[str]) -> list[str]:
    return [name for name in among if fnmatchcase(name.casefold(), pattern.casefold())]


def matching(patterns: Iterable[str], among: Iterable[str], table: str) -> list[str]:
    """The columns that some names and globs stand for."""
    names, found = list(among), []
    for pattern in patterns:
        hits = globbed(pattern, names) if is_glob(pattern) and pattern not in names else []
        found += hits or [require(pattern, names, table)]
    return list(dict.fromkeys(found))
