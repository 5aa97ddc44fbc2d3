"""scikit-learn's forests, grown a few trees at a time so that large ones take little memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from foldstack.api import Array, FitContext, Sample, Task
from foldstack_plugins.models.packing import PackedTree
from foldstack_plugins.models.trees import ScikitEnsemble, row_blocks, tree_input
from foldstack_plugins.models.walking import fastest_for

# A batch of trees learns from about this many rows in all, and so has at most twice the nodes.
BATCH_ROWS = 300_000
# Smaller trees would spend longer on being unpacked than on predicting.
NODES_WORTH_PACKING = 2**12
# From this many trees on, sorting the rows saves more than it costs.
TREES_WORTH_SORTING = 20
# While the cache holds the table, a split reads few columns faster by column, and many by row.
CACHED_CELLS = 2**21
# Beyond that size, sorting the rows pays if each split reads many.
MANY_COLUMNS = 64


@dataclass(frozen=True)
class Grown:
    trees: list[Any]
    n_features_in_: int
    classes: int
    importance: Array


class Forest(ScikitEnsemble):
    threaded: ClassVar[bool] = True
    overridden: ClassVar[tuple[str, ...]] = (*ScikitEnsemble.overridden, "oob_score", "warm_start")
    space: ClassVar[Mapping[str, Any]] = {
        "max_features": {"low": 0.1, "high": 1.0},
        "min_samples_leaf": {"low": 1, "high": 50, "log": True},
        "max_depth": [None, 8, 16],
    }

    def fit(self, train: Sample, context: FitContext) -> Grown:
        from sklearn.utils import check_random_state

        forest = self.build(context)
        # Each tree draws its seed from this, so batches give the trees of one whole fit.
        forest.set_params(random_state=check_random_state(forest.random_state))
        wanted, batch = forest.n_estimators, max(BATCH_ROWS // len(train.y), 2 * context.threads)
        trees, importance = list[Any](), np.zeros(train.X.shape[1])

        def grow(count: int, rows: Sample) -> None:
            forest.set_params(n_estimators=count, n_jobs=context.threads)
            for estimator in forest.fit(rows.X, rows.y, rows.weights).estimators_:
                tree = estimator.tree_
                importance[:] += tree.compute_feature_importances()
                trees.append(tree if tree.node_count < NODES_WORTH_PACKING else PackedTree.of(tree))

        reads_many = _reads_many_columns(forest.max_features, train.X.shape[1])
        if train.X.size < CACHED_CELLS:
            train = replace(train, X=np.asarray(train.X, order="C" if reads_many else "F"))
        elif wanted > 1 and reads_many:
            grow(1, train)
            train = _sorted_by_leaf(train, forest.estimators_[0])
        while len(trees) < wanted:
            grow(min(batch, wanted - len(trees)), train)
        return Grown(trees, train.X.shape[1], getattr(forest, "n_classes_", 0), importance)

    def importance(self, fitted: Grown) -> Array:
        return np.asarray(np.nan_to_num(fitted.importance).clip(min=0) / len(fitted.trees))

    def predict(self, fitted: Grown, X: Any) -> Array:
        return self.predict_stages(fitted, X, [len(fitted.trees)])[0]

    def predict_stages(self, fitted: Grown, X: Any, counts: Sequence[int]) -> list[Array]:
        counts = [min(count, len(fitted.trees)) for count in counts]
        stages = np.empty((len(counts), len(X), fitted.classes or 1))
        X, order = tree_input(X, fitted), None
        trees, blocks = fastest_for(fitted.trees[: max(counts, default=1)], X)
        if len(trees) >= TREES_WORTH_SORTING:
            # Rows that are close in one tree take like paths in the others, which is faster.
            order = np.argsort(trees[0].apply(X))
        for part in blocks:
            rows = part if order is None else order[part]
            block = X[part] if order is None else X.take(rows, axis=0)
            total = np.zeros((len(block), stages.shape[2]))
            for stage, done, count in zip(stages, [0, *counts], counts, strict=False):
                for tree in trees[done:count]:
                    total += tree.predict(block)
                stage[rows] = total / count
        return list(stages if fitted.classes else stages[..., 0])


def _reads_many_columns(max_features: float | str | None, columns: int) -> bool:
    read = max_features or 1.0
    read = read * columns if isinstance(read, float) else read
    return not isinstance(read, str) and read >= MANY_COLUMNS


def _sorted_by_leaf(train: Sample, tree: Any) -> Sample:
    """Later trees make similar splits, and so find a node's rows close together in each column."""
    X, weights = tree_input(train.X, tree), train.weights
    order = np.argsort(tree.tree_.apply(X), kind="stable")
    by_column = np.empty(X.shape, X.dtype, order="F")
    for rows in row_blocks(X):
        by_column[rows] = X[order[rows]]
    return Sample(by_column, train.y[order], None if weights is None else weights[order])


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
