"""Rows as series: each key's values in the order of time."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from foldstack.api import Array, Picks, Settings, as_list, as_number


class InSeries(Settings):
    """Mix in first to give a component `by` and `time`."""

    by: Annotated[list[str], BeforeValidator(as_list), Picks(patterns=False)] = Field(
        [], description="The columns that together name a series. By default all rows are one."
    )
    time: Annotated[str, Picks(("numeric", "date"), patterns=False)] = Field(
        description="A date or a number that orders each series."
    )

    def key(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows[self.by] if self.by else pd.DataFrame({"": np.zeros(len(rows), np.int8)})

    def cells(self, rows: pd.DataFrame, codes: Array, weights: Array | None) -> pd.DataFrame:
        own = 1.0 if weights is None else weights
        return pd.DataFrame({"key": codes, "time": as_number(rows[self.time]), "weight": own})


def cell_means(cells: pd.DataFrame, values: Array) -> pd.DataFrame:
    """The weighted mean of each column, and the `weight`, sorted by key and then by time."""
    weighted = pd.DataFrame(values * cells[["weight"]].to_numpy(), cells.index)
    sums = cells.join(weighted).groupby(["key", "time"]).sum()
    sums = sums[sums["weight"] > 0]
    return sums.div(sums["weight"], axis=0).assign(weight=sums["weight"])
