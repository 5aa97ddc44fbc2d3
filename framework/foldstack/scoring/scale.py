"""The scale that a regression target is learned or blended on."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldstack.api.component import Array
from foldstack.api.metric import Metric, TargetTransform
from foldstack.api.target import Target

LARGEST = 1e38


@dataclass(frozen=True)
class Scale:
    transform: TargetTransform | None = None

    @classmethod
    def of(cls, metric: Metric) -> Self:
        return cls(pair[0] if (pair := metric.scale()) else None)

    def forward(self, predicted: Array) -> Array:
        """Another model's predictions may lie below what this scale covers: they go to its edge."""
        if self.transform is None:
            return predicted
        return self.transform.forward(np.maximum(predicted, self.inverse(np.array([-LARGEST]))))

    def inverse(self, values: Array) -> Array:
        if self.transform is None:
            return values
        with np.errstate(over="ignore"):
            return np.asarray(np.clip(self.transform.inverse(values), -LARGEST, LARGEST))

    def target(self, target: Target) -> Target:
        if self.transform is None:
            return target
        return replace(target, values=self.transform.forward(target.values))

    def mean(self, predictions: Iterable[Array]) -> Array:
        first, *others = predictions
        if not others:
            return first
        return self.inverse(sum(map(self.forward, others), self.forward(first)) / (1 + len(others)))
