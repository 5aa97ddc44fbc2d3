"""Steps that look back in time."""

from collections.abc import Iterator
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from foldstack.api import Array, Columns, NewColumns, Picks, Step, as_list
from foldstack_plugins.steps.aggregates import DESCRIPTION, Aggregates, aggregate, measurable
from foldstack_plugins.steps.history import Remembered, Timeline
from foldstack_plugins.steps.making import gather, limit_columns

RowCounts = Annotated[list[Annotated[int, Field(ge=1, le=10**12)]], BeforeValidator(as_list)]


class LookingBack(Step):
    """Reads the training rows and the rows given, but only those of a strictly earlier time."""

    looks_back = True
    shares_values = True

    columns: Columns = Field(description="The columns whose earlier values to read.")
    time: Annotated[str, Picks(("numeric", "date"), patterns=False)] = Field(
        description="The date or number that orders the rows."
    )
    by: Columns = Field([], description="Look only at rows that agree in these columns.")

    def fit(self, rows: pd.DataFrame, seed: int) -> Remembered:
        return Remembered.of(rows, [self.time, *self.by, *self.columns], list(rows.columns))

    def timeline(self, state: Remembered, rows: pd.DataFrame) -> Timeline:
        return Timeline.of(state, rows, self.time, self.by)


class Lag(LookingBack):
    """Add the value that a column had some rows earlier in time, as `COLUMN_lag_N`."""

    name = "lag"

    lags: RowCounts = Field([1], min_length=1, description="How many rows back; 1 is the latest.")

    def transform(self, state: Remembered, rows: pd.DataFrame) -> NewColumns:
        limit_columns(len(self.columns) * len(self.lags))
        past, made = self.timeline(state, rows), []
        for lag in self.lags:
            earlier = past.for_asked(np.where(past.end - lag < past.start, -1, past.end - lag), -1)
            for name in self.columns:
                values = past.rows[name].reindex(earlier).reset_index(drop=True)
                made.append((f"{name}_lag_{lag}", values))
        return gather(made)


class Rolling(LookingBack):
    """Add aggregates over earlier rows: `COLUMN_AGGREGATE_last_N`, or `..._within_SPAN`.

    With neither `rows` nor `spans`, the window is the whole past: `COLUMN_AGGREGATE_before`.
    """

    name = "rolling"

    aggregates: Aggregates = Field(["mean"], description=f"{DESCRIPTION} Not nunique.")
    rows: RowCounts = Field([], description="Windows of the latest so many earlier rows.")
    spans: Annotated[list[PositiveFloat], BeforeValidator(as_list)] = Field(
        [], description="Windows that reach this far back: in days, or in a numeric time's units."
    )

    @model_validator(mode="after")
    def _can_roll(self) -> Self:
        if "nunique" in self.aggregates:
            raise ValueError("A rolling window has no nunique.")
        return self

    def transform(self, state: Remembered, rows: pd.DataFrame) -> NewColumns:
        windows = max(1, len(self.rows) + len(self.spans))
        limit_columns(len(self.columns) * len(self.aggregates) * windows)
        return gather(self._columns(self.timeline(state, rows)))

    def _columns(self, past: Timeline) -> Iterator[tuple[str, Array]]:
        for label, start in self._starts(past):
            for column in self.columns:
                values = pd.Series(measurable(past.rows[column], self.aggregates))
                window = values.rolling(_Bounds(start=start, end=past.end), min_periods=0)
                for name in self.aggregates:
                    figures = past.for_asked(aggregate(window, name), np.nan)
                    yield f"{column}_{name}_{label}", figures

    def _starts(self, past: Timeline) -> Iterator[tuple[str, Array]]:
        for count in self.rows:
            yield f"last_{count}", past.start_of_rows(count)
        for span in self.spans:
            yield f"within_{span:.15g}", past.start_of_span(span)
        if not self.rows and not self.spans:
            yield "before", past.start


class _Bounds(pd.api.indexers.BaseIndexer):  # type: ignore[misc]
    """Windows worked out beforehand. pandas checks the names of the method's parameters."""

    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: Any = None,
        center: Any = None,
        closed: Any = None,
        step: Any = None,
    ) -> tuple[Array, Array]:
        return self.start.astype(np.int64), self.end.astype(np.int64)
