"""scikit-learn's decision tree, forests and gradient boosting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from foldstack.api import Array, FitContext, InputForm, Sample, Task, TreeEnsemble
from foldstack_plugins.models.scikit import ScikitModel

# A block of this many cells stays in the processor's cache while all trees read it.
BLOCK_CELLS = 2**17
# From this many trees on, sorting the rows saves more than it costs.
TREES_WORTH_SORTING = 20


def tree_input(X: Array, fitted: Any) -> Array:
    """X as a fitted tree's `tree_`, which checks next to nothing, can safely read it."""
    if X.shape[1] != fitted.n_features_in_:
        raise ValueError(f"X has {X.shape[1]} columns, but the fit had {fitted.n_features_in_}.")
    return np.ascontiguousarray(X, dtype=np.float32)


def row_blocks(X: Array, tree: Any) -> Iterator[slice]:
    """Cache-sized blocks, but larger for large trees, which each block has to load again."""
    height = max(1024, BLOCK_CELLS // X.shape[1], 4 * tree.node_count)
    return (slice(start, start + height) for start in range(0, len(X), height))


class TreeModel(ScikitModel):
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


class Forest(ScikitEnsemble):
    threaded: ClassVar[bool] = True
    space: ClassVar[Mapping[str, Any]] = {
        "max_features": {"low": 0.1, "high": 1.0},
        "min_samples_leaf": {"low": 1, "high": 50, "log": True},
        "max_depth": [None, 8, 16],
    }

    def build(self, context: FitContext) -> Any:
        return super().build(context).set_params(n_jobs=context.threads)

    def fit(self, train: Sample, context: FitContext) -> Any:
        # A split reads one column at a time. That makes the fit 5 to 10% faster.
        by_column = replace(train, X=np.asfortranarray(train.X))
        return super().fit(by_column, context).set_params(n_jobs=None)

    def predict(self, fitted: Any, X: Any) -> Array:
        return self.predict_stages(fitted, X, [len(fitted.estimators_)])[0]

    def predict_stages(self, fitted: Any, X: Any, counts: Sequence[int]) -> list[Array]:
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        counts = [min(count, len(trees)) for count in counts]
        stages = np.empty((len(counts), len(X), getattr(fitted, "n_classes_", 1)))
        X, order = tree_input(X, fitted), None
        if max(counts, default=0) >= TREES_WORTH_SORTING:
            # Rows that are close in one tree take like paths in the others, which is faster.
            order = np.argsort(trees[0].apply(X))
        for part in row_blocks(X, trees[0]):
            rows = part if order is None else order[part]
            block = X[rows]
            total = np.zeros((len(block), stages.shape[2]))
            for stage, done, count in zip(stages, [0, *counts], counts, strict=False):
                for tree in trees[done:count]:
                    total += tree.predict(block)
                stage[rows] = total / count
        return list(stages if hasattr(fitted, "n_classes_") else stages[..., 0])


class RandomForest(Forest):
    """scikit-learn's random forest."""

    name: ClassVar[str] = "random_forest"

    def learner(self, task: Task) -> Any:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        return RandomForestRegressor if task == "regression" else RandomForestClassifier


class ExtraTrees(Forest):
    """scikit-learn's forest of extremely randomised trees."""

    name: ClassVar[str] = "extra_trees"

    def learner(self, task: Task) -> Any:
        from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

        return ExtraTreesRegressor if task == "regression" else ExtraTreesClassifier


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
