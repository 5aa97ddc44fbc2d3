"""Metrics of predicted labels."""

import json
import math
import re
from itertools import pairwise
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from foldstack.api import (
    ALL_TASKS,
    CLASS_TASKS,
    Array,
    InputError,
    Metric,
    Names,
    Probabilities,
    Target,
    Task,
)
from foldstack_plugins.metrics.probability import LogLoss
from foldstack_plugins.metrics.regression import Rmse
from foldstack_plugins.metrics.weighted import mean, ratio, variance

NUMBER = re.compile(r"[-+]?[\d.,]+")


class LabelMetric(Metric):
    tasks: ClassVar[tuple[Task, ...]] = CLASS_TASKS
    greater_is_better = True
    submits: ClassVar[Literal["numbers", "labels", "ranked_labels"]] = "labels"

    def smooth(self, task: Task) -> Metric:
        return Rmse() if task == "regression" else LogLoss()


def tally(target: Target, predicted: Array) -> tuple[Array, Array, Array]:
    """Per class, the weight of the rows that are in it, that are said to be, and that are both."""
    codes, decided, size = target.codes, target.decide(predicted), len(target.classes)
    weights = np.ones(len(target)) if target.weights is None else target.weights
    return (
        np.bincount(codes, weights, size),
        np.bincount(decided, weights, size),
        np.bincount(codes, weights * (codes == decided), size),
    )


def mean_of_ratios(parts: Array, wholes: Array) -> float:
    return mean(parts[wholes > 0] / wholes[wholes > 0], None)


class Accuracy(LabelMetric):
    """The share of rows with the right label."""

    name = "accuracy"

    def score(self, target: Target, predicted: Array) -> float:
        return mean(target.codes == target.decide(predicted), target.weights)


class BalancedAccuracy(LabelMetric):
    """The mean recall of the classes that occur."""

    name = "balanced_accuracy"

    def score(self, target: Target, predicted: Array) -> float:
        actual, _, right = tally(target, predicted)
        return mean_of_ratios(right, actual)


class F1(LabelMetric):
    """The harmonic mean of the positive class's precision and recall."""

    name = "f1"
    tasks = ("binary",)

    def score(self, target: Target, predicted: Array) -> float:
        actual, said, right = tally(target, predicted)
        return ratio(2 * right[1], actual[1] + said[1])


class MacroF1(LabelMetric):
    """The mean F1 of the classes that occur or are predicted."""

    name = "macro_f1"

    def score(self, target: Target, predicted: Array) -> float:
        actual, said, right = tally(target, predicted)
        return mean_of_ratios(2 * right, actual + said)


class Mcc(LabelMetric):
    """Matthews correlation coefficient; 0 if the labels or the predictions are all alike."""

    name = "mcc"

    def score(self, target: Target, predicted: Array) -> float:
        actual, said, right = tally(target, predicted)
        if not (total := actual.sum()):
            return math.nan
        spread = (actual @ (total - actual)) * (said @ (said.sum() - said))
        return float((right.sum() * total - actual @ said) / math.sqrt(spread)) if spread else 0.0


class Qwk(LabelMetric):
    """Quadratic weighted kappa, on the positions of the labels in their order.

    The labels of a regression target are its distinct values.
    """

    name = "qwk"
    tasks = ALL_TASKS

    order: Names = Field(
        [], description="The classes from lowest to highest. Numbers, or A, B, C, need none."
    )

    def check(self, target: Target) -> None:
        if self.order and target.task == "regression":
            raise InputError("A regression target is in the order of its values.", ("order",))
        if self.order and sorted(self.order) != sorted(target.classes):
            raise InputError(
                f"List each class once, spelled as here: {', '.join(target.classes)}.", ("order",)
            )
        if not self.order and target.task == "multiclass" and not _count_up(target.classes):
            raise InputError(
                "qwk needs the classes from lowest to highest. Put them in order in "
                f"{{use: qwk, order: {json.dumps(target.classes, ensure_ascii=False)}}}."
            )

    def places(self, target: Target) -> Array:
        """Each class's position, from the lowest."""
        return np.array([*map((self.order or target.classes).index, target.classes)])

    def score(self, target: Target, predicted: Array) -> float:
        codes, decided, weights = target.codes, target.decide(predicted), target.weights
        if self.order:
            codes, decided = self.places(target)[np.array([codes, decided])]
        bias = mean(codes - decided, weights)
        by_chance = variance(codes, weights) + variance(decided, weights) + bias**2
        return 1 - ratio(mean((codes - decided) ** 2, weights), by_chance)


def _count_up(labels: tuple[str, ...]) -> bool:
    """Whether they are numbers, or differ only in a last letter or digit that skips none."""
    is_run = all(a[:-1] == b[:-1] and ord(b[-1]) - ord(a[-1]) == 1 for a, b in pairwise(labels))
    return is_run or all(NUMBER.fullmatch(label) for label in labels)


class MapAtK(LabelMetric):
    """Mean of 1 / the true label's place among the `k` likeliest, or of 0 if it is not there.

    Of equally likely labels, the first in order comes first.
    """

    name = "map_at_k"
    submits = "ranked_labels"

    k: int = Field(3, ge=1, description="How many labels are submitted for each row.")

    def labels_submitted(self) -> int:
        return self.k

    def score(self, target: Target, predicted: Array) -> float:
        shares, codes = Probabilities.per_class(predicted), target.codes[:, None]
        own = np.take_along_axis(shares, codes, axis=1)
        ahead = (shares > own) | ((shares == own) & (np.arange(shares.shape[1]) < codes))
        place = ahead.sum(axis=1) + 1
        return mean((place <= self.k) / place, target.weights)
