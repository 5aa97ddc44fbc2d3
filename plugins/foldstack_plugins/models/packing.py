"""Keeps a large scikit-learn tree in a fifth of its memory, between its predictions."""

import threading
from dataclasses import dataclass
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
        tree, nodes = _SCAFFOLD.with_room(self.node_count, X.shape[1])
        for field, values in self.splits.items():
            nodes[field][: 2 * len(values) : 2] = values
        return np.asarray(tree.apply(X) >> 1)

    def predict(self, X: Array) -> Array:
        return np.asarray(self.values.take(self.apply(X), axis=0))


class _Scaffold(threading.local):
    """The library tree that all packed ones are written into, and that so stays in the cache."""

    tree: Any = None

    def with_room(self, count: int, columns: int) -> tuple[Any, Array]:
        """The tree, and a view of its nodes. Those with odd numbers are always leaves."""
        if self.tree is None or self.tree.node_count <= count or self.tree.n_features != columns:
            from sklearn.tree._tree import NODE_DTYPE, Tree

            nodes = np.zeros(count + 1 + count // 8, NODE_DTYPE)
            nodes["left_child"] = LEAF
            state = {"max_depth": 0, "node_count": len(nodes), "nodes": nodes}
            self.tree = Tree(columns, np.ones(1, np.intp), 1)
            self.tree.__setstate__(state | {"values": np.zeros((len(nodes), 1, 1))})
        view = self.tree.__getstate__()["nodes"]
        assert np.may_share_memory(view, self.tree.feature)
        return self.tree, view


_SCAFFOLD = _Scaffold()
