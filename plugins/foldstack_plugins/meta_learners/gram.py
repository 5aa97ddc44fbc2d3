"""Hill climbing on squared error, where a step costs the same for any number of rows."""

import numpy as np

from foldstack.api import Array, Target
from foldstack_plugins.metrics.weighted import row_weights

BLOCK_CELLS = 2**20
MAX_STEPS_PER_MODEL = 200


def error_gram(predictions: Array, target: Target) -> Array:
    """The mean product of each two models' errors. A blend's squared error is `w @ gram @ w`."""
    models, rows, outputs = predictions.shape
    truth, weights = target.matrix, row_weights(target)
    gram = np.zeros((models, models))
    height = max(1, BLOCK_CELLS // (models * outputs))
    for start in range(0, rows, height):
        block = slice(start, start + height)
        errors = np.subtract(predictions[:, block], truth[block], dtype=float)
        if target.weights is not None:
            errors *= np.sqrt(weights[block, None])
        flat = errors.reshape(models, -1)
        gram += flat @ flat.T
    return np.asarray(gram / weights.sum())


def gram_along(blend: Array, predictions: Array, target: Target) -> Array:
    """The part of `error_gram` that is a constant, or a multiple of the blend, in each output."""
    shares = row_weights(target) / row_weights(target).sum()
    lengths = []
    for output, truth in enumerate(target.matrix.T):
        centred = blend[:, output] - shares @ blend[:, output]
        axes = np.stack([shares, shares * centred / (np.sqrt(shares @ centred**2) or 1)])
        lengths.append(np.array([axes @ model[:, output] for model in predictions]) - axes @ truth)
    return np.asarray(np.hstack(lengths) @ np.hstack(lengths).T)


def squared_distances(gram: Array) -> Array:
    """The mean squared difference between each two models' predictions."""
    own = gram.diagonal()
    return np.asarray(np.maximum(own[:, None] + own - 2 * gram, 0))


def climb_quadratic(start: Array, slopes: Array, curvature: Array, tolerance: float) -> Array:
    """The convex weights `start + x` with the least `slopes @ x + x @ curvature @ x / 2`.

    Each step shifts weight from the steepest model in use to the one with which that gains most.
    """
    weights, slopes = start.copy(), slopes.copy()
    distances = np.maximum(squared_distances(curvature), np.finfo(float).tiny)
    for _ in range(MAX_STEPS_PER_MODEL * len(weights)):
        giver = np.where(weights > 0, slopes, -np.inf).argmax()
        drops = np.maximum(slopes[giver] - slopes, 0)
        shifts = np.minimum(drops, distances[giver]) / distances[giver]
        gains = shifts * (drops - shifts * distances[giver] / 2)
        taker = gains.argmax()
        if gains[taker] <= tolerance:
            break
        shift = min(shifts[taker], weights[giver])
        weights[giver] -= shift
        weights[taker] += shift
        slopes += shift * (curvature[taker] - curvature[giver])
    return weights
