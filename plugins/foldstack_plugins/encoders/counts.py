"""Encoders built on how often a level occurs."""

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, Encoder, Levels, NewColumns, as_text, distinct, positions
from foldstack_plugins.encoders.keys import Keyed
from foldstack_plugins.steps.making import MaySeeTest, Rewriting, key_name, text_column


class Count(Keyed, Encoder, MaySeeTest):
    """Replace keys with the number of rows of each level, as `KEY_count`. Unseen is 0."""

    name = "count"
    learns = "by_level"

    def figures(self, counts: Array) -> Array:
        return counts.astype(np.min_scalar_type(counts.max()))

    def fit(self, rows: pd.DataFrame, seed: int) -> list[tuple[list[str], Levels, Array]]:
        tables = []
        for key in self.keys():
            levels, codes = Levels.learn(rows[key])
            # One more entry, of 0, takes the code -1 of an unseen level.
            tables.append((key, levels, self.figures(np.bincount(codes, None, len(levels) + 1))))
        return tables

    def transform(
        self, state: list[tuple[list[str], Levels, Array]], rows: pd.DataFrame
    ) -> NewColumns:
        return {
            f"{key_name(key)}_{self.name}": figures[levels.codes(rows[key])]
            for key, levels, figures in state
        }


class Frequency(Count):
    """Replace keys with each level's share of the rows, as `KEY_frequency`. Unseen is 0."""

    name = "frequency"

    def figures(self, counts: Array) -> Array:
        return np.asarray(counts / max(1, counts.sum()), np.float32)


class RareLevels(Rewriting, MaySeeTest):
    """Merge rare and unseen levels into one. The result is text, and blanks stay blank."""

    name = "rare_levels"
    learns = "by_level"
    suffix = "common"

    min_count: int = Field(10, ge=1, description="A level of fewer rows is rare.")
    max_levels: int | None = Field(None, ge=1, description="Keep only this many of the commonest.")
    other: str = Field("(rare)", min_length=1, description="The name of the merged level.")

    def learn(self, column: pd.Series) -> pd.Index:
        levels = distinct(column)
        counts = np.bincount(positions(levels, column) + 1)[1:]
        commonest = np.argsort(-counts, kind="stable")[: self.max_levels]
        return levels[commonest[counts[commonest] >= self.min_count]]

    def rewrite(self, learned: pd.Index, column: pd.Series) -> pd.Categorical:
        codes = positions(learned, column)
        codes[(codes < 0) & column.notna().to_numpy()] = len(learned)
        return text_column(codes, [*as_text(pd.Series(learned)).tolist(), self.other])
