"""What all models built on a scikit-learn class share."""

import inspect
from abc import abstractmethod
from collections.abc import Collection, Iterable, Mapping
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from foldstack.api import Array, FitContext, InputError, Sample, Task
from foldstack_plugins.models.calibration import Calibrated
from foldstack_plugins.models.class_weight import by_position, per_class, reweighted
from foldstack_plugins.models.library import LibraryModel


class ScikitModel(LibraryModel):
    overridden: ClassVar[tuple[str, ...]] = ("n_jobs", "verbose")
    """Accepted, but not passed on."""
    standardises_target: ClassVar[bool] = False

    @abstractmethod
    def learner(self, task: Task) -> type:
        """The scikit-learn class for this task."""

    def library(self, context: FitContext) -> str:
        return self.learner(context.task).__name__

    def known_params(self, context: FitContext) -> Collection[str]:
        learner = self.learner(context.task)
        weighs_classes = context.task != "regression" and _takes_weights(learner)
        return arguments_of(learner) | ({"class_weight"} if weighs_classes else set())

    def arguments(self, context: FitContext) -> dict[str, Any]:
        """What the class is built with."""
        takes = arguments_of(self.learner(context.task))
        given = {k: v for k, v in self.settings(context).items() if k not in self.overridden}
        if "class_weight" not in takes:
            given.pop("class_weight", None)
        elif isinstance(weights := given.get("class_weight"), Mapping):
            given["class_weight"] = dict(enumerate(by_position(weights, context)))
        if "random_state" in takes and given.get("random_state") is None:
            given["random_state"] = context.seed
        return given

    def build(self, context: FitContext) -> Any:
        return self.learner(context.task)(**self.arguments(context))

    def check(self, context: FitContext) -> Iterable[InputError]:
        errors = list(super().check(context))
        if context.weighted and not _takes_weights(self.learner(context.task)):
            errors.append(self._weights_refused(context))
        return errors

    def _weights_refused(self, context: FitContext) -> InputError:
        return InputError(
            f"{self.library(context)} cannot learn from weighted rows. "
            "Remove the weights, or use another model."
        )

    def rehearse(self, context: FitContext) -> None:
        estimator = self.build(context)
        if hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()

    def fit(self, train: Sample, context: FitContext) -> Any:
        if context.task == "regression":
            return self._fit_one(train, context)
        weighted = reweighted(train, per_class(self.params.get("class_weight"), train.y, context))
        if "class_weight" not in arguments_of(self.learner(context.task)):
            train = weighted
        if hasattr(self.build(context), "predict_proba"):
            return self._fit_one(train, context)
        fit = partial(self._fit_one, context=context)
        return Calibrated.learn(fit, train, weighted.weights, context.seed)

    def _fit_one(self, train: Sample, context: FitContext) -> Any:
        estimator = self.build(context)
        if train.weights is not None and not _takes_weights(type(estimator)):
            raise self._weights_refused(context)
        if self.standardises_target and context.task == "regression":
            from sklearn.compose import TransformedTargetRegressor
            from sklearn.preprocessing import StandardScaler

            estimator = TransformedTargetRegressor(
                estimator, transformer=StandardScaler(), check_inverse=False
            )
        weights = {} if train.weights is None else {"sample_weight": train.weights}
        estimator.fit(train.X, train.y, **weights)
        return estimator

    def importance(self, fitted: Any) -> Array | None:
        estimator = fitted.classifier if isinstance(fitted, Calibrated) else fitted
        if (shares := getattr(estimator, "feature_importances_", None)) is not None:
            return np.asarray(np.nan_to_num(shares).clip(min=0), dtype=float)
        if self.input_form() == "scaled" and hasattr(estimator, "coef_"):
            return np.asarray(np.abs(np.atleast_2d(estimator.coef_)).mean(axis=0))
        return None


@cache
def arguments_of(learner: type) -> frozenset[str]:
    """The names that a class's constructor spells out, or takes for its parent class."""
    arguments = inspect.signature(learner).parameters.values()
    named = frozenset(a.name for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL))
    if not any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
        return named
    return named.union(*(arguments_of(p) for p in learner.__bases__ if hasattr(p, "get_params")))


def _takes_weights(learner: Any) -> bool:
    return "sample_weight" in inspect.signature(learner.fit).parameters
