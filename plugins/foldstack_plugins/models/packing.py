"""Keeps a large scikit-learn tree in a fifth of its memory, between its predictions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldstack.api import Array

LEAF = -1


@dataclass(frozen=True)
class PackedTree:
    """Only what a prediction reads, with the splits numbered first and the leaves after them."""

    columns: int
    splits: dict[str, Array]
    """By the library's names for the fields of a node."""
    values: Array

    @classmethod
    def of(cls, tree: Any) -> Self:
        nodes = tree.__getstate__()["nodes"]
        is_leaf = nodes["left_child"] == LEAF
        inner, order = nodes[~is_leaf], np.argsort(is_leaf, kind="stable")
        number = np.empty(len(nodes), np.min_scalar_type(len(nodes)))
        number[order] = np.arange(len(nodes))
        splits = {
            "left_child": number[inner["left_child"]],
            "right_child": number[inner["right_child"]],
            "feature": inner["feature"].astype(np.min_scalar_type(tree.n_features)),
            "threshold": inner["threshold"].copy(),
            "missing_go_to_left": inner["missing_go_to_left"].copy(),
        }
        return cls(tree.n_features, splits, tree.value[is_leaf, 0])

    @property
    def node_count(self) -> int:
        return 2 * len(self.values) - 1

    def apply(self, X: Array) -> Array:
        """Each row's leaf, as the library finds it."""
        from sklearn.tree._tree import NODE_DTYPE, Tree

        count, first_leaf = self.node_count, len(self.values) - 1
        nodes = np.zeros(count, NODE_DTYPE)
        for field, values in self.splits.items():
            nodes[field][:first_leaf] = values
        nodes["left_child"][first_leaf:] = LEAF
        tree = Tree(self.columns, np.ones(1, np.intp), 1)
        state = {"max_depth": 0, "node_count": count, "values": np.zeros((count, 1, 1))}
        tree.__setstate__(state | {"nodes": nodes})
        return np.asarray(tree.apply(X) - first_leaf)

    def predict(self, X: Array) -> Array:
        return np.asarray(self.values.take(self.apply(X), axis=0))
