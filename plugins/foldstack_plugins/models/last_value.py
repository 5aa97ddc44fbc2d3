"""A model for panels: the same shops, people or countries, period after period."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import (
    Array,
    FitContext,
    InputError,
    InputForm,
    Inputs,
    Levels,
    Model,
    Sample,
)
from foldstack_plugins.series import InSeries, cell_means

PENALTIES = np.logspace(-2, 5, 15)
SHARES_OF_THE_LATEST = (1, 0.7, 0.5, 0.3, 0.15, 0.05)
STUDIED_ROWS, STUDIED_CELLS = 30_000, 1_000_000
GLANCED_ROWS = 2000
# How far ahead a rate must predict, as a share of the times.
HORIZON = 0.15


@dataclass(frozen=True)
class Carried:
    keys: Levels
    inputs: Inputs
    slopes: Array
    levels: Array
    """Each key's target, less what its features explain. The last is for unseen keys."""
    feature_limits: tuple[Array, Array]
    target_limits: tuple[Array, Array]


class LastValue(InSeries, Model):
    """Carries each series' recent target forward, and adds what its features' changes explain.

    The target and the other features, time among them, are smoothed exponentially within each
    series. A ridge regression learns how the target departs from its smoothed past as they do.
    The rate of smoothing is that which best predicts some way ahead. Rows of one series and time
    count as their mean. Features and predictions stay within one span of their training range.
    """

    name = "last_value"
    tasks = ("regression",)

    recency: float = Field(
        20, ge=1, description="How many times more the latest changes count than the earliest."
    )

    def input_form(self) -> InputForm:
        return "frame"

    def check(self, context: FitContext) -> Iterable[InputError]:
        return [InputError("last_value has no params.", ("params",))] if self.params else []

    def fit(self, train: Sample, context: FitContext) -> Carried:
        keys, codes = Levels.learn(self.key(train.X))
        features = train.X.drop(columns=self.by)
        cells = self.cells(train.X, codes, train.weights)
        studied = _studied(cells, features)
        inputs, X = Inputs.learn("scaled", features.iloc[studied])
        means = cell_means(cells.iloc[studied], np.column_stack([train.y[studied], X]))
        lateness = means.index.get_level_values("time").to_series().rank(pct=True).to_numpy()
        weights = means.pop("weight") * self.recency**lateness
        trials = [_Trial.of(means, weights, share) for share in SHARES_OF_THE_LATEST]
        _, share, slopes = min(trials, key=lambda trial: trial.error)
        everyone = inputs.apply(features)
        rest = train.y - everyone @ slopes
        latest = _smoothed(cell_means(cells, rest[:, None])[[0]], share).groupby("key").last()[0]
        levels = np.full(len(keys) + 1, np.average(rest, weights=train.weights))
        levels[latest.index.to_numpy(int)] = latest
        return Carried(keys, inputs, slopes, levels, _reach(everyone), _reach(train.y))

    def predict(self, fitted: Carried, X: pd.DataFrame) -> Array:
        levels = fitted.levels[fitted.keys.codes(self.key(X))]
        explained = fitted.inputs.apply(X).clip(*fitted.feature_limits) @ fitted.slopes
        return np.asarray((levels + explained).clip(*fitted.target_limits))


def _studied(cells: pd.DataFrame, features: pd.DataFrame) -> Array:
    """Some whole series, or the end of a long one, are enough to learn the slopes and the rate."""
    some = features.iloc[:: 1 + len(features) // GLANCED_ROWS]
    width = len(Inputs.learn("scaled", some)[0].sources)
    most = min(STUDIED_ROWS, STUDIED_CELLS // max(1, width))
    keys, times = cells["key"].to_numpy(), cells["time"].fillna(-np.inf).to_numpy()
    rows = np.flatnonzero((keys - keys[0]) % (1 + len(keys) // most) == 0)
    return np.asarray(rows[np.argsort(times[rows], kind="stable")[-2 * most :]])


def _reach(values: Array) -> tuple[Array, Array]:
    """So that a mistyped date, or the step from 201912 to 202001, throws no prediction far off."""
    span = np.ptp(values, axis=0)
    return values.min(axis=0) - span, values.max(axis=0) + span


class _Trial(NamedTuple):
    error: float
    share: float
    slopes: Array

    @classmethod
    def of(cls, means: pd.DataFrame, weights: pd.Series, share: float) -> Self:
        """`means` holds the target, and then the features."""
        smoothed = _smoothed(means, share).groupby("key")
        departures = (means - smoothed.shift()).dropna()
        slopes = _slopes(departures.to_numpy(), weights[departures.index].to_numpy())
        steps = max(1, int(HORIZON * means.index.get_level_values("time").nunique()))
        errors = (means - smoothed.shift(steps)).to_numpy() @ np.append(1, -slopes)
        return cls(float(np.nansum(weights * errors**2)), share, slopes)


def _slopes(departures: Array, weights: Array) -> Array:
    from sklearn.linear_model import RidgeCV

    y, X = departures[:, 0], departures[:, 1:]
    if len(y) < 2 or not X.size:
        return np.zeros(X.shape[1])
    # A feature that stays the same within a series departs only by rounding.
    sizes = np.sqrt((X**2).mean(axis=0))
    sizes[sizes < 1e-9] = np.inf
    ridge = RidgeCV(PENALTIES, fit_intercept=False).fit(X / sizes, y, weights / weights.mean())
    return np.asarray(ridge.coef_ / sizes)


def _smoothed(means: pd.DataFrame, share: float) -> pd.DataFrame:
    keys = means.index.get_level_values("key")
    smoothed = means.reset_index(drop=True).groupby(keys).ewm(alpha=share).mean()
    return smoothed.set_axis(means.index)
