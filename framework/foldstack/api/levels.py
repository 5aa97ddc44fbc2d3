"""Integer codes for the values of one column, or of several taken together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldstack.api.component import Array


def distinct(column: pd.Series) -> pd.Index:
    """The values that occur, sorted, without missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = column.cat.categories
        seen = np.zeros(len(levels) + 1, dtype=bool)
        seen[column.array.codes] = True
        return levels[seen[:-1]].sort_values()
    return pd.Index(column.unique()).dropna().sort_values()


def positions(values: pd.Index, column: pd.Series, missing: int = -1) -> Array:
    """Each row's position in `values`: -1 if it is not there, and `missing` if it is missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        by_code = np.append(values.get_indexer(column.cat.categories), missing)
        return np.asarray(by_code.take(column.array.codes))
    found = values.get_indexer(column)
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
