"""Metrics that depend only on the order of the predictions."""

import math
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from foldstack.api import CLASS_TASKS, Array, Metric, Target, Task
from foldstack_plugins.metrics.weighted import mid_ranks, ratio, sums_by_value, variance


class OneVersusRest(Metric):
    """Scores the positive class, or else each class for which that is possible, and averages."""

    tasks: ClassVar[tuple[Task, ...]] = CLASS_TASKS
    greater_is_better = True

    @abstractmethod
    def score_class(self, is_member: Array, shares: Array, weights: Array | None) -> float: ...

    def score(self, target: Target, predicted: Array) -> float:
        codes = [1] if target.task == "binary" else range(target.outputs)
        scores = [
            self.score_class(target.values == code, shares, target.weights)
            for code, shares in zip(codes, predicted.T, strict=True)
        ]
        defined = [score for score in scores if not math.isnan(score)]
        return ratio(sum(defined), len(defined))


class Auc(OneVersusRest):
    """Area under the ROC curve; for many classes, the mean of each against the rest."""

    name = "auc"

    def score_class(self, is_member: Array, shares: Array, weights: Array | None) -> float:
        if weights is None:
            return _unweighted_auc(shares.compress(is_member), shares.compress(~is_member))
        _, members, others = sums_by_value(shares, weights * is_member, weights * ~is_member)
        beaten = np.cumsum(others) - others / 2
        return ratio((members * beaten).sum(), members.sum() * others.sum())


def _unweighted_auc(members: Array, others: Array) -> float:
    """Sorts values and not positions, which is several times as fast."""
    if not len(members) or not len(others):
        return math.nan
    members, others = np.sort(members), np.sort(others)
    beaten = np.searchsorted(others, members)
    tied = others.take(beaten, mode="clip") == members
    ties = np.searchsorted(others, members[tied], side="right") - beaten[tied]
    return ratio(beaten.sum() + ties.sum() / 2, len(members) * len(others))


class AveragePrecision(OneVersusRest):
    """Area under the precision-recall steps; for many classes, the mean of each."""

    name = "average_precision"

    def score_class(self, is_member: Array, shares: Array, weights: Array | None) -> float:
        weights = np.ones(len(shares)) if weights is None else weights
        _, members, rows = sums_by_value(-shares, weights * is_member, weights)
        found = members > 0
        precision = np.cumsum(members)[found] / np.cumsum(rows)[found]
        return ratio((precision * members[found]).sum(), members.sum())


class Gini(Metric):
    """Normalised Gini coefficient: 1 for the target's own order. For two classes, 2 AUC - 1."""

    name = "gini"
    tasks = ("regression", "binary")
    greater_is_better = True

    def score(self, target: Target, predicted: Array) -> float:
        if target.task == "binary":
            return 2 * Auc().score(target, predicted) - 1
        if not variance(target.values, target.weights):
            return math.nan
        return ratio(_gini(target, predicted[:, 0]), _gini(target, target.values))


def _gini(target: Target, order_by: Array) -> float:
    """The covariance of the target with a rank, up to a factor. Ties share their rank."""
    weights = np.ones(len(target)) if target.weights is None else target.weights
    _, amounts, counts = sums_by_value(order_by, weights * target.values, weights)
    return float((amounts * (mid_ranks(counts) - 0.5)).sum())
