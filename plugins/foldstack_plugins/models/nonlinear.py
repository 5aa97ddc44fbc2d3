"""Nonlinear models that work on standardised features."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from foldstack.api import FitContext, Sample, Task
from foldstack_plugins.models.scikit import ScikitModel


class SVM(ScikitModel):
    """A support vector machine. Its time grows with the square of the rows, or faster."""

    name: ClassVar[str] = "svm"
    space: ClassVar[Mapping[str, Any]] = {
        "C": {"low": 0.1, "high": 100.0, "log": True},
        "gamma": {"low": 0.0001, "high": 1.0, "log": True},
    }
    overridden: ClassVar[tuple[str, ...]] = (*ScikitModel.overridden, "probability")
    standardises_target: ClassVar[bool] = True

    def learner(self, task: Task) -> Any:
        from sklearn.svm import SVC, SVR

        return SVR if task == "regression" else SVC


class KNN(ScikitModel):
    """Nearest neighbours. It takes no row or class weights."""

    name: ClassVar[str] = "knn"
    space: ClassVar[Mapping[str, Any]] = {
        "n_neighbors": {"low": 3, "high": 100, "log": True},
        "weights": ["uniform", "distance"],
        "p": [1, 2],
    }
    seed_params: ClassVar[tuple[str, ...]] = ()

    def learner(self, task: Task) -> Any:
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

        return KNeighborsRegressor if task == "regression" else KNeighborsClassifier

    def fit(self, train: Sample, context: FitContext) -> Any:
        fitted = super().fit(train, context)
        return fitted.set_params(n_neighbors=min(fitted.n_neighbors, len(train.y)))


class MLP(ScikitModel):
    """scikit-learn's multilayer perceptron."""

    name: ClassVar[str] = "mlp"
    space: ClassVar[Mapping[str, Any]] = {
        "hidden_layer_sizes": [[64], [128], [128, 64], [256, 128]],
        "alpha": {"low": 0.00001, "high": 10.0, "log": True},
        "learning_rate_init": {"low": 0.0003, "high": 0.01, "log": True},
        "early_stopping": [True, False],
    }
    standardises_target: ClassVar[bool] = True

    def learner(self, task: Task) -> Any:
        from sklearn.neural_network import MLPRegressor

        from foldstack_plugins.models.network import MLPClassifier

        return MLPRegressor if task == "regression" else MLPClassifier

    def fit(self, train: Sample, context: FitContext) -> Any:
        if context.task != "regression" and self.given("early_stopping"):
            # To stop early, the library splits each of two classes, which needs two rows of it.
            counts = np.unique(train.y, return_counts=True)[1]
            if len(counts) == 2 and counts.min() == 1:
                return self.with_params({"early_stopping": False}).fit(train, context)
        return super().fit(train, context)
