"""Summaries of rows that have weights. A row of weight zero counts as absent."""

import math

import numpy as np

from foldstack.api import Array, Target


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def mean(values: Array, weights: Array | None) -> float:
    if weights is None:
        return ratio(values.sum(), len(values))
    return ratio((values * weights).sum(), weights.sum())


def variance(values: Array, weights: Array | None) -> float:
    counted = values if weights is None else values[weights > 0]
    # The mean of equal values is off by rounding, which must not pass for a spread.
    if not len(counted) or counted.min() == counted.max():
        return 0.0
    return mean((values - mean(values, weights)) ** 2, weights)


def row_weights(target: Target) -> Array:
    """Weights that average 1 over the rows that count, so a penalty means the same with any."""
    if target.weights is None:
        return np.ones(len(target))
    return np.asarray(target.weights / target.weights[target.weights > 0].mean(), dtype=float)


def effective_rows(target: Target) -> float:
    """How many unweighted rows would give a mean as precise."""
    weights = row_weights(target)
    return float(weights.sum() ** 2 / (weights**2).sum())


def sums_by_value(values: Array, *summands: Array) -> list[Array]:
    """The distinct values in rising order, then each summand's total at each of them."""
    order = np.argsort(values)
    ordered = values[order]
    is_first = np.ones(len(values), dtype=bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    runs = np.cumsum(is_first) - 1
    return [ordered[is_first], *(np.bincount(runs, summand[order]) for summand in summands)]


def mid_ranks(counts: Array) -> Array:
    """For the counts of rising values, the share below each value plus half of its own."""
    return np.asarray((np.cumsum(counts) - counts / 2) / counts.sum())


def quantiles(values: Array, weights: Array | None, shares: Array) -> Array:
    """Quantiles as if each row were repeated by its weight; halfway where one falls in a gap."""
    weights = np.ones(len(values)) if weights is None else weights
    levels, counts = sums_by_value(values[weights > 0], weights[weights > 0])
    if not len(levels):
        return np.full(len(shares), math.nan)
    reached = np.cumsum(counts)[:-1] / counts.sum()
    rounding = 1e-12
    below = levels[np.searchsorted(reached, shares - rounding)]
    above = levels[np.searchsorted(reached, shares + rounding)]
    return np.asarray((below + above) / 2)


def median(values: Array, weights: Array | None) -> float:
    return float(quantiles(values, weights, np.array([0.5]))[0])
