"""Folds that go forward in time."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, InputError, Picks, Split, Splitter, Target, as_number
from foldstack_plugins.splitters.folds import MAX_FOLDS


class TimeSeries(Splitter):
    """Validates consecutive periods, each with models that learned only from earlier rows.

    The rows are cut into `folds + 1` periods of about equal size, never between equal times.
    The first period only trains.
    """

    name = "time_series"

    time: Annotated[str, Picks(("date", "numeric"), patterns=False)] = Field(
        description="The column of dates or numbers that orders the rows."
    )
    folds: int = Field(5, ge=1, le=MAX_FOLDS, description="The number of validated periods.")
    gap: float = Field(
        0,
        ge=0,
        description="Time left out before each validated period: days, or the column's units.",
    )

    def time_column(self) -> str:
        return self.time

    def split(self, rows: pd.DataFrame, target: Target, seed: int) -> list[list[Split]]:
        times = as_number(rows[self.time])
        if missing := np.count_nonzero(np.isnan(times)):
            raise InputError(
                f'"{self.time}" is missing in {missing:,} of {len(times):,} rows, which cannot be '
                "placed in time. Fill it in, or leave those rows out with data.where.",
                ("time",),
            )
        starts = self._starts(times)
        if times.min() >= starts[0] - self.gap:
            raise InputError(
                f"A gap of {self.gap:g} leaves the first fold no training rows. "
                f"Use a gap below {starts[0] - times.min():g}, or fewer folds.",
                ("gap",),
            )
        period = np.searchsorted(starts, times, side="right") - 1
        return [
            [
                (np.flatnonzero(times < start - self.gap), np.flatnonzero(period == fold))
                for fold, start in enumerate(starts)
            ]
        ]

    def _starts(self, times: Array) -> Array:
        """The first time of each validated period."""
        moments, counts = np.unique(times, return_counts=True)
        if len(moments) <= self.folds:
            raise InputError(
                f'{self.folds} folds need {self.folds + 1} distinct times, and "{self.time}" has '
                f"{len(moments)}. Use fewer folds, or a finer time.",
                ("folds",),
            )
        folds = np.arange(self.folds)
        wanted = len(times) - (self.folds - folds) * (len(times) // (self.folds + 1))
        nearest = np.searchsorted(np.cumsum(counts) - counts / 2, wanted)
        # However uneven the counts are, each period keeps a time of its own.
        spare = np.clip(np.maximum.accumulate(nearest - folds), 1, len(moments) - self.folds)
        return np.asarray(moments[spare + folds])
