"""Parts of dates."""

from collections.abc import Callable
from operator import attrgetter
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from foldstack.api import DateColumns, Encoder, NewColumns, as_list
from foldstack_plugins.steps.making import gather, limit_columns

Part = Literal[
    "all",
    "year",
    "quarter",
    "month",
    "week",
    "day",
    "weekday",
    "day_of_year",
    "hour",
    "minute",
    "second",
    "days_in_month",
    "is_weekend",
    "is_month_start",
    "is_month_end",
    "days",
]

PARTS: dict[str, Callable[[pd.DatetimeIndex], Any]] = {
    **{part: attrgetter(part) for part in ("year", "quarter", "month", "day")},
    **{part: attrgetter(part) for part in ("day_of_year", "hour", "minute", "second")},
    **{part: attrgetter(part) for part in ("days_in_month", "is_month_start", "is_month_end")},
    "weekday": attrgetter("day_of_week"),
    "week": lambda dates: dates.isocalendar().week,
    "is_weekend": lambda dates: dates.day_of_week >= 5,
    "days": lambda dates: dates.to_numpy("datetime64[D]").view(np.int64),
}


class DateParts(Encoder):
    """Replace dates with their parts, named `COLUMN_PART`.

    Monday is `weekday` 0, `week` is the ISO week, and `days` counts whole days since 1970.
    """

    name = "date_parts"

    columns: DateColumns = Field(["date"], description="Date columns; by default all of them.")
    parts: Annotated[list[Part], BeforeValidator(as_list)] = Field(
        ["year", "month", "day", "weekday"], min_length=1, description="The parts, or `all`."
    )

    def transform(self, state: None, rows: pd.DataFrame) -> NewColumns:
        parts = list(PARTS if "all" in self.parts else dict.fromkeys(self.parts))
        limit_columns(len(self.columns) * len(parts))
        made = []
        for name in self.columns:
            codes, dates = pd.factorize(rows[name])
            for part in parts:
                values = np.append(np.asarray(PARTS[part](dates), np.float32), np.float32("nan"))
                made.append((f"{name}_{part}", values[codes]))
        return gather(made)
