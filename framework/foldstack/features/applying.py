"""Fitted steps, ready to be applied to any rows."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from foldstack.api.columns import MAX_COLUMNS
from foldstack.api.step import AnyStep, NewColumns
from foldstack.errors import InputError, blame
from foldstack.tables.frames import as_column, table_of


@dataclass(frozen=True)
class FittedStep:
    step: AnyStep
    state: Any

    def apply(self, rows: pd.DataFrame) -> pd.DataFrame:
        with blame(f'step "{self.step.name}"'):
            return self.merge(rows, self.step.transform(self.state, rows))[0]

    def merge(self, rows: pd.DataFrame, made: NewColumns) -> tuple[pd.DataFrame, dict[str, int]]:
        """The rows with the step's columns, and for each new one its count of infinite values."""
        gone = set(self.step.replaces(self.state))
        new, out_of_range = {}, {}
        for written, values in made.items():
            name = f"{self.step.prefix}{written}"
            if name in new or (name in rows and name not in gone):
                raise InputError(f'There already is a column "{name}". Give this step a prefix.')
            new[name], out_of_range[name] = as_column(values, len(rows))
        kept = {name: column for name, column in rows.items() if name not in gone or name in new}
        if len(merged := kept | new) > MAX_COLUMNS:
            raise InputError(f"This makes {len(merged):,} columns; the limit is {MAX_COLUMNS:,}.")
        return table_of(merged, len(rows)), out_of_range


@dataclass(frozen=True)
class FittedSteps:
    columns: list[str]
    """What the first step was given."""
    steps: tuple[FittedStep, ...]

    def apply(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[self.columns]
        for step in self.steps:
            rows = step.apply(rows)
        return rows
