"""Probabilities that match how often the classes occur."""

from typing import Literal

import numpy as np
from pydantic import Field

from foldstack.api import CLASS_TASKS, Array, PostProcessor, StackContext, Target
from foldstack_plugins.meta_learners.blend import as_probabilities
from foldstack_plugins.meta_learners.linear import Coefficients, Nnls
from foldstack_plugins.metrics.weighted import effective_rows, row_weights

Curve = tuple[Array, Array]
State = Coefficients | list[Curve] | tuple["State", ...]


class Calibrate(PostProcessor):
    """Corrects probabilities that are too bold, too timid, or biased towards a class."""

    name = "calibrate"
    tasks = CLASS_TASKS

    method: Literal["sigmoid", "isotonic", "both"] = Field(
        "sigmoid",
        description="`sigmoid` fits one slope on the logits and an intercept per class. "
        "`isotonic` fits any rising curve per class, and needs thousands of rows. "
        "`both` is their mean.",
    )

    def fit(self, predicted: Array, target: Target, context: StackContext) -> State:
        if self.method == "both":
            each = (Calibrate(method="sigmoid"), Calibrate(method="isotonic"))
            return tuple(one.fit(predicted, target, context) for one in each)
        if self.method == "sigmoid":
            return Nnls(intercept=True).fit(predicted[None], target, context)
        from sklearn.isotonic import IsotonicRegression

        # The ends of a free curve reach 0 and 1, a certainty that so many rows cannot show.
        least = 1 / (effective_rows(target) + 2)
        fitted = [
            IsotonicRegression(y_min=least, y_max=1 - least).fit(shares, truth, row_weights(target))
            for shares, truth in zip(predicted.T.astype(float), target.matrix.T, strict=True)
        ]
        return [(curve.X_thresholds_, curve.y_thresholds_) for curve in fitted]

    def apply(self, state: State, predicted: Array) -> Array:
        if isinstance(state, tuple):
            return np.asarray(np.mean([self.apply(each, predicted) for each in state], axis=0))
        if isinstance(state, Coefficients):
            return Nnls(intercept=True).predict(state, predicted[None])
        pairs = zip(predicted.T, state, strict=True)
        return as_probabilities(np.column_stack([np.interp(x, *curve) for x, curve in pairs]))
