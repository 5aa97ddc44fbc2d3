"""Encoders that give each level a number or a column of its own."""

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import (
    Array,
    Encoder,
    InputError,
    NewColumns,
    as_text,
    did_you_mean,
    distinct,
    positions,
)
from foldstack_plugins.steps.making import MaySeeTest, Rewriting, gather, limit_columns

FLOAT32_EXACT = 2**24


class Ordinal(Rewriting, MaySeeTest):
    """Number the levels from 0, in sorted order. Blanks and unseen levels are missing."""

    name = "ordinal"
    suffix = "code"

    order: list[str] | None = Field(
        None, description="Every level, from lowest to highest, where sorting would be wrong."
    )

    def learn(self, column: pd.Series) -> pd.Index:
        if self.order is None:
            return distinct(column)
        order = pd.Index(self.order, dtype=str)
        if order.has_duplicates:
            raise InputError(f'"{order[order.duplicated()][0]}" is listed twice.', ("order",))
        if len(unlisted := distinct(as_text(column)).difference(order)):
            raise InputError(
                f'"{column.name}" has the level "{unlisted[0]}", which the order lacks.'
                + did_you_mean(unlisted[0], order),
                ("order",),
            )
        return order

    def rewrite(self, learned: pd.Index, column: pd.Series) -> Array:
        codes = positions(learned, column if self.order is None else as_text(column))
        numbers = codes.astype(np.float32 if len(learned) <= FLOAT32_EXACT else np.float64)
        numbers[codes < 0] = np.nan
        return numbers


class OneHot(Encoder, MaySeeTest):
    """Make a 0/1 column `COLUMN=LEVEL` for each level. Blanks and unseen levels are 0 in all."""

    name = "one_hot"

    drop_first: bool = Field(False, description="Leave out the first level in sorted order.")

    def fit(self, rows: pd.DataFrame, seed: int) -> dict[str, pd.Index]:
        levels = {name: distinct(rows[name])[int(self.drop_first) :] for name in self.columns}
        try:
            limit_columns(sum(map(len, levels.values())))
        except InputError as error:
            widest = max(levels, key=lambda name: len(levels[name]))
            advice = f' "{widest}" has the most levels: merge some with rare_levels first.'
            raise InputError(error.message + advice, error.place) from None
        return levels

    def transform(self, state: dict[str, pd.Index], rows: pd.DataFrame) -> NewColumns:
        made: list[tuple[str, Array]] = []
        for name, levels in state.items():
            # The extra last line takes the code -1.
            flags = np.zeros((len(levels) + 1, len(rows)), np.uint8)
            flags[positions(levels, rows[name]), np.arange(len(rows))] = 1
            labels = as_text(pd.Series(levels)).tolist()
            made += zip((f"{name}={label}" for label in labels), flags[:-1], strict=True)
        return gather(made)
