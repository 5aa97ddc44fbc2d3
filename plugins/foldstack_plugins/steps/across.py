"""Steps that combine several columns of one row."""

from collections.abc import Iterator
from itertools import combinations
from math import comb
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from foldstack.api import (
    Array,
    Columns,
    InputError,
    Names,
    NewColumns,
    Picks,
    Step,
    as_list,
    as_number,
    kind_of,
)
from foldstack_plugins.steps.aggregates import DESCRIPTION, Aggregates, aggregate, measurable
from foldstack_plugins.steps.making import gather, limit_columns

Operation = Literal["sum", "difference", "product", "ratio"]
OPERATIONS: dict[Operation, tuple[str, np.ufunc]] = {
    "sum": ("plus", np.add),
    "difference": ("minus", np.subtract),
    "product": ("times", np.multiply),
    "ratio": ("over", np.divide),
}


class Pairwise(Step):
    """Add `A_plus_B`, `A_minus_B`, `A_times_B` or `A_over_B` for each pair of columns.

    A is the earlier column in the list. Dates have only a difference, in days.
    """

    name = "pairwise"
    learns = "nothing"

    columns: Annotated[Names, Picks(("numeric", "date"))] = Field(
        description="Numeric columns, or date columns."
    )
    operations: Annotated[list[Operation], BeforeValidator(as_list)] = Field(
        ["difference"], min_length=1, description="What to work out for each pair."
    )

    def fit(self, rows: pd.DataFrame, seed: int) -> None:
        limit_columns(comb(len(self.columns), 2) * len(self.operations))
        dates = [name for name in self.columns if kind_of(rows[name]) == "date"]
        if dates and (dates != self.columns or self.operations != ["difference"]):
            raise InputError(
                f'"{dates[0]}" is a date, and has only a difference from other dates.', ("columns",)
            )

    def transform(self, state: None, rows: pd.DataFrame) -> NewColumns:
        numbers = {name: as_number(rows[name]) for name in self.columns}
        with np.errstate(all="ignore"):
            return gather(
                (f"{first}_{word}_{second}", function(numbers[first], numbers[second]))
                for first, second in combinations(self.columns, 2)
                for word, function in (OPERATIONS[name] for name in self.operations)
            )


class RowStats(Step):
    """Add aggregates across the columns of each row, named `row_AGGREGATE`.

    `count` is the number of those columns that are not blank.
    """

    name = "row_stats"

    columns: Columns = Field(description="The columns to aggregate. Text has only a `count`.")
    aggregates: Aggregates = Field(["mean", "std", "min", "max"], description=DESCRIPTION)

    def transform(self, state: None, rows: pd.DataFrame) -> NewColumns:
        return dict(self._columns(rows)) if self.columns else {}

    def _columns(self, rows: pd.DataFrame) -> Iterator[tuple[str, Array]]:
        for name in self.columns:
            # Each text column has codes of its own, so they cannot be told apart across columns.
            if kind_of(rows[name]) == "text" and self.aggregates != ["count"]:
                raise InputError(f'"{name}" is text, so a row has only a count.', ("aggregates",))
        values = np.column_stack([measurable(rows[name], ["count"]) for name in self.columns])
        # Grouping is vectorised for every aggregate, whereas pandas loops over rows for some.
        groups = pd.Series(values.ravel()).groupby(np.arange(len(rows)).repeat(len(self.columns)))
        for name in self.aggregates:
            yield f"row_{name}", aggregate(groups, name)
