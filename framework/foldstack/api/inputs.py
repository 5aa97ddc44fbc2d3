"""A feature table in the form that a model can use, learned from its training rows alone."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, kind_of
from foldstack.api.component import Array
from foldstack.api.levels import distinct, positions
from foldstack.api.model import InputForm

FLOAT32_EXACT = 2**24
ONE_HOT_LEVELS = 100
# A block of this many cells stays in the processor's cache while it is transposed.
BLOCK_CELLS = 2**18
# Rows whose length is a power of two evict each other from that cache.
PADDING = 16


@dataclass(frozen=True)
class Inputs:
    """Turns feature tables into a model's X. See `Model.input_form` for the forms."""

    form: InputForm
    columns: list[str]
    levels: dict[str, pd.Index]
    origins: dict[str, Any]
    ranked: dict[str, Array]
    fill: Array | None = None
    centre: Array | None = None
    spread: Array | None = None

    @classmethod
    def learn(cls, form: InputForm, rows: pd.DataFrame) -> tuple[Self, Any]:
        """The conversion for these training rows, and their X."""
        levels, origins, ranked = {}, {}, {}
        for name, column in rows.items() if form != "frame" else ():
            if kind_of(column) == "text":
                levels[name] = _commonest(column) if form == "scaled" else distinct(column)
            elif (origin := _origin(column)) is not None:
                origins[name] = origin
                values = np.unique(_shifted(column.dropna(), origin))
                if form != "scaled" and len(np.unique(np.float32(values))) < 0.99 * len(values):
                    ranked[name] = values
        plain = cls(form, list(rows.columns), levels, origins, ranked)
        X = plain.apply(rows)
        if form in ("numbers", "frame"):
            return plain, X
        fill = np.array([_median(column) for column in X.T], X.dtype)
        np.copyto(X, fill, where=np.isnan(X))
        centre = spread = None
        if form == "scaled":
            centre, spread = X.mean(axis=0), X.std(axis=0)
            # Indicators stay as they are: scaling a rare one up would escape regularisation.
            spread[(np.ptp(X, axis=0) == 0) | ((X == 0) | (X == 1)).all(axis=0)] = 1
            X -= centre
            X /= spread
        return cls(form, plain.columns, levels, origins, ranked, fill, centre, spread), X

    @property
    def sources(self) -> list[str]:
        """The feature behind each column of X."""
        if self.form != "scaled":
            return self.columns
        widths = {name: len(levels) for name, levels in self.levels.items()}
        return [name for name in self.columns for _ in range(widths.get(name, 1))]

    @property
    def categorical(self) -> dict[int, int]:
        if self.form == "scaled":
            return {}
        places = enumerate(self.columns)
        return {place: len(self.levels[name]) for place, name in places if name in self.levels}

    def apply(self, rows: pd.DataFrame) -> Any:
        if self.form == "frame":
            return rows[self.columns]
        vectors = [vector for name in self.columns for vector in self._vectors(name, rows[name])]
        X = np.empty((len(rows), len(vectors)), np.float64 if self.form == "scaled" else np.float32)
        height = max(4096, BLOCK_CELLS // max(1, len(vectors)))
        block = np.empty((len(vectors), min(height, len(rows)) + PADDING), X.dtype)
        for start in range(0, len(rows), height):
            part = X[start : start + height]
            for place, vector in enumerate(vectors):
                block[place, : len(part)] = vector[start : start + height]
            part[:] = block[:, : len(part)].T
            if self.fill is not None:
                np.copyto(part, self.fill, where=np.isnan(part))
            if self.centre is not None:
                part -= self.centre
                part /= self.spread
        return X

    def _vectors(self, name: str, column: pd.Series) -> list[Array]:
        if name in self.levels:
            codes = positions(self.levels[name], column)
            if self.form == "scaled":
                return [codes == level for level in range(len(self.levels[name]))]
            return [np.where(codes < 0, np.nan, codes)]
        if name in self.origins:
            values = _shifted(column, self.origins[name])
            if (known := self.ranked.get(name)) is not None:
                return [np.interp(values, known, np.arange(len(known)))]
            return [values]
        return [as_number(column) if kind_of(column) == "date" else column.to_numpy()]


def _median(column: Array) -> Any:
    """0 if all are blank. One partition takes a fraction of the time of NumPy's several."""
    column = np.ascontiguousarray(column)
    present = column[~np.isnan(column)]
    if not len(present):
        return 0
    present.partition(middle := len(present) // 2)
    return present[middle] if len(present) % 2 else (present[:middle].max() + present[middle]) / 2


def _commonest(column: pd.Series) -> pd.Index:
    levels = distinct(column)
    counts = np.bincount(positions(levels, column) + 1, minlength=len(levels) + 1)[1:]
    return levels[np.sort(np.argsort(-counts, kind="stable")[:ONE_HOT_LEVELS])]


def _origin(column: pd.Series) -> Any:
    """A value to count from, for dates and large numbers, which float32 would run together."""
    if column.dtype.itemsize < 4:
        return None
    values = column.to_numpy()
    if kind_of(column) == "numeric" and not (np.abs(values) > FLOAT32_EXACT).any():
        return None
    present = np.sort(values[~pd.isna(values)])
    return present[len(present) // 2] if len(present) else None


def _shifted(column: pd.Series, origin: Any) -> Array:
    values = column.to_numpy()
    if kind_of(column) == "date":
        return np.asarray((values - origin) / np.timedelta64(1, "s"))
    wide = np.int64 if values.dtype.kind in "iu" and origin.dtype.kind in "iu" else np.float64
    return np.asarray(values.astype(wide) - wide(origin), dtype=np.float64)
