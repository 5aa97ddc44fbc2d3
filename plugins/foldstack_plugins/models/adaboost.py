"""scikit-learn's AdaBoost."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np

from foldstack.api import Array, FitContext, InputForm, Task
from foldstack_plugins.models.scikit import arguments_of
from foldstack_plugins.models.trees import DecisionTree, TreeModel, blocks_for, tree_input

OF_TREE = "estimator__"


class AdaBoost(TreeModel):
    """AdaBoost on shallow trees, which take parameters such as `estimator__max_depth`."""

    name: ClassVar[str] = "adaboost"
    space: ClassVar[Mapping[str, Any]] = {
        "n_estimators": {"low": 25, "high": 200, "log": True},
        "learning_rate": {"low": 0.01, "high": 1.0, "log": True},
        "estimator__max_depth": {"low": 1, "high": 6},
    }

    def input_form(self) -> InputForm:
        return "filled"

    def learner(self, task: Task) -> Any:
        from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor

        return AdaBoostRegressor if task == "regression" else AdaBoostClassifier

    def known_params(self, context: FitContext) -> Collection[str]:
        of_tree = arguments_of(DecisionTree(params={}).learner(context.task))
        return {*super().known_params(context), *(OF_TREE + name for name in of_tree)}

    def build(self, context: FitContext) -> Any:
        library_depth = 3 if context.task == "regression" else 1
        tree = DecisionTree(params={}).learner(context.task)(max_depth=library_depth)
        return self.learner(context.task)(tree).set_params(**self.arguments(context))

    def rehearse(self, context: FitContext) -> None:
        super().rehearse(context)
        if (tree := self.build(context).estimator) is not None:
            tree._validate_params()

    def predict(self, fitted: Any, X: Any) -> Array:
        if hasattr(fitted, "classes_"):
            return super().predict(fitted, X)
        return _weighted_median(fitted, tree_input(X, fitted))


def _weighted_median(fitted: Any, X: Array) -> Array:
    """What AdaBoostRegressor predicts. Nodes are ranked once, so rows sort only small integers."""
    trees = [estimator.tree_ for estimator in fitted.estimators_]
    sizes = [tree.node_count for tree in trees]
    values = np.concatenate([tree.value.ravel() for tree in trees])
    order = np.argsort(values, kind="stable")
    weights = np.repeat(fitted.estimator_weights_[: len(trees)], sizes)[order]
    ranks = np.split(np.argsort(order).astype(np.int32), np.cumsum(sizes)[:-1])
    median = np.empty(len(X))
    for rows in blocks_for(trees, X):
        block = X[rows]
        reached = np.empty((len(block), len(trees)), np.int32)
        for place, (tree, rank) in enumerate(zip(trees, ranks, strict=True)):
            reached[:, place] = rank.take(tree.apply(block))
        reached.sort(axis=1)
        below = weights.take(reached).cumsum(axis=1)
        middle = (below >= 0.5 * below[:, -1:]).argmax(axis=1)
        median[rows] = values[order[reached[np.arange(len(block)), middle]]]
    return median
