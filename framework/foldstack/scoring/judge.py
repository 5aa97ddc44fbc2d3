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

        margin = Z_95 * self._standard_error(statistic, rows, groups)
        centre = statistic(self.target.take(rows), rows)
        return centre - margin, centre + margin

    def _standard_error(
        self, statistic: Callable[[Target, Array], float], rows: Array, groups: Array | None
    ) -> float:
        units = np.unique(rows if groups is None else groups[rows], return_inverse=True)[1]
        if units.max() + 1 < FEWEST_GROUPS:
            units = np.arange(len(rows))
        count, random = int(units.max()) + 1, np.random.default_rng(0)
        # On a large table, resample a share of the units and scale the error down to match.
        taken = min(count, max(FEWEST_GROUPS, count * RESAMPLED_ROWS // len(rows)))
        units = random.permutation(count)[units]
        rows, units = rows[units < taken], units[units < taken]
        target = self.target.take(rows)
        weights = 1 if target.weights is None else target.weights
        draws = (random.exponential(size=taken)[units] * weights for _ in range(RESAMPLES))
        scores = [statistic(replace(target, weights=drawn), rows) for drawn in draws]
        return float(np.std(scores) * np.sqrt(taken / count))
