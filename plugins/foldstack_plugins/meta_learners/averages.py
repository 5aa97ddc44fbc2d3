"""Averages that give every model the same say."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldstack.api import Array, MetaLearner, Probabilities, StackContext, Target, Task
from foldstack_plugins.meta_learners.blend import as_probabilities
from foldstack_plugins.metrics.weighted import mid_ranks, row_weights, sums_by_value

MAX_KNOTS = 2000


class Median(MetaLearner):
    """The median of the models; for many classes, scaled to sum to 1."""

    name = "median"
    rises_with_inputs = True

    def fit(self, predictions: Array, target: Target, context: StackContext) -> Task:
        return target.task

    def predict(self, state: Task, predictions: Array) -> Array:
        middle = np.asarray(np.median(predictions, axis=0), dtype=float)
        return middle if state == "regression" else as_probabilities(middle)


class GeometricMean(MetaLearner):
    """The geometric mean of the models; for classes, scaled to sum to 1.

    A regression row for which some model predicts 0 or less has none, and gets the plain mean.
    """

    name = "geometric_mean"
    rises_with_inputs = True

    def fit(self, predictions: Array, target: Target, context: StackContext) -> Task:
        return target.task

    def predict(self, state: Task, predictions: Array) -> Array:
        if state != "regression":
            return Probabilities.from_logits(Probabilities.to_logits(predictions).mean(axis=0))
        positive = (predictions > 0).all(axis=0)
        geometric = np.exp(np.log(np.where(positive, predictions, 1), dtype=float).mean(axis=0))
        return np.asarray(np.where(positive, geometric, predictions.mean(axis=0, dtype=float)))


@dataclass(frozen=True)
class Distribution:
    """Some rising values of a column, and their ranks in it from 0 to 1."""

    values: Array
    ranks: Array

    @classmethod
    def learn(cls, column: Array, weights: Array) -> Self:
        values, counts = sums_by_value(column[weights > 0].astype(float), weights[weights > 0])
        knots = np.linspace(0, len(values) - 1, min(len(values), MAX_KNOTS)).astype(np.intp)
        return cls(values[knots], mid_ranks(counts)[knots])


@dataclass(frozen=True)
class Ranking:
    """For one output, the distribution of each model and that of their mean."""

    models: list[Distribution]
    overall: Distribution

    def blend(self, columns: Array) -> Array:
        pairs = zip(self.models, columns, strict=True)
        total = sum(np.interp(column, known.values, known.ranks) for known, column in pairs)
        return np.asarray(np.interp(total / len(columns), self.overall.ranks, self.overall.values))


class RankMean(MetaLearner):
    """The mean of the models' ranks, for metrics of order such as AUC.

    A prediction is ranked among the model's out-of-fold ones, so the other test rows do not matter.
    The mean rank is then put back on the scale of the models' mean, which keeps its order.
    """

    name = "rank_mean"
    rises_with_inputs = True

    def fit(
        self, predictions: Array, target: Target, context: StackContext
    ) -> tuple[Task, list[Ranking]]:
        weights = row_weights(target)
        return target.task, [
            Ranking(
                [Distribution.learn(column, weights) for column in columns],
                Distribution.learn(columns.mean(axis=0, dtype=float), weights),
            )
            for columns in np.moveaxis(predictions, 2, 0)
        ]

    def predict(self, state: tuple[Task, list[Ranking]], predictions: Array) -> Array:
        task, rankings = state
        outputs = zip(rankings, np.moveaxis(predictions, 2, 0), strict=True)
        blended = np.column_stack([ranking.blend(columns) for ranking, columns in outputs])
        return blended if task == "regression" else as_probabilities(blended)
