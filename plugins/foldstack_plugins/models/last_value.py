"""A model for panels: the same shops, people or countries, period after period."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from foldstack.api import (
    Array,
    FitContext,
    InputError,
    InputForm,
    Inputs,
    Levels,
    Model,
    Picks,
    Sample,
    as_list,
    as_number,
)

PENALTIES = np.logspace(-2, 5, 15)
SHARES_OF_THE_LATEST = (1, 0.7, 0.5, 0.3, 0.15, 0.05)
STUDIED_ROWS = 100_000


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

    by: Annotated[list[str], BeforeValidator(as_list), Picks(patterns=False)] = Field(
        min_length=1, description="The columns that together name a series."
    )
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
        keys, codes = Levels.learn(train.X[self.by])
        features = train.X.drop(columns=self.by)
        weights = np.ones(len(codes)) if train.weights is None else train.weights
        cells = pd.DataFrame(
            {"key": codes, "time": as_number(train.X[self.time]), "weight": weights}
        )
        # Every nth series, whole, is enough to learn the slopes and the rate.
        is_studied = (codes - codes[0]) % (1 + len(codes) // STUDIED_ROWS) == 0
        inputs, X = Inputs.learn("scaled", features[is_studied])
        studied = cells[is_studied]
        slopes = self._slopes(_means(studied, np.column_stack([train.y[is_studied], X])))
        rest = train.y - inputs.apply(features) @ slopes
        share = _best_share(_means(studied, rest[is_studied, None])[0])
        latest = _smoothed(_means(cells, rest[:, None])[0], share).groupby("key").last()
        levels = np.full(len(keys) + 1, np.average(rest, weights=weights))
        levels[latest.index.to_numpy(int)] = latest
        return Carried(keys, inputs, slopes, levels)

    def _slopes(self, means: pd.DataFrame) -> Array:
        from sklearn.linear_model import RidgeCV

        weights = means.pop("weight")
        changes = means.groupby("key").diff().dropna()
        y, X = changes.pop(0).to_numpy(), changes.to_numpy()
        if len(y) < 2 or not X.size:
            return np.zeros(X.shape[1])
        # A feature that stays the same within a key differs only by rounding.
        sizes = np.sqrt((X**2).mean(axis=0))
        sizes[sizes < 1e-9] = np.inf
        lateness = changes.index.get_level_values("time").to_series().rank(pct=True).to_numpy()
        counts = weights[changes.index].to_numpy() * self.recency**lateness
        ridge = RidgeCV(PENALTIES, fit_intercept=False).fit(X / sizes, y, counts / counts.mean())
        return np.asarray(ridge.coef_ / sizes)

    def predict(self, fitted: Carried, X: pd.DataFrame) -> Array:
        levels = fitted.levels[fitted.keys.codes(X[self.by])]
        return np.asarray(levels + fitted.inputs.apply(X) @ fitted.slopes)


def _means(cells: pd.DataFrame, values: Array) -> pd.DataFrame:
    """The weighted mean of each column, and the `weight`, sorted by key and then by time."""
    weighted = pd.DataFrame(values * cells[["weight"]].to_numpy(), cells.index)
    sums = cells.join(weighted).groupby(["key", "time"]).sum().query("weight > 0")
    return sums.div(sums["weight"], axis=0).assign(weight=sums["weight"])


def _smoothed(series: pd.Series, share: float) -> pd.Series:
    keys = series.index.get_level_values("key")
    levels = pd.Series(series.to_numpy()).groupby(keys).ewm(alpha=share).mean()
    return pd.Series(levels.to_numpy(), series.index)


def _best_share(series: pd.Series) -> float:
    def error(share: float) -> float:
        return float(((_smoothed(series, share).groupby("key").shift() - series) ** 2).sum())

    return min(SHARES_OF_THE_LATEST, key=error)
