"""What predictions are for, and how they are judged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.api.splitter import Split
from foldstack.api.target import Target
from foldstack.scoring.judge import Judge
from foldstack.tables.layout import Form


def goes_forward(level_two: list[Split]) -> bool:
    """Whether the first split learns nothing from the last one's rows, as in time."""
    (first_train, _), (_, last_valid) = level_two[0], level_two[-1]
    return not np.isin(last_valid, first_train).any()


@dataclass(frozen=True)
class Problem:
    """All that stacking needs besides the base models' predictions. It has no extra rows."""

    target_name: str
    target: Target
    metric: Metric
    also_report: list[Metric]
    seed: int
    positions: Array
    ids: pd.Series | None
    fold_of_row: Array
    holdout: Array
    groups: Array | None
    level_two: list[Split]
    form: Form | None

    @property
    def judge(self) -> Judge:
        return Judge(self.target, self.metric)

    @property
    def validated(self) -> list[Array]:
        """The rows of each fold of the first repeat."""
        order = np.argsort(self.fold_of_row, kind="stable")
        starts = np.searchsorted(self.fold_of_row[order], np.arange(self.fold_of_row.max() + 1))
        return np.split(order, starts)[1:]
