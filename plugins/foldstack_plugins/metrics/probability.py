"""Metrics of predicted probabilities."""

import numpy as np

from foldstack.api import CLASS_TASKS, Array, Metric, Target
from foldstack_plugins.metrics.weighted import mean

EPSILON = np.finfo(float).eps


class LogLoss(Metric):
    """Mean negative logarithm of the true class's probability, which is at least 2.2e-16."""

    name = "log_loss"
    tasks = CLASS_TASKS

    def score(self, target: Target, predicted: Array) -> float:
        if target.task == "binary":
            given = np.abs(1 - target.values - predicted[:, 0])
        else:
            given = predicted[np.arange(len(target)), target.codes].astype(float)
        return -mean(np.log(np.clip(given, EPSILON, 1 - EPSILON)), target.weights)


class Brier(Metric):
    """Mean squared error of the probabilities, summed over the classes if there are over two."""

    name = "brier"
    tasks = CLASS_TASKS
    squared_error = True

    def score(self, target: Target, predicted: Array) -> float:
        return mean(((target.matrix - predicted) ** 2).sum(axis=1), target.weights)
