"""Linear stacks: one weight per model, on the values or on the logits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from foldstack.api import Array, MetaLearner, Probabilities, StackContext, Target
from foldstack_plugins.meta_learners.blend import weighted_sum
from foldstack_plugins.metrics.weighted import mean, row_weights, variance

# Too small to move a determined weight. They settle those that the rows leave open: of constant
# or duplicate models, of separable classes, and the intercept of a class with no rows.
LEAST_PENALTY = 1e-6
LEAST_LOGIT_PENALTY = 1e-2


@dataclass(frozen=True)
class Coefficients:
    weights: Array
    intercepts: Array
    on_logits: bool


class Linear(MetaLearner):
    """Least squares; for classes, logistic regression on the models' logits.

    With many classes a model has one weight for all of them, and each class an intercept.
    """

    name = "linear"

    intercept: bool = Field(True, description="Fit a constant term too.")

    def penalty(self) -> float:
        return 0.0

    def fit(self, predictions: Array, target: Target, context: StackContext) -> Coefficients:
        if target.task == "regression":
            return self._least_squares(predictions[:, :, 0], target)
        return self._logistic(Probabilities.to_logits(predictions), target)

    def predict(self, state: Coefficients, predictions: Array) -> Array:
        inputs = Probabilities.to_logits(predictions) if state.on_logits else predictions
        total = weighted_sum(state.weights, inputs) + state.intercepts
        return Probabilities.from_logits(total) if state.on_logits else total

    def weights(self, state: Coefficients) -> Array:
        return state.weights

    def _least_squares(self, columns: Array, target: Target) -> Coefficients:
        weights, models = row_weights(target), len(columns)
        table = np.vstack([columns, target.values])
        centres = np.array([mean(column, weights) * self.intercept for column in table])
        table -= centres[:, None]
        table *= np.sqrt(weights)
        # The triangular factor poses the same problem in as many rows as there are models.
        small = np.asarray(np.linalg.qr(table.T, mode="r"))
        penalty = max(self.penalty(), LEAST_PENALTY) * variance(target.values, weights)
        if self.rises_with_inputs:
            from scipy.optimize import nnls

            small = np.vstack([small, np.sqrt(penalty) * np.eye(models, models + 1)])
            fitted = nnls(small[:, :-1], small[:, -1], maxiter=100 * models)[0]
        else:
            left, sizes, right = np.linalg.svd(small[:, :-1], full_matrices=False)
            counts = sizes > np.finfo(float).eps * models * sizes[0]
            shrunk = np.divide(sizes, sizes**2 + penalty, out=np.zeros_like(sizes), where=counts)
            fitted = (shrunk * (small[:, -1] @ left)) @ right
        return Coefficients(fitted, centres[-1:] - fitted @ centres[:-1], on_logits=False)

    def _logistic(self, logits: Array, target: Target) -> Coefficients:
        """scikit-learn can neither bound these weights nor share them between classes."""
        from scipy.optimize import minimize

        weights, models = row_weights(target), len(logits)
        # A row for each class, since sums over a short last axis are slow.
        truth, flat = target.matrix.T.copy(), logits.transpose(0, 2, 1).reshape(models, -1)
        penalties = np.full(models + target.outputs, LEAST_LOGIT_PENALTY)
        penalties[:models] = max(self.penalty(), LEAST_LOGIT_PENALTY)
        # Without these, the intercepts of rare classes take hundreds of steps.
        sizes = np.append(np.full(models, weights.sum()), truth @ weights)
        units = (sizes + penalties) ** -0.5

        def loss_and_gradient(scaled: Array) -> tuple[float, Array]:
            point = scaled * units
            total = (point[:models] @ flat).reshape(truth.shape) + point[models:, None]
            # Of two classes only one has a score, and the other's is 0.
            top = np.maximum(total[0], 0) if target.outputs == 1 else total.max(axis=0)
            odds = np.exp(total - top)
            all_odds = odds[0] + np.exp(-top) if target.outputs == 1 else odds.sum(axis=0)
            losses = top + np.log(all_odds) - (total * truth).sum(axis=0)
            excess = (odds / all_odds - truth) * weights
            gradient = np.append(flat @ excess.ravel(), excess.sum(axis=1)) + penalties * point
            return weights @ losses + penalties @ point**2 / 2, gradient * units

        weight_bounds = (0, None) if self.rises_with_inputs else (None, None)
        intercept_bounds = (None, None) if self.intercept else (0, 0)
        found = minimize(
            loss_and_gradient,
            np.append(np.full(models, 1 / models), np.zeros(target.outputs)) / units,
            jac=True,
            method="L-BFGS-B",
            bounds=[weight_bounds] * models + [intercept_bounds] * target.outputs,
            options={"ftol": 1e-11, "gtol": 1e-7, "maxcor": 50, "maxiter": 1000},
        )
        fitted = units * found.x
        # A shift of all classes changes no probability, so the search barely feels it.
        shift = fitted[models:].mean() if target.outputs > 1 else 0
        return Coefficients(fitted[:models], fitted[models:] - shift, on_logits=True)


class Ridge(Linear):
    """Like `linear`, with a penalty on the squared weights."""

    name = "ridge"
    space: ClassVar[Mapping[str, Any]] = {"alpha": {"low": 0.01, "high": 1000.0, "log": True}}

    alpha: float = Field(
        10.0,
        ge=0,
        description="The penalty: scikit-learn's `alpha` in units of the target's variance, "
        "or for classes its `1 / C`.",
    )

    def penalty(self) -> float:
        return self.alpha


class Nnls(Linear):
    """Like `linear`, with no negative weight."""

    name = "nnls"
    rises_with_inputs = True

    intercept: bool = Field(False, description="Fit a constant term too.")
