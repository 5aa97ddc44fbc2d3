"""Metrics of the errors of a predicted number."""

import math
from typing import ClassVar

import numpy as np
from pydantic import Field

from foldstack.api import Array, InputError, Metric, Target, TargetTransform, Task
from foldstack_plugins.metrics.weighted import mean, median, ratio, variance
from foldstack_plugins.transforms import Log1p


class RegressionMetric(Metric):
    tasks: ClassVar[tuple[Task, ...]] = ("regression",)


def errors(target: Target, predicted: Array) -> Array:
    return np.asarray(np.subtract(target.values, predicted[:, 0], dtype=float))


class Rmse(RegressionMetric):
    """Root mean squared error."""

    name = "rmse"
    squared_error = True

    def score(self, target: Target, predicted: Array) -> float:
        return math.sqrt(mean(errors(target, predicted) ** 2, target.weights))


class Rmsle(RegressionMetric):
    """Root mean squared error of log(1 + value).

    Models learn, and are blended, on that scale. A negative prediction is scored as zero.
    """

    name = "rmsle"

    def score(self, target: Target, predicted: Array) -> float:
        logs = np.log1p(np.maximum(predicted[:, 0], 0), dtype=float)
        return math.sqrt(mean((np.log1p(target.values) - logs) ** 2, target.weights))

    def check(self, target: Target) -> None:
        if negative := np.count_nonzero(target.values < 0):
            raise InputError(
                f"rmsle cannot score a negative target, which {negative:,} of the rows have "
                f"(the lowest is {target.values.min():g}). "
                "Use rmse, or leave those rows out with data.where."
            )

    def scale(self) -> tuple[TargetTransform, Metric]:
        return Log1p(), Rmse()


class R2(RegressionMetric):
    """The share of the target's variance that the predictions explain."""

    name = "r2"
    greater_is_better = True
    squared_error = True

    def score(self, target: Target, predicted: Array) -> float:
        unexplained = mean(errors(target, predicted) ** 2, target.weights)
        return 1 - ratio(unexplained, variance(target.values, target.weights))


class Mae(RegressionMetric):
    """Mean absolute error."""

    name = "mae"

    def score(self, target: Target, predicted: Array) -> float:
        return mean(np.abs(errors(target, predicted)), target.weights)


class MedianError(RegressionMetric):
    """Median absolute error."""

    name = "median_error"

    def score(self, target: Target, predicted: Array) -> float:
        return median(np.abs(errors(target, predicted)), target.weights)

    def smooth(self, task: Task) -> Metric:
        return Mae()


class Mape(RegressionMetric):
    """Mean of |error| / |target|, as a fraction: 0.1 is 10%."""

    name = "mape"

    def score(self, target: Target, predicted: Array) -> float:
        sizes = np.maximum(np.abs(target.values), np.finfo(float).eps)
        return mean(np.abs(errors(target, predicted)) / sizes, target.weights)

    def check(self, target: Target) -> None:
        if zeros := np.count_nonzero(target.values == 0):
            raise InputError(
                f"mape divides by the target, which is 0 in {zeros:,} of the rows. "
                "Use smape or mae, or leave those rows out with data.where."
            )


class Smape(RegressionMetric):
    """Mean of 2 |error| / (|target| + |prediction|), from 0 to 2.

    A row where both are zero has no error.
    """

    name = "smape"

    def score(self, target: Target, predicted: Array) -> float:
        sizes = np.maximum(np.abs(target.values) + np.abs(predicted[:, 0]), np.finfo(float).tiny)
        return mean(2 * np.abs(errors(target, predicted)) / sizes, target.weights)


class Pinball(RegressionMetric):
    """The loss of a predicted quantile."""

    name = "pinball"

    quantile: float = Field(0.5, gt=0, lt=1, description="The quantile to be predicted.")

    def score(self, target: Target, predicted: Array) -> float:
        short = errors(target, predicted)
        return mean(np.maximum(self.quantile * short, (self.quantile - 1) * short), target.weights)
