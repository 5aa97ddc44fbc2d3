"""The target of a series at the nearest known times."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldstack.api import Array, Levels, NewColumns, SupervisedStep, Target, as_number
from foldstack_plugins.series import InSeries, cell_means
from foldstack_plugins.steps.making import key_name


@dataclass(frozen=True)
class Known:
    keys: Levels
    times: Array
    """Distinct and sorted."""
    cells: Array
    """Each known pair of key and time as one number, sorted."""
    means: Array
    overall: Array
    labels: list[str]


class TargetNear(InSeries, SupervisedStep):
    """Add a series' target, interpolated between its nearest known times, and flat beyond them.

    That is `KEY_near`, or for several classes `KEY_near_CLASS`. `KEY_near_gap` is how far off the
    nearest time is, for dates in days. An unseen series gets the overall mean, and a blank gap.
    """

    name = "target_near"

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> Known:
        keys, codes = Levels.learn(self.key(rows))
        means = cell_means(self.cells(rows, codes, target.weights), target.matrix)
        key, time = (means.index.get_level_values(level).to_numpy() for level in ("key", "time"))
        times, places = np.unique(time, return_inverse=True)
        weights, values = means.pop("weight").to_numpy(), means.to_numpy()
        overall = weights @ values / weights.sum() if len(values) else target.matrix.mean(axis=0)
        labels = [f"_{each}" for each in target.classes] if target.task == "multiclass" else [""]
        return Known(keys, times, key * len(times) + places, values, overall, labels)

    def transform(self, state: Known, rows: pd.DataFrame) -> NewColumns:
        codes, time = state.keys.codes(self.key(rows)), as_number(rows[self.time])
        values, gap = np.tile(state.overall, (len(rows), 1)), np.full(len(rows), np.inf)
        if span := len(state.times):
            later = np.searchsorted(state.cells, codes * span + np.searchsorted(state.times, time))
            sides = np.clip([later - 1, later], 0, len(state.cells) - 1)
            keys, places = np.divmod(state.cells[sides], span)
            gaps = np.where(keys == codes, np.abs(state.times[places] - time), np.inf)
            gap = gaps.min(axis=0)
            found = np.flatnonzero(np.isfinite(gap))
            before, after = gaps[:, found]
            with np.errstate(divide="ignore", invalid="ignore"):
                share = np.where(after == 0, 1, 1 / (1 + after / before))[:, None]
            first, second = state.means[sides[:, found]]
            values[found] = (1 - share) * first + share * second
        stem = f"{key_name(self.by or [self.time])}_near"
        made = {stem + label: own for label, own in zip(state.labels, values.T, strict=True)}
        return made | {f"{stem}_gap": np.where(np.isfinite(gap), gap, np.nan)}
