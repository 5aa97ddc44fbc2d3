"""Linear models."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

from foldstack.api import CLASS_TASKS, FitContext, Task
from foldstack_plugins.models.library import toy_sample
from foldstack_plugins.models.scikit import ScikitModel


class Ridge(ScikitModel):
    """Least squares with an L2 penalty. For classes, its scores are turned into probabilities."""

    name: ClassVar[str] = "ridge"
    space: ClassVar[Mapping[str, Any]] = {"alpha": {"low": 0.01, "high": 1000.0, "log": True}}

    def learner(self, task: Task) -> Any:
        from sklearn.linear_model import Ridge, RidgeClassifier

        return Ridge if task == "regression" else RidgeClassifier


class Logistic(ScikitModel):
    """Logistic regression, with an L2 penalty unless `params` choose another."""

    name: ClassVar[str] = "logistic"
    tasks: ClassVar[tuple[Task, ...]] = CLASS_TASKS
    space: ClassVar[Mapping[str, Any]] = {"C": {"low": 0.001, "high": 100.0, "log": True}}

    def learner(self, task: Task) -> Any:
        from sklearn.linear_model import LogisticRegression

        return LogisticRegression

    def known_params(self, context: FitContext) -> Collection[str]:
        # scikit-learn 1.10 dropped n_jobs. It is never passed on, so older recipes still run.
        return {*super().known_params(context), "n_jobs"}

    def rehearse(self, context: FitContext) -> None:
        # Only a fit tells whether the solver suits the penalty and the number of classes.
        super().rehearse(context)
        self.with_params({"max_iter": 1}).fit(toy_sample(context), context)
