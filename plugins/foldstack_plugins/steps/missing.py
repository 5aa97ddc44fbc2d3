"""Filling blanks."""

from datetime import date, datetime
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from foldstack.api import InputError, NewColumns, as_text, distinct, kind_of, positions
from foldstack_plugins.steps.making import Rewriting, gather, text_column

BLANK_LEVEL = "missing"


class FillMissing(Rewriting):
    """Fill blanks with a value, or with a statistic of the training rows.

    With neither given, numbers and dates get their median, and text gets the level `missing`.
    """

    name = "fill_missing"
    suffix = "filled"

    value: float | str | datetime | date | None = Field(None, description="What to fill in.")
    strategy: Literal["median", "mean", "mode"] | None = Field(
        None, description="The statistic to fill in. Text has only a `mode`."
    )
    indicator: bool = Field(False, description="Add `COLUMN_missing`: 1 where it was blank.")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.value is not None and self.strategy is not None:
            raise ValueError("Give either value or strategy.")
        return self

    def learn(self, column: pd.Series) -> Any:
        if self.value is not None:
            return self._given(column)
        if self.strategy == "mode":
            values = distinct(column)
            counts = np.bincount(positions(values, column) + 1)[1:]
            return values[counts.argmax()] if len(values) else None
        if kind_of(column) == "text":
            if self.strategy is None:
                return BLANK_LEVEL
            raise InputError(
                f'"{column.name}" is text and has no {self.strategy}. Use mode, or give a value.',
                ("strategy",),
            )
        present = column.dropna().astype(float if kind_of(column) == "numeric" else column.dtype)
        return present.agg(self.strategy or "median") if len(present) else None

    def _given(self, column: pd.Series) -> Any:
        kind = kind_of(column)
        if kind == "text":
            return as_text(pd.Series([self.value], dtype=object)).iloc[0]
        if kind == "numeric" and isinstance(self.value, float):
            return self.value
        if kind == "date" and not isinstance(self.value, float):
            day = pd.to_datetime(str(self.value), format="ISO8601", errors="coerce", utc=True)
            if not pd.isna(day) and str(self.value)[0].isdigit():
                return day.tz_localize(None)
        raise InputError(
            f'"{self.value}" cannot fill the {kind} column "{column.name}".', ("value",)
        )

    def rewrite(self, learned: Any, column: pd.Series) -> Any:
        if learned is None or column.dtype.kind in "biu":
            return column
        if kind_of(column) == "text":
            levels = distinct(column)
            return text_column(positions(levels, column, len(levels)), [*levels.tolist(), learned])
        if kind_of(column) == "date":
            return column.fillna(learned.floor("us"))
        with np.errstate(over="ignore"):
            fits = float(column.dtype.type(learned)) == learned
        values = column.to_numpy(column.dtype if fits else np.float64)
        return np.where(np.isnan(values), values.dtype.type(learned), values)

    def transform(self, state: dict[str, Any], rows: pd.DataFrame) -> NewColumns:
        flags = [(f"{name}_missing", rows[name].isna()) for name in state if self.indicator]
        return gather([*super().transform(state, rows).items(), *flags])
