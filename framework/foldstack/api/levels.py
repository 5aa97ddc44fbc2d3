"""Integer codes for the values of one column, or of several taken together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from foldstack.api.component import Array


def _dense_span(column: pd.Series) -> range | None:
    """The range of whole numbers that lie so close together that a table beats hashing them."""
    if column.dtype.kind not in "iu" or not isinstance(column.dtype, np.dtype) or column.empty:
        return None
    values = column.to_numpy()
    low, high = int(values.min()), int(values.max())
    return range(low, high + 1) if high - low < len(values) // 4 and high < 2**62 else None


def _offsets(column: pd.Series, span: range) -> Array:
    return np.asarray(np.subtract(column.to_numpy(), span.start, dtype=np.intp, casting="unsafe"))


def _as_printed(numbers: pd.Index) -> pd.Index:
    """Parquet's float32 0.1 is a CSV file's 0.1, and not 0.10000000149."""
    if numbers.dtype != np.float32:
        return numbers
    exact = numbers.to_numpy(np.float64)
    printed = pa.array(numbers.to_numpy()).cast(pa.string()).cast(pa.float64()).to_numpy()
    return pd.Index(np.where(exact == np.floor(exact), exact, printed))


def distinct(column: pd.Series) -> pd.Index:
    """The values that occur, sorted, without missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        seen = np.zeros(len(levels) + 1, dtype=bool)
        seen[column.array.codes] = True
        return levels[seen[:-1]].sort_values()
    if span := _dense_span(column):
        seen = np.zeros(len(span), dtype=bool)
        seen[_offsets(column, span)] = True
        return pd.Index((np.flatnonzero(seen) + span.start).astype(column.dtype))
    return pd.Index(column.unique()).dropna().sort_values()


def positions(values: pd.Index, column: pd.Series, missing: int = -1) -> Array:
    """Each row's position in `values`: -1 if it is not there, and `missing` if it is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        by_code = np.append(values.get_indexer(column.cat.categories), missing)
        return np.asarray(by_code.take(column.array.codes))
    if values.dtype.kind == "u" and values.dtype.itemsize < 8:
        # pandas would cast the column to this type, and so find 300 at 44.
        values = values.astype(np.int64)
    if span := _dense_span(column):
        by_offset = values.get_indexer(np.arange(span.start, span.stop).astype(column.dtype))
        return np.asarray(by_offset.take(_offsets(column, span)))
    found = values.get_indexer(column)
    precisions_differ = {str(values.dtype), str(column.dtype)} == {"float32", "float64"}
    if precisions_differ and (lacking := found < 0).any():
        found[lacking] = _as_printed(values).get_indexer(_as_printed(pd.Index(column[lacking])))
    if missing != -1:
        found[column.isna().to_numpy()] = missing
    return np.asarray(found)


@dataclass(frozen=True)
class Levels:
    """The distinct values of a key of one or more columns. Missing is a value like any other."""

    values: dict[str, pd.Index]
    combinations: tuple[pd.Index, ...]

    @classmethod
    def learn(cls, key: pd.DataFrame) -> tuple[Self, Array]:
        """The levels of these columns, and each row's code, from 0 to `len(levels) - 1`."""
        values = {name: distinct(key[name]) for name in key}
        first, *others = (positions(known, key[name], len(known)) for name, known in values.items())
        codes, combinations = first, []
        for other, known in zip(others, list(values.values())[1:], strict=True):
            codes, seen = pd.factorize(codes * (len(known) + 1) + other)
            combinations.append(pd.Index(seen))
        return cls(values, tuple(combinations)), codes

    def __len__(self) -> int:
        if self.combinations:
            return len(self.combinations[-1])
        return len(next(iter(self.values.values()))) + 1

    def codes(self, key: pd.DataFrame) -> Array:
        """Each row's code, or -1 for a level not learned. Columns are matched by position."""
        known = list(self.values.values())
        codes, *others = (
            positions(values, column, len(values))
            for values, (_, column) in zip(known, key.items(), strict=True)
        )
        for other, values, seen in zip(others, known[1:], self.combinations, strict=True):
            pairs = np.where((codes < 0) | (other < 0), -1, codes * (len(values) + 1) + other)
            codes = seen.get_indexer(pairs)
        return codes
