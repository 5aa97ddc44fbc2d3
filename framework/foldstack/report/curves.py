"""The arithmetic behind the plots, in NumPy: scikit-learn takes a second to import."""

import numpy as np

from foldstack.api import Array, Target

CURVE_POINTS = 300
BINS = 10


def some_of(rows: Array, count: int) -> Array:
    """At most `count` of the rows, the same ones each time."""
    if len(rows) <= count:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, count, replace=False))


def weighted_sample(target: Target, count: int) -> tuple[Array, Target, Array]:
    """About `count` rows, their target, and weights that make them stand for all rows.

    Half of them are shared equally among the classes, so that a rare class keeps its curve.
    """
    weights = np.ones(len(target)) if target.weights is None else target.weights
    chance = np.full(len(target), count / max(len(target), 1))
    if len(target) > count and target.task != "regression":
        sizes = np.bincount(target.codes)
        chance = (chance + count / np.count_nonzero(sizes) / sizes[target.codes]) / 2
    rows = np.flatnonzero((np.random.default_rng(0).random(len(target)) < chance) & (weights > 0))
    return rows, target.take(rows), weights[rows] / np.minimum(chance[rows], 1)


def roc(positive: Array, scores: Array, weights: Array) -> tuple[Array, Array, float]:
    """False and true positive rates, thinned for drawing, and the area under the whole curve."""
    rank = np.unique(-scores, return_inverse=True)[1] + 1
    false, true = (np.bincount(rank, weights * side).cumsum() for side in (~positive, positive))
    false, true = false / false[-1], true / true[-1]
    area = float(np.diff(false) @ (true[1:] + true[:-1]) / 2)
    # Both ends of each step that passes a mark are kept, so corners stay where they are.
    ends = np.searchsorted(false + true, np.linspace(0, 2, CURVE_POINTS // 2)[1:])
    kept = np.unique(np.concatenate([[0], ends - 1, ends]))
    return false[kept], true[kept], area


def calibration(predicted: Array, actual: Array, weights: Array) -> tuple[Array, Array]:
    """The mean prediction and mean outcome in bins of about equally many rows."""
    edges = np.quantile(predicted, np.linspace(0, 1, BINS + 1)[1:-1])
    # Rows that equal an edge shared by several bins get a bin of their own.
    sides = np.searchsorted(edges, predicted, "left"), np.searchsorted(edges, predicted, "right")
    bins = np.unique(2 * sides[0] + (sides[1] - sides[0] > 1), return_inverse=True)[1]
    totals = np.bincount(bins, weights)
    return np.bincount(bins, weights * predicted) / totals, np.bincount(
        bins, weights * actual
    ) / totals


def confusion(actual: Array, decided: Array, weights: Array, shown: Array) -> Array:
    """Weights by actual (rows) and decided class. The last row and column are all other classes."""
    size = len(shown) + 1
    place = np.full(max(actual.max(), decided.max(), shown.max()) + 1, len(shown))
    place[shown] = np.arange(len(shown))
    return np.bincount(place[actual] * size + place[decided], weights, size**2).reshape(size, size)


def errors(target: Target, predicted: Array, rows: Array) -> Array:
    """Actual minus predicted, or with many classes the probability that the right one lacks."""
    if target.task == "multiclass":
        return np.asarray(1 - predicted[rows, target.values[rows].astype(np.intp)])
    return np.asarray(target.values[rows] - predicted[rows, 0])
