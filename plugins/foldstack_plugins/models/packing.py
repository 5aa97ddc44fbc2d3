"""Keeps a large scikit-learn tree in a fifth of its memory, between its predictions."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from foldstack.api import Array

LEAF = -1


@dataclass(frozen=True)
class PackedTree:
    """Only what a prediction reads. Splits have the even node numbers, and leaves the odd ones."""

    splits: dict[str, Array]
    """By the library's names for the fields of a node."""
    values: Array

    @classmethod
    def of(cls, tree: Any) -> Self:
        nodes = tree.__getstate__()["nodes"]
        is_leaf = nodes["left_child"] == LEAF
        number = np.where(is_leaf, 2 * is_leaf.cumsum() - 1, 2 * (~is_leaf).cumsum() - 2)
        inner, number = nodes[~is_leaf], number.astype(np.min_scalar_type(len(nodes)))
        splits = {
            "left_child": number[inner["left_child"]],
            "right_child": number[inner["right_child"]],
            "feature": inner["feature"].astype(np.min_scalar_type(tree.n_features)),
            "threshold": inner["threshold"].copy(),
            "missing_go_to_left": inner["missing_go_to_left"].copy(),
        }
        return cls(splits, tree.value[is_leaf, 0])

    @property
    def node_count(self) -> int:
        return 2 * len(self.values) - 1

    def apply(self, X: Array) -> Array:
        """Each row's leaf, as the library finds it."""
        room = 1 << self.node_count.bit_length()
        tree, nodes = _tree_of_leaves(room, X.shape[1], threading.get_ident())
        for field, values in self.splits.items():
            nodes[field][: 2 * len(values) : 2] = values
        return np.asarray(tree.apply(X) >> 1)

    def predict(self, X: Array) -> Array:
        return np.asarray(self.values.take(self.apply(X), axis=0))


@lru_cache(maxsize=2)
def _tree_of_leaves(count: int, columns: int, thread: int) -> tuple[Any, Array]:
    """A library tree and a view of its nodes. One serves all in turn, and so stays in the cache."""
    from sklearn.tree._tree import NODE_DTYPE, Tree

    tree, nodes = Tree(columns, np.ones(1, np.intp), 1), np.zeros(count, NODE_DTYPE)
    nodes["left_child"] = LEAF
    values = np.zeros((count, 1, 1))
    tree.__setstate__({"max_depth": 0, "node_count": count, "nodes": nodes, "values": values})
    view = tree.__getstate__()["nodes"]
    assert np.shares_memory(view, tree.feature)
    return tree, view
