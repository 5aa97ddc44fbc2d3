"""Scores arrays with one row per training row, in which NaN marks a row without a prediction."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.api.target import Target
from foldstack.errors import blame

RESAMPLES = 100
RESAMPLED_ROWS = 20_000
FEWEST_GROUPS = 20
Z_95 = 1.96


def predicted_rows(predictions: Array, among: Array | None = None) -> Array:
    if among is None:
        return np.flatnonzero(~np.isnan(predictions[:, 0]))
    return np.asarray(among[~np.isnan(predictions[among, 0])])


def spread_out(values: Array, rows: Array, size: int) -> Array:
    full = np.full((size, values.shape[1]), np.nan)
    full[rows] = values
    return full


@dataclass(frozen=True)
class Judge:
    target: Target
    metric: Metric

    def score(self, predictions: Array, among: Array | None = None) -> float:
        if not len(rows := predicted_rows(predictions, among)):
            return np.nan
        with blame(f'metric "{self.metric.name}"'):
            return float(self.metric.score(self.target.take(rows), predictions[rows]))

    def loss(self, predictions: Array, among: Array | None = None) -> float:
        """Lower is better, and an undefined score is worst."""
        score = self.score(predictions, among)
        return np.inf if np.isnan(score) else -score if self.metric.greater_is_better else score

    def interval(
        self, predictions: Array, groups: Array | None = None, minus: Array | None = None
    ) -> tuple[float, float]:
        """A 95% interval for the score, or for its paired difference from that of `minus`."""
        rows = predicted_rows(predictions)
        rows = rows if minus is None else predicted_rows(minus, rows)

        def statistic(target: Target, chosen: Array) -> float:
            rival = 0 if minus is None else self.metric.score(target, minus[chosen])
            return self.metric.score(target, predictions[chosen]) - rival

        shares = self._shares([predictions] if minus is None else [predictions, minus], rows)
        margin = Z_95 * self._standard_error(statistic, rows, groups, shares)
        centre = statistic(self.target.take(rows), rows)
        return centre - margin, centre + margin

    def _shares(self, predictions: list[Array], rows: Array) -> Array:
        """Each row's chance to be resampled. A rare class or a huge error can sway the score."""
        if len(rows) <= RESAMPLED_ROWS:
            return np.ones(len(rows))
        target = self.target.take(rows)
        if target.task == "regression":
            sway = np.max([np.abs(each[rows, 0] - target.values) for each in predictions], axis=0)
            sway = (sway / (sway.max() or 1)) ** 2
        else:
            sway = 1 / np.bincount(target.codes)[target.codes]
        return np.asarray(RESAMPLED_ROWS * (1 / len(rows) + sway / (sway.sum() or 1)) / 2)

    def _standard_error(
        self,
        statistic: Callable[[Target, Array], float],
        rows: Array,
        groups: Array | None,
        shares: Array,
    ) -> float:
        units = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
        if units.max() + 1 < FEWEST_GROUPS:
            units = np.arange(len(rows))
        sizes, random = np.bincount(units), np.random.default_rng(0)
        chance = np.minimum(
            1, np.maximum(np.bincount(units, shares) / sizes, FEWEST_GROUPS / len(sizes))
        )
        is_taken = (random.random(len(sizes)) < chance)[units]
        rows, chance = rows[is_taken], chance[units[is_taken]]
        taken, units = np.unique(units[is_taken], return_inverse=True)
        target = self.target.take(rows)
        weights = (1 if target.weights is None else target.weights) / chance
        # A unit stands for 1 / chance units, so its weight varies as little as their mean would.
        luck = (random.exponential(size=len(taken))[units] - 1 for _ in range(RESAMPLES))
        draws = (weights * (1 + np.sqrt(chance) * each) for each in luck)
        return float(np.std([statistic(replace(target, weights=drawn), rows) for drawn in draws]))
