"""Probabilities that match how often the classes occur."""

from typing import Literal

import numpy as np
from pydantic import Field

from foldstack.api import CLASS_TASKS, Array, PostProcessor, Probabilities, StackContext, Target
from foldstack_plugins.meta_learners.blend import as_probabilities
from foldstack_plugins.meta_learners.linear import Coefficients, Nnls
from foldstack_plugins.metrics.probability import LogLoss
from foldstack_plugins.metrics.weighted import effective_rows, row_weights

Curve = tuple[Array, Array]
State = Coefficients | list[Curve] | tuple["State", ...] | None

KNOTS, CURVE_POINTS = 6, 257
# What a parameter must take off the summed log loss. By chance alone it takes off 0.5.
PRICE = 1.5


class Calibrate(PostProcessor):
    """Corrects probabilities that are too bold, too timid, or biased towards a class."""

    name = "calibrate"
    tasks = CLASS_TASKS

    method: Literal["sigmoid", "isotonic", "both", "auto"] = Field(
        "sigmoid",
        description="`sigmoid` fits one slope on the logits and an intercept per class. "
        "`isotonic` fits any rising curve per class, and needs thousands of rows. "
        "`both` is their mean. `auto` takes `sigmoid` or a smooth curve if that gains clearly more "
        "than it would by chance, and otherwise changes nothing.",
    )

    def fit(self, predicted: Array, target: Target, context: StackContext) -> State:
        if self.method == "auto":
            return self._best_supported(predicted, target, context)
        if self.method == "both":
            each = (Calibrate(method="sigmoid"), Calibrate(method="isotonic"))
            return tuple(one.fit(predicted, target, context) for one in each)
        if self.method == "sigmoid":
            return Nnls(intercept=True).fit(predicted[None], target, context)
        from sklearn.isotonic import IsotonicRegression

        least, most = _credible(target)
        fitted = [
            IsotonicRegression(y_min=least, y_max=most).fit(shares, truth, row_weights(target))
            for shares, truth in zip(predicted.T.astype(float), target.matrix.T, strict=True)
        ]
        return [(curve.X_thresholds_, curve.y_thresholds_) for curve in fitted]

    def _best_supported(self, predicted: Array, target: Target, context: StackContext) -> State:
        sigmoid = Calibrate(method="sigmoid").fit(predicted, target, context)
        choices: list[tuple[State, int]] = [(None, 0), (sigmoid, len(target.classes))]
        if target.task == "binary" and (curve := _smooth_curve(predicted, target)):
            choices.append(([curve], KNOTS))

        def cost(choice: tuple[State, int]) -> float:
            loss = LogLoss().score(target, self.apply(choice[0], predicted))
            return loss * effective_rows(target) + PRICE * choice[1]

        return min(choices, key=cost)[0]

    def apply(self, state: State, predicted: Array) -> Array:
        if state is None:
            return predicted
        if isinstance(state, tuple):
            return np.asarray(np.mean([self.apply(each, predicted) for each in state], axis=0))
        if isinstance(state, Coefficients):
            return Nnls(intercept=True).predict(state, predicted[None])
        pairs = zip(predicted.T, state, strict=True)
        return as_probabilities(np.column_stack([np.interp(x, *curve) for x, curve in pairs]))


def _smooth_curve(predicted: Array, target: Target) -> Curve | None:
    """A logistic regression on a spline of the logits, which lacks an isotonic curve's steps."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import SplineTransformer

    weights = row_weights(target)
    counted = weights > 0
    logits, target = Probabilities.to_logits(predicted[counted]), target.take(counted)
    knots = np.unique(np.quantile(logits, np.linspace(0, 1, KNOTS)))
    if len(knots) < KNOTS or len(np.unique(target.codes)) < 2:
        return None
    spline = SplineTransformer(knots=knots[:, None]).fit(logits)

    def basis(values: Array) -> Array:
        # At this size the line escapes the penalty, which so pulls only the bends straight.
        return np.hstack([10 * values, spline.transform(values)])

    weights = weights[counted] * effective_rows(target) / weights.sum()
    fitted = LogisticRegression(alpha=0.5, solver="newton-cholesky")
    fitted.fit(basis(logits), target.codes, weights)
    points = np.linspace(knots[0], knots[-1], CURVE_POINTS)[:, None]
    shares = np.maximum.accumulate(fitted.predict_proba(basis(points))[:, 1])
    return Probabilities.from_logits(points)[:, 0], shares.clip(*_credible(target))


def _credible(target: Target) -> tuple[float, float]:
    """The ends of a free curve reach 0 and 1, a certainty that so many rows cannot show."""
    least = 1 / (effective_rows(target) + 2)
    return least, 1 - least
