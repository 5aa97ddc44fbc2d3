"""What comes after the base models: meta-learners and post-processing."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from foldstack.api.component import Array, Component
from foldstack.api.metric import Metric
from foldstack.api.target import Target


@dataclass(frozen=True)
class StackContext:
    metric: Metric
    names: tuple[str, ...] = ()
    """The models below, in the order of the predictions' first axis."""
    seed: int = 0


class MetaLearner(Component):
    """Combines `(models, rows, outputs)` predictions, float32 or float64, into `(rows, outputs)`.

    Each row's result depends on that row and the state alone: test rows come in chunks.
    """

    kind: ClassVar[str] = "meta"
    space: ClassVar[Mapping[str, Any]] = {}
    """The default search space over the fields, written as in a recipe."""
    rises_with_inputs: ClassVar[bool] = False
    """Set if no model can count negatively. That spares nested fits under group folds."""

    def check(self, context: StackContext) -> None:
        """Raise InputError for a mistake that can be seen without training."""

    @abstractmethod
    def fit(self, predictions: Array, target: Target, context: StackContext) -> Any:
        """Learn from out-of-fold predictions, and return the state that `predict` gets."""

    @abstractmethod
    def predict(self, state: Any, predictions: Array) -> Array: ...

    def weights(self, state: Any) -> Array | None:
        """One weight per model, to be shown, if the learner has such."""
        return None


class PostProcessor(Component):
    """Adjusts the stack's `(rows, outputs)` predictions. The core scores it cross-fitted."""

    kind: ClassVar[str] = "postprocess"
    decides: ClassVar[bool] = False
    """Set if the result stands for labels: probabilities of 0 or 1, or the target's own values."""

    def check(self, target: Target) -> None:
        """Raise InputError for a mistake that can be seen without training."""

    def fit(self, predicted: Array, target: Target, context: StackContext) -> Any:
        return None

    @abstractmethod
    def apply(self, state: Any, predicted: Array) -> Array: ...
