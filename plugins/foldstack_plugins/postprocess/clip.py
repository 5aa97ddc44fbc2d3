"""Bounds on the predictions."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from foldstack.api import Array, InputError, PostProcessor, StackContext, Target
from foldstack_plugins.meta_learners.blend import as_probabilities
from foldstack_plugins.metrics.weighted import quantiles

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Bounds:
    low: float
    high: float
    of_probabilities: bool


class Clip(PostProcessor):
    """Keeps predictions within bounds: by default, the range of the training target.

    Probabilities of many classes are then scaled to sum to 1 again.
    """

    name = "clip"

    low: float | None = Field(None, description="The lowest value.")
    high: float | None = Field(None, description="The highest value.")
    quantile: tuple[Share, Share] = Field(
        (0.0, 1.0),
        description="The quantiles of a regression target that stand in for a missing `low` and "
        "`high`. One number, such as 0.01, is short for [0.01, 0.99].",
    )

    @field_validator("quantile", mode="before", json_schema_input_type=float | list[float])
    @classmethod
    def _both_ends(cls, value: Any) -> Any:
        return sorted([value, 1 - value]) if isinstance(value, int | float) else value

    @model_validator(mode="after")
    def _leaves_room(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("Give low and high with low < high.")
        if self.quantile[0] >= self.quantile[1]:
            raise ValueError("Give a quantile such as 0.01, or a rising pair such as [0.01, 0.99].")
        return self

    def check(self, target: Target) -> None:
        self._bounds(target)

    def fit(self, predicted: Array, target: Target, context: StackContext) -> Bounds:
        return self._bounds(target)

    def _bounds(self, target: Target) -> Bounds:
        of_probabilities = target.task != "regression"
        if not of_probabilities:
            low, high = quantiles(target.values, target.weights, np.array(self.quantile))
        elif self.quantile != (0, 1):
            raise InputError("Classes have no quantiles. Give low and high.", ("quantile",))
        else:
            low, high = 0.0, 1.0
        low, high = low if self.low is None else self.low, high if self.high is None else self.high
        if low > high:
            raise InputError(
                f"Clipping from {low:g} to {high:g} leaves no room. Give both low and high.",
                ("high",) if self.low is None else ("low",),
            )
        return Bounds(float(low), float(high), of_probabilities)

    def apply(self, state: Bounds, predicted: Array) -> Array:
        clipped = np.clip(np.asarray(predicted, dtype=float), state.low, state.high)
        return as_probabilities(clipped) if state.of_probabilities else clipped
