"""Quantiles of the target per level, which do not follow from sums."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from foldstack.api import Array, Levels, NewColumns, SupervisedEncoder, Target, as_list
from foldstack_plugins.encoders.keys import Keyed
from foldstack_plugins.encoders.target_sums import SMOOTHING, shrink
from foldstack_plugins.steps.making import gather, key_name, limit_columns

Table = tuple[list[str], Levels, Array]


class TargetQuantile(Keyed, SupervisedEncoder):
    """Replace keys with quantiles of the target, smoothed as in `target_mean`.

    The median is `KEY_target_q50`. Every row counts once, whatever its weight.
    """

    name = "target_quantile"
    tasks = ("regression",)

    quantiles: Annotated[list[Annotated[float, Field(ge=0, le=1)]], BeforeValidator(as_list)] = (
        Field([0.5], min_length=1, description="Shares from 0 to 1.")
    )
    smoothing: float = Field(10, ge=0, description=SMOOTHING)

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> list[Table]:
        limit_columns(self.key_count() * len(self.quantiles), "combine")
        values, tables = pd.Series(target.values), []
        overall = values.quantile(self.quantiles).to_numpy()[:, None]
        for key in self.keys():
            levels, codes = Levels.learn(rows[key])
            counts = np.bincount(codes, None, len(levels) + 1)
            groups, own = values.groupby(codes), np.zeros((len(self.quantiles), len(counts)))
            own[:, counts > 0] = [groups.quantile(share) for share in self.quantiles]
            with np.errstate(invalid="ignore"):
                tables.append((key, levels, shrink(own * counts, counts, overall, self.smoothing)))
        return tables

    def transform(self, state: list[Table], rows: pd.DataFrame) -> NewColumns:
        return gather(
            (f"{key_name(key)}_target_q{100 * share:g}", column)
            for key, levels, table in state
            for share, column in zip(self.quantiles, table[:, levels.codes(rows[key])], strict=True)
        )
