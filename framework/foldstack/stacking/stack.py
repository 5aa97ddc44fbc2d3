"""The fitted levels above the base models."""

from dataclasses import dataclass, replace
from typing import Any, Self

from foldstack.api.component import Array
from foldstack.api.stack import PostProcessor, StackContext
from foldstack.api.target import Target
from foldstack.errors import blame
from foldstack.fitting.trained import checked
from foldstack.stacking.combination import Batch, Combination

STACK = "stack"


@dataclass(frozen=True)
class Adjustment:
    """One fitted post-processor."""

    processor: PostProcessor
    of_probabilities: bool
    state: Any

    @classmethod
    def fit(
        cls, processor: PostProcessor, predicted: Array, target: Target, context: StackContext
    ) -> Self:
        with blame(f'post-processor "{processor.name}"'):
            state = processor.fit(predicted, target, context)
        return cls(processor, target.task != "regression", state)

    def apply(self, predicted: Array) -> Array:
        rows, outputs = predicted.shape
        with blame(f'post-processor "{self.processor.name}"'):
            adjusted = self.processor.apply(self.state, predicted)
            return checked(adjusted, rows, outputs, self.of_probabilities)


@dataclass(frozen=True)
class Stacked:
    columns: dict[str, Array]
    """Every model's predictions and the stack's, before any are turned into labels."""
    final: Array
    """What is scored and submitted."""


@dataclass(frozen=True)
class FittedStack:
    levels: list[dict[str, Combination]]
    """The last holds the meta-learner, as STACK, unless the level below has one model only."""
    adjustments: list[Adjustment]

    def predict(self, batch: Batch) -> Stacked:
        columns = dict(batch.predictions)
        for level in self.levels:
            batch = replace(
                batch, predictions={n: each.predict(batch) for n, each in level.items()}
            )
            columns |= batch.predictions
        [final] = batch.predictions.values()
        stages = [final]
        for adjustment in self.adjustments:
            stages.append(adjustment.apply(stages[-1]))
        return Stacked(columns | {STACK: stages[self.undecided]}, stages[-1])

    @property
    def undecided(self) -> int:
        """How many adjustments come before the first that gives labels."""
        deciding = (n for n, each in enumerate(self.adjustments) if each.processor.decides)
        return next(deciding, len(self.adjustments))
