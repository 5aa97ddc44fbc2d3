"""The target, which only supervised components are ever handed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from foldstack.api.component import Array, Task


@dataclass(frozen=True)
class Target:
    """The answers for some rows.

    Predictions for them are always `(rows, outputs)`: one output for regression (the value) and
    for two classes (the positive one's probability), and one per class otherwise.
    """

    values: Array
    """Floats: the numbers to predict, or each row's position in `classes`."""
    task: Task
    classes: tuple[str, ...] = ()
    """Labels as the training file spells them, in sorted order but with a positive class last.
    A regression target has them only under a metric that scores labels: its distinct values."""
    weights: Array | None = None
    outcomes: pd.DataFrame | None = None
    """Columns known only after the event, for steps that name them in an `Outcomes` field."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def outputs(self) -> int:
        return len(self.classes) if self.task == "multiclass" else 1

    @property
    def matrix(self) -> Array:
        """The perfect prediction."""
        if self.task == "multiclass":
            return np.asarray(self.values[:, None] == np.arange(self.outputs), dtype=float)
        return self.values[:, None]

    @property
    def codes(self) -> Array:
        """Each row's position in `classes`."""
        if self.task == "regression":
            return self.decide(self.matrix)
        return self.values.astype(np.intp)

    def decide(self, predicted: Array) -> Array:
        """The position in `classes` of the likeliest, or for regression the nearest, label."""
        if self.task == "multiclass":
            return np.asarray(predicted.argmax(axis=1))
        if self.task == "binary":
            return (predicted[:, 0] > 0.5).astype(np.intp)
        levels = np.array(self.classes, dtype=float)
        return np.asarray(np.searchsorted((levels[1:] + levels[:-1]) / 2, predicted[:, 0]))

    def take(self, rows: Array | slice) -> Self:
        outcomes = self.outcomes
        return replace(
            self,
            values=self.values[rows],
            weights=None if self.weights is None else self.weights[rows],
            outcomes=None if outcomes is None else outcomes.iloc[rows].reset_index(drop=True),
        )


class Probabilities:
    """Conversions for `(rows, outputs)` class predictions, with one output for two classes."""

    FLOOR = 1e-7

    @classmethod
    def to_logits(cls, shares: Array) -> Array:
        shares = np.clip(np.asarray(shares, dtype=float), cls.FLOOR, 1 - cls.FLOOR)
        return np.asarray(np.log(shares / (1 - shares) if shares.shape[-1] == 1 else shares))

    @staticmethod
    def from_logits(logits: Array) -> Array:
        if logits.shape[-1] == 1:
            return np.asarray(np.exp(-np.logaddexp(0, -logits)))
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=-1, keepdims=True))

    @staticmethod
    def per_class(shares: Array) -> Array:
        """One column per class, also for two classes."""
        return np.concatenate([1 - shares, shares], axis=-1) if shares.shape[-1] == 1 else shares
