"""scikit-learn's decision tree and gradient boosting."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from foldstack.api import Array, FitContext, InputError, InputForm, Task, TreeEnsemble
from foldstack_plugins.models.scikit import ScikitModel

# A block of this many cells stays in the processor's cache while all trees read it.
BLOCK_CELLS = 2**17


def tree_input(X: Array, fitted: Any) -> Array:
    """X as a fitted tree's `tree_`, which checks next to nothing, can safely read it."""
    if X.shape[1] != fitted.n_features_in_:
        raise ValueError(f"X has {X.shape[1]} columns, but the fit had {fitted.n_features_in_}.")
    return np.ascontiguousarray(X, dtype=np.float32)


def row_blocks(X: Array, at_least: int = 0) -> Iterator[slice]:
    height = max(1024, BLOCK_CELLS // X.shape[1], at_least)
    return (slice(start, start + height) for start in range(0, len(X), height))


def blocks_for(trees: Sequence[Any], X: Array) -> Iterator[slice]:
    """A large tree is loaded into the cache again for each block, so it needs tall ones."""
    return row_blocks(X, 4 * max(tree.node_count for tree in trees))


class TreeModel(ScikitModel):
    def refusals(self, context: FitContext) -> Iterator[InputError]:
        yield from super().refusals(context)
        # Predictions go straight to the trees, past the recoding that this parameter asks for.
        for name, value in self.params.items():
            if str(name).endswith("categorical_features") and value is not None:
                message = "Encode categories in the recipe's `features`, and remove this."
                yield InputError(message, ("params", name))

    def input_form(self) -> InputForm:
        takes_nan = not self.given("monotonic_cst") and self.given("criterion") != "absolute_error"
        return "numbers" if takes_nan else "filled"


class DecisionTree(TreeModel):
    """A single decision tree."""

    name: ClassVar[str] = "decision_tree"
    space: ClassVar[Mapping[str, Any]] = {
        "max_depth": {"low": 2, "high": 20},
        "min_samples_leaf": {"low": 1, "high": 200, "log": True},
    }

    def learner(self, task: Task) -> Any:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        return DecisionTreeRegressor if task == "regression" else DecisionTreeClassifier


class ScikitEnsemble(TreeModel, TreeEnsemble):
    def trees(self) -> int:
        return int(super().trees() or self.learner("regression")().n_estimators)


class GradientBoosting(ScikitEnsemble):
    """scikit-learn's gradient boosting with exact splits. `lightgbm` is far faster."""

    name: ClassVar[str] = "gradient_boosting"
    space: ClassVar[Mapping[str, Any]] = {
        "n_estimators": [100, 200, 400],
        "learning_rate": {"low": 0.02, "high": 0.2, "log": True},
        "max_depth": {"low": 2, "high": 6},
        "min_samples_leaf": {"low": 1, "high": 50, "log": True},
        "subsample": {"low": 0.5, "high": 1.0},
        "max_features": {"low": 0.2, "high": 1.0},
    }

    def input_form(self) -> InputForm:
        return "filled"

    def learner(self, task: Task) -> Any:
        from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

        return GradientBoostingRegressor if task == "regression" else GradientBoostingClassifier

    def predict_stages(self, fitted: Any, X: Any, counts: Sequence[int]) -> list[Array]:
        counts = [min(count, fitted.n_estimators_) for count in counts]
        staged = getattr(fitted, "staged_predict_proba", fitted.staged_predict)
        stages = zip(range(1, max(counts, default=0) + 1), staged(X), strict=False)
        wanted = {count: stage for count, stage in stages if count in counts}
        return [wanted[count] for count in counts]
