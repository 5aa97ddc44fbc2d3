"""`class_weight`, for every classifier that takes row weights."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from foldstack.api import Array, FitContext, Sample

# Only the forests take the second, but to them it is a kind of the first.
BALANCED = ("balanced", "balanced_subsample")


def class_weight_fault(setting: Any) -> str | None:
    if setting is None or setting in BALANCED:
        return None
    if isinstance(setting, Mapping) and all(
        str(position).isdecimal() and isinstance(weight, int | float) and 0 <= weight < math.inf
        for position, weight in setting.items()
    ):
        return None
    return 'class_weight is "balanced", or weights by class position, such as {0: 1, 1: 5}.'


def by_position(setting: Mapping[Any, float], context: FitContext) -> list[float]:
    """The weights of the classes that the rows have."""
    given = {int(position): weight for position, weight in setting.items()}
    return [given.get(position, 1) for position in context.present or range(context.classes)]


def per_class(setting: Any, y: Array, context: FitContext) -> Array | None:
    """One weight for each class of the training rows."""
    if setting is None:
        return None
    counts = np.bincount(y)
    if setting in BALANCED:
        return len(y) / (len(counts) * counts)
    return np.array(by_position(setting, context), dtype=float)


def reweighted(rows: Sample, class_weights: Array | None) -> Sample:
    if class_weights is None:
        return rows
    weights = class_weights[rows.y]
    return replace(rows, weights=weights if rows.weights is None else weights * rows.weights)
