"""Metrics, and the scales that a regression target can be learned on."""

from abc import abstractmethod
from typing import ClassVar, Literal

from foldstack.api.component import Array, Component, Task
from foldstack.api.target import Target


class TargetTransform(Component):
    """An increasing function of a regression target, undone before anything is scored."""

    kind: ClassVar[str] = "transform"
    tasks: ClassVar[tuple[Task, ...]] = ("regression",)

    @abstractmethod
    def forward(self, values: Array) -> Array:
        """Finite for every value that `inverse` can give; NaN for a target out of range."""

    @abstractmethod
    def inverse(self, values: Array) -> Array: ...


class Metric(Component):
    """A score of `(rows, outputs)` predictions. It respects `target.weights`."""

    kind: ClassVar[str] = "metric"
    greater_is_better: ClassVar[bool] = False
    submits: ClassVar[Literal["numbers", "labels", "ranked_labels"]] = "numbers"
    """What a submission holds: values or probabilities, one label, or the likeliest labels."""
    squared_error: ClassVar[bool] = False
    """Set if the score depends only on the weighted sum of squared errors, which blends faster."""

    @abstractmethod
    def score(self, target: Target, predicted: Array) -> float:
        """NaN where the score is undefined, such as AUC on one class."""

    def loss(self, target: Target, predicted: Array) -> float:
        score = self.score(target, predicted)
        return -score if self.greater_is_better else score

    def check(self, target: Target) -> None:
        """Raise InputError if this target cannot be scored."""

    def labels_submitted(self) -> int:
        """How many labels a cell holds under `ranked_labels`."""
        return 1

    def scale(self) -> tuple[TargetTransform, Metric] | None:
        """The scale to learn and blend on, and the metric that equals this one there."""
        return None

    def smooth(self, task: Task) -> Metric:
        """The metric to fit blend weights to. One that scores labels is too jagged itself."""
        return self
