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

    def canonical(self, param: str) -> str:
        return "C" if param == "alpha" else param

    def known_params(self, context: FitContext) -> Collection[str]:
        return {*super().known_params(context), "C", "penalty", "n_jobs"}

    def arguments(self, context: FitContext) -> dict[str, Any]:
        """Recipes use `C` and `penalty`, which scikit-learn now calls `alpha` and `l1_ratio`."""
        given = super().arguments(context)
        given.pop("C", None)
        if (inverse := self.params.get("C")) is not None:
            if "alpha" in self.params or not (isinstance(inverse, int | float) and inverse > 0):
                raise ValueError("C is 1 / alpha. Give only one of them, and a C above 0.")
            given["alpha"] = 1 / inverse
        elif "alpha" in self.params:
            given["alpha"] = self.params["alpha"]
        match given.pop("penalty", "elasticnet"):
            case None:
                return given | {"alpha": 0}
            case "l1" | "l2" as penalty:
                return given | {"l1_ratio": int(penalty == "l1")}
            case "elasticnet":
                return given
        raise ValueError("Choose a penalty from: l1, l2, elasticnet, null.")

    def rehearse(self, context: FitContext) -> None:
        # Only a fit tells whether the solver suits the penalty and the number of classes.
        super().rehearse(context)
        self.with_params({"max_iter": 1}).fit(toy_sample(context), context)
