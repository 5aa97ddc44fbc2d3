"""Weighted means of the models' predictions."""

import numpy as np
from pydantic import Field, NonNegativeFloat, field_validator

from foldstack.api import Array, InputError, MetaLearner, StackContext, Target, did_you_mean


def weighted_sum(weights: Array, predictions: Array) -> Array:
    """Sums model by model: no float64 copy of them all, and the same bits for any chunk of rows."""
    total = np.zeros(predictions.shape[1:])
    for model in np.flatnonzero(weights):
        total += np.multiply(predictions[model], weights[model], dtype=float)
    return total


def as_probabilities(shares: Array) -> Array:
    """Shares within 0 and 1 that sum to 1 over the classes; equal ones for a row of zeros."""
    if shares.shape[1] == 1:
        return np.asarray(np.clip(shares, 0, 1))
    shares = np.where(shares.any(axis=1, keepdims=True), shares, 1.0)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


class ConvexBlend(MetaLearner):
    """A meta-learner whose state is one weight per model: none negative, and 1 in all."""

    rises_with_inputs = True

    def predict(self, state: Array, predictions: Array) -> Array:
        # The weights sum to 1 only up to rounding, which could lift a probability above 1.
        return np.asarray(np.minimum(weighted_sum(state, predictions), predictions.max(axis=0)))

    def weights(self, state: Array) -> Array:
        return state


class Mean(ConvexBlend):
    """The plain mean of the models."""

    name = "mean"

    def fit(self, predictions: Array, target: Target, context: StackContext) -> Array:
        return np.full(len(predictions), 1 / len(predictions))


class FixedWeights(ConvexBlend):
    """A mean with the weights that you give."""

    name = "weights"

    models: dict[str, NonNegativeFloat] = Field(
        description="Weights by model name, scaled to sum to 1. A model left out gets none."
    )

    @field_validator("models")
    @classmethod
    def _some_weight(cls, models: dict[str, float]) -> dict[str, float]:
        if not any(models.values()):
            raise ValueError("Give at least one model a weight above 0.")
        return models

    def check(self, context: StackContext) -> None:
        for name in self.models:
            if name not in context.names:
                hint = did_you_mean(name, context.names)
                raise InputError(f'There is no model "{name}" to weigh.{hint}', ("models", name))

    def fit(self, predictions: Array, target: Target, context: StackContext) -> Array:
        self.check(context)
        given = np.array([self.models.get(name, 0.0) for name in context.names])
        return np.asarray(given / given.sum())
