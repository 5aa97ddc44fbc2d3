"""Convex weights fitted to any metric."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from foldstack.api import Array, Metric, StackContext, Target
from foldstack_plugins.meta_learners.blend import ConvexBlend, weighted_sum
from foldstack_plugins.meta_learners.gram import climb_quadratic, error_gram, gram_along
from foldstack_plugins.metrics.weighted import effective_rows, median

MAX_ROUNDS = 30
TRIES_PER_ROUND = 5
# Gains are measured against `noise`, which is about what one weight gains by fitting chance.
ROUND_TOLERANCE = 0.05
STEP_TOLERANCE = 1e-5


class HillClimb(ConvexBlend):
    """Weights that sum to 1, none negative, fitted to the recipe's metric.

    For a metric of labels they are fitted to log loss, or for regression to squared error.
    Models that the rows cannot tell apart share their weight.
    """

    name = "hill_climb"
    space: ClassVar[Mapping[str, Any]] = {"shrinkage": {"low": 0.1, "high": 100.0, "log": True}}

    shrinkage: float = Field(
        10.0,
        ge=0,
        description="The pull towards equal weights, which fades as rows are added. 0 is none.",
    )

    def fit(self, predictions: Array, target: Target, context: StackContext) -> Array:
        metric, models = context.metric.smooth(target.task), len(predictions)
        gram = error_gram(predictions, target)
        closest = gram.diagonal().argmin()
        spread = gram[closest, closest]
        if target.task == "regression" and not metric.squared_error:
            # Outliers that the metric shrugs off must not make every model look alike.
            errors = np.abs(predictions[closest, :, 0] - target.values)
            spread = min(spread, (2 * median(errors, target.weights)) ** 2)
        noise = spread / effective_rows(target)
        bowl = Bowl(gram, noise, self.shrinkage * noise)
        weights = bowl.lowest(np.eye(models)[closest], gram[closest])
        if not metric.squared_error and models > 1:
            weights = Hill(metric, predictions, target).climb(weights, bowl)
        return np.asarray(weights / weights.sum())


@dataclass(frozen=True)
class Bowl:
    """Half the squared error as a function of the weights, with a penalty on their squares."""

    gram: Array
    noise: float
    penalty: float

    def lowest(self, weights: Array, slopes: Array) -> Array:
        """The best weights, if the loss has these slopes here and curves like squared error."""
        curvature = self.gram + self.penalty * np.eye(len(weights))
        slopes = slopes + self.penalty * weights
        return climb_quadratic(weights, slopes, curvature, STEP_TOLERANCE * self.noise)


@dataclass(frozen=True)
class Hill:
    """A metric as a function of the weights. Nothing is asked of it but scores.

    A round scores a small step towards each model, and then moves all weights at once, as far as
    a bowl with those slopes suggests. That takes a few rounds, where adding one model at a time
    takes dozens. A move stands only if the metric itself confirms it.
    """

    metric: Metric
    predictions: Array
    target: Target

    def loss(self, blend: Array) -> float:
        return self.metric.loss(self.target, blend)

    def climb(self, weights: Array, bowl: Bowl) -> Array:
        blend = weighted_sum(weights, self.predictions)
        loss = self.loss(blend)
        alone = np.array([self.loss(model) for model in self.predictions])
        if not (np.isfinite(alone).all() and math.isfinite(loss)):
            return weights
        if alone.min() < loss:
            weights = np.eye(len(weights))[alone.argmin()]
            blend, loss = weighted_sum(weights, self.predictions), alone.min()
        stiffness, whole = 0.0, bowl.gram
        sees_only_order = self.loss(blend / 2) == loss
        for _ in range(MAX_ROUNDS):
            if sees_only_order:
                # Shifting or stretching the blend is free, however much squared error objects.
                bowl = replace(bowl, gram=whole - gram_along(blend, self.predictions, self.target))
            slopes = self.slopes(blend, loss)
            stiffness = stiffness or first_stiffness(weights, slopes, bowl)
            if not 0 < stiffness < math.inf:
                break
            for _ in range(TRIES_PER_ROUND):
                moved = bowl.lowest(weights, slopes / stiffness)
                move, moved_blend = moved - weights, weighted_sum(moved, self.predictions)
                moved_loss, length = self.loss(moved_blend), move @ bowl.gram @ move
                relief = bowl.penalty * (weights @ weights - moved @ moved) / 2
                gain = (loss - moved_loss) / stiffness + relief
                if length <= 0:
                    return moved
                seen = 2 * (moved_loss - loss - slopes @ move) / length
                stiffness = np.clip(seen, stiffness / 4, stiffness * 8)
                if gain > 0:
                    weights, blend, loss = moved, moved_blend, moved_loss
                    break
            if not gain > ROUND_TOLERANCE * bowl.noise:
                break
        return weights

    def slopes(self, blend: Array, loss: float) -> Array:
        """How fast the loss changes on the way from the blend to each model."""
        # Long enough to smooth the jags of a metric of order, and shorter than a weight's error.
        step = min(0.1, effective_rows(self.target) ** -0.5)
        rest = (1 - step) * blend
        near = [self.loss(rest + np.multiply(m, step, dtype=float)) for m in self.predictions]
        return np.asarray((np.array(near) - loss) / step)


def first_stiffness(weights: Array, slopes: Array, bowl: Bowl) -> float:
    """A guess at how much more the metric curves than the bowl. Every move corrects it."""
    pull = bowl.gram @ weights
    distances = bowl.gram.diagonal() - 2 * pull + weights @ pull
    apart = distances > bowl.noise * STEP_TOLERANCE
    return float(np.median(np.abs(slopes[apart]) / distances[apart])) * 4 if apart.any() else 0.0
