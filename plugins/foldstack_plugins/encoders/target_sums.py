"""Target statistics that follow from sums per level."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from foldstack.api import CLASS_TASKS, Array, Replacing, Sums, SumStatistic, Target
from foldstack_plugins.encoders.keys import Keyed
from foldstack_plugins.steps.making import key_name, limit_columns

SMOOTHING = "How many rows' worth of the overall figure to add to each level."


def shrink(total: Array, count: Array, prior: Array, smoothing: float) -> Array:
    """`total / count`, drawn towards the prior. With nothing to go on, the prior itself."""
    weight = count + smoothing
    if smoothing > 0:
        return np.asarray((total + smoothing * prior) / weight)
    return np.where(weight > 0, total / weight, prior)


class KeyedStatistic(Keyed, Replacing, SumStatistic):
    """Makes `KEY_SUFFIX` for each key, or for several classes `KEY_SUFFIX_CLASS`."""

    suffix: ClassVar[str]

    smoothing: float = Field(10, ge=0, description=SMOOTHING)

    def names(self, key: list[str], target: Target) -> list[str]:
        stem = f"{key_name(key)}_{self.suffix}"
        if target.task != "multiclass":
            return [stem]
        limit_columns(self.key_count() * target.outputs)
        return [f"{stem}_{label}" for label in target.classes]


class TargetMean(KeyedStatistic):
    """Replace keys with the smoothed mean of the target, or with each class's share.

    For a level of n rows with target sum s, it is (s + smoothing * p) / (n + smoothing), where
    p is the overall mean.
    """

    name = "target_mean"
    suffix = "target_mean"

    center: bool = Field(False, description="Subtract the overall mean, for an impact code.")

    def value(self, level: Sums, overall: Sums) -> Array:
        prior = overall.terms / overall.count
        mean = shrink(level.terms, level.count, prior, self.smoothing)
        return np.where(level.count > 0, mean - prior, 0 * prior) if self.center else mean


class TargetSpread(KeyedStatistic):
    """Replace keys with the target's standard deviation. The variance is what is smoothed."""

    name = "target_spread"
    suffix = "target_spread"
    tasks = ("regression",)

    def terms(self, target: Target) -> Array:
        return np.column_stack([target.values, np.square(target.values)])

    def value(self, level: Sums, overall: Sums) -> Array:
        prior = _squared_deviations(overall) / overall.count
        return np.sqrt(shrink(_squared_deviations(level), level.count, prior, self.smoothing))


def _squared_deviations(sums: Sums) -> Array:
    total, squares = sums.terms[..., :1], sums.terms[..., 1:]
    return np.where(sums.count > 0, np.maximum(squares - total**2 / sums.count, 0), 0)


class WeightOfEvidence(KeyedStatistic):
    """Replace keys with the log odds of a class's smoothed share, less its overall log odds."""

    name = "weight_of_evidence"
    suffix = "evidence"
    tasks = CLASS_TASKS

    smoothing: float = Field(10, gt=0, description=SMOOTHING)

    def value(self, level: Sums, overall: Sums) -> Array:
        prior = overall.terms / overall.count
        share = shrink(level.terms, level.count, prior, self.smoothing)
        evidence = np.log(share / prior) - np.log((1 - share) / (1 - prior))
        # Rows of one class alone are no evidence either way.
        return np.where((prior <= 0) | (prior >= 1), 0, evidence)
