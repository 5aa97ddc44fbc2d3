"""A model for panels: the same shops, people or countries, period after period."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import (
    Array,
    Columns,
    FitContext,
    InputError,
    InputForm,
    Inputs,
    Levels,
    Model,
    Picks,
    Sample,
    as_number,
)

PENALTIES = np.logspace(-2, 5, 15)
SHARES_OF_THE_LATEST = (1, 0.7, 0.5, 0.3, 0.15, 0.05)
MOST_CHANGES = 100_000


@dataclass(frozen=True)
class Carried:
    keys: Levels
    inputs: Inputs
    slopes: Array
    levels: Array
    """Each key's target, less what its features explain. The last is for unseen keys."""


class LastValue(Model):
    """Carries each key's recent target forward, and adds what its features' changes explain.

    A ridge regression learns how the target changes from one time to the next with the other
    features, time among them. What is left is smoothed exponentially for each key, at the rate that
    best predicts the next time. Rows of one key and time count as their mean.
    """

    name = "last_value"
    tasks = ("regression",)

    by: Columns = Field(min_length=1, description="The columns that together name a series.")
    time: Annotated[str, Picks(("numeric", "date"), patterns=False)] = Field(
        description="A date or a number that orders each series."
    )
    recency: float = Field(
        20, ge=1, description="How many times more the latest changes count than the earliest."
    )

    def input_form(self) -> InputForm:
        return "frame"

    def check(self, context: FitContext) -> Iterable[InputError]:
        return [InputError("last_value has no params.", ("params",))] if self.params else []

    def fit(self, train: Sample, context: FitContext) -> Carried:
        rows = train.X
        keys, codes = Levels.learn(rows[self.by])
        inputs, X = Inputs.learn("scaled", rows[[name for name in rows if name not in self.by]])
        weights = np.ones(len(rows)) if train.weights is None else train.weights
        cells = [codes, as_number(rows[self.time])]
        values = pd.DataFrame(np.column_stack([np.ones(len(rows)), train.y, X]) * weights[:, None])
        sums = values.groupby(cells).sum()
        sums = sums[sums[0] > 0]
        means = sums.div(sums[0], axis=0)
        slopes = self._slopes(means.groupby(level=0).diff().dropna(), sums[0])
        latest = _smoothed(means[1] - means.loc[:, 2:].to_numpy() @ slopes)
        levels = np.full(len(keys) + 1, np.average(train.y - X @ slopes, weights=weights))
        levels[latest.index.to_numpy(int)] = latest
        return Carried(keys, inputs, slopes, levels)

    def _slopes(self, changes: pd.DataFrame, weights: pd.Series) -> Array:
        from sklearn.linear_model import RidgeCV

        changes = changes.sort_index(level=1).tail(MOST_CHANGES)
        y, X = changes[1].to_numpy(), changes.loc[:, 2:].to_numpy()
        if len(y) < 2 or not X.size:
            return np.zeros(X.shape[1])
        # A feature that stays the same within a key differs only by rounding.
        sizes = np.sqrt((X**2).mean(axis=0))
        sizes[sizes < 1e-9] = np.inf
        lateness = changes.index.get_level_values(1).to_series().rank(pct=True).to_numpy()
        counts = weights[changes.index].to_numpy() * self.recency**lateness
        ridge = RidgeCV(PENALTIES, fit_intercept=False).fit(X / sizes, y, counts / counts.mean())
        return np.asarray(ridge.coef_ / sizes)

    def predict(self, fitted: Carried, X: pd.DataFrame) -> Array:
        levels = fitted.levels[fitted.keys.codes(X[self.by])]
        return np.asarray(levels + fitted.inputs.apply(X) @ fitted.slopes)


def _smoothed(series: pd.Series) -> pd.Series:
    """The level at which each key ends. The index is sorted, by key and then by time."""
    if series.empty:
        return series.droplevel(1)
    keys = series.index.get_level_values(0)
    own = pd.Series(series.to_numpy())

    def run(share: float) -> pd.Series:
        return own.groupby(keys).ewm(alpha=share).mean().droplevel(0)

    def error(levels: pd.Series) -> float:
        return float(((levels.groupby(keys).shift() - own) ** 2).sum())

    return min(map(run, SHARES_OF_THE_LATEST), key=error).groupby(keys).last()
