"""The rows that came strictly before each row, within its group."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldstack.api import Array, Levels, as_number, distinct, kind_of, positions
from foldstack_plugins.steps.making import text_column

MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class Remembered:
    """Some columns of some rows, and an identity for each row by which it is known again."""

    rows: pd.DataFrame
    identities: pd.Index
    identified_by: list[str]

    @classmethod
    def of(cls, rows: pd.DataFrame, needed: list[str], identified_by: list[str]) -> Self:
        # Numbers are hashed in one type: another table may hold the same ones more compactly.
        content = np.zeros(len(rows), np.uint64)
        for name in identified_by:
            column = rows[name]
            if kind_of(column) == "numeric":
                column = column.astype(np.float64).fillna(np.inf)
            content = _mix(content, pd.util.hash_pandas_object(column, index=False).to_numpy())
        # Repeated rows stay apart, as the first, second and so on of their kind.
        repeat = pd.Series(content).groupby(content, sort=False).cumcount().to_numpy(np.uint64)
        identities = pd.Index(_mix(content, repeat))
        return cls(rows[list(dict.fromkeys(needed))], identities, identified_by)

    def joined_by(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
        """These rows and those of the given ones that are new, and where each given one stands."""
        given = self.of(rows, list(self.rows), self.identified_by)
        places = self.identities.get_indexer(given.identities)
        new = places < 0
        places[new] = len(self.rows) + np.arange(new.sum())
        both = {name: _append(column, given.rows[name][new]) for name, column in self.rows.items()}
        return pd.DataFrame(both), places


def _mix(first: Array, second: Array) -> Array:
    return np.asarray(pd.util.hash_array(first ^ pd.util.hash_array(second)))


def _append(first: pd.Series, second: pd.Series) -> pd.Series:
    if kind_of(first) != "text":
        return pd.Series(np.concatenate([first.to_numpy(), second.to_numpy()]))
    levels = distinct(first).union(distinct(second))
    codes = np.concatenate([positions(levels, first), positions(levels, second)])
    return pd.Series(text_column(codes, levels))


@dataclass(frozen=True)
class Timeline:
    """Rows in order of group and time. A row's past runs from its `start` up to its `end`."""

    rows: pd.DataFrame
    start: Array
    end: Array
    asked: Array
    """Where each of the rows given to the step stands, or -1 if it has no time."""
    times: Array
    unit: float
    _moments: Array
    _keys: Array

    @classmethod
    def of(cls, fitted: Remembered, rows: pd.DataFrame, time: str, by: list[str]) -> Self:
        history, places = fitted.joined_by(rows)
        timed = np.flatnonzero(history[time].notna())
        clock, dated = history[time].iloc[timed], kind_of(history[time]) == "date"
        # Whole microseconds, since fractions of a day would blur the edge of a window.
        times = clock.to_numpy("datetime64[us]").view(np.int64) if dated else as_number(clock)
        moments, ranks = np.unique(times, return_inverse=True)
        groups = Levels.learn(history[by])[1][timed] if by else np.zeros(len(timed))
        bases = groups.astype(np.int64) * len(moments)
        order = np.argsort(bases + ranks, kind="stable")
        keys = (bases + ranks)[order]
        sorted_places = np.full(len(history), -1)
        sorted_places[timed[order]] = np.arange(len(order))
        return cls(
            rows=history.iloc[timed[order]].reset_index(drop=True),
            start=np.searchsorted(keys, bases[order]),
            end=np.searchsorted(keys, keys),
            asked=sorted_places[places],
            times=times[order],
            unit=MICROSECONDS_A_DAY if dated else 1,
            _moments=moments,
            _keys=keys,
        )

    def start_of_rows(self, count: int) -> Array:
        """Where each row's latest `count` earlier rows begin."""
        return np.asarray(np.maximum(self.start, self.end - count))

    def start_of_span(self, span: float) -> Array:
        """Where each row's earlier rows that are at most this much older begin."""
        bases = self._keys - self._keys % max(1, len(self._moments))
        oldest = np.searchsorted(self._moments, self.times - span * self.unit)
        return np.asarray(np.searchsorted(self._keys, bases + oldest))

    def for_asked(self, values: Array, blank: float) -> Array:
        """From a value for each row here, one for each row given to the step."""
        return np.asarray(np.append(values, blank)[self.asked])
