"""From the probabilities of many classes to a label."""

import numpy as np
from pydantic import Field

from foldstack.api import Array, PostProcessor, StackContext, Target
from foldstack_plugins.metrics.weighted import row_weights

STRENGTHS = np.linspace(0, 1, 11)


class Balance(PostProcessor):
    """Gives the likeliest class once rare ones are favoured, as metrics that average classes ask.

    Each probability is divided by its class's share of the rows, to the power of `strength`.
    """

    name = "balance"
    tasks = ("multiclass",)
    decides = True

    strength: float | None = Field(
        None,
        ge=0,
        le=1,
        description="0 favours none, and 1 treats all as equally frequent. By default it is fitted "
        "to the metric.",
    )

    def fit(self, predicted: Array, target: Target, context: StackContext) -> Array:
        counts = np.bincount(target.codes, row_weights(target), target.outputs)
        # A class that these rows lack counts as the rarest of those that they have.
        counts = np.maximum(counts, counts[counts > 0].min())
        strengths = STRENGTHS if self.strength is None else [self.strength]
        choices: list[Array] = [counts**-strength for strength in strengths]
        return min(choices, key=lambda own: context.metric.loss(target, self.apply(own, predicted)))

    def apply(self, state: Array, predicted: Array) -> Array:
        return np.asarray((predicted * state).argmax(axis=1)[:, None] == range(len(state)), float)
