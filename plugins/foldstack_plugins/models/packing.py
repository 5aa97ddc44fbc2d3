"""Keeps a large scikit-learn tree in a fraction of its memory, between its predictions."""

import threading
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldstack.api import Array

LEAF = -1
# `test` is twice the feature's number, plus 1 if a missing value goes right.
SPLIT = np.dtype([("threshold", "f4"), ("test", "u4"), ("left_child", "u4"), ("right_child", "u4")])


@dataclass(frozen=True)
class PackedTree:
    """Only what a prediction reads. Splits have the even node numbers, and leaves the odd ones."""

    splits: Array
    values: Array

    @classmethod
    def of(cls, tree: Any) -> Self:
        nodes = tree.__getstate__()["nodes"]
        is_leaf = nodes["left_child"] == LEAF
        number = np.where(is_leaf, 2 * is_leaf.cumsum() - 1, 2 * (~is_leaf).cumsum() - 2)
        inner = nodes[~is_leaf]
        for side in ("left_child", "right_child"):
            inner[side] = number[inner[side]]
        return cls(_as_splits(inner), tree.value[is_leaf, 0])

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state["splits"], dict):  # As stored models may have them: an array per field.
            state = state | {"splits": _as_splits(state["splits"])}
        self.__dict__.update(state)

    @property
    def node_count(self) -> int:
        return 2 * len(self.values) - 1

    def apply(self, X: Array) -> Array:
        """Each row's leaf, as the library finds it."""
        tree, nodes = _SCAFFOLD.with_room(self.node_count, X.shape[1])
        own, tests = nodes[: 2 * len(self.splits) : 2], self.splits["test"]
        own["feature"], own["missing_go_to_left"] = tests >> 1, ~tests & 1
        for field in ("threshold", "left_child", "right_child"):
            own[field] = self.splits[field]
        return np.asarray(tree.apply(X) >> 1)

    def predict(self, X: Array) -> Array:
        return np.asarray(self.values.take(self.apply(X), axis=0))


def _as_splits(nodes: Any) -> Array:
    """From the library's fields. Thresholds are rounded down, which moves no float32 across."""
    splits = np.empty(len(exact := nodes["threshold"]), SPLIT)
    near = exact.astype(np.float32)
    splits["threshold"] = np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
    splits["test"] = 2 * nodes["feature"].astype(np.uint32) + (nodes["missing_go_to_left"] == 0)
    splits["left_child"], splits["right_child"] = nodes["left_child"], nodes["right_child"]
    return splits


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
            self.tree = Tree(columns, np.ones(1, np.intp), 1, np.full(columns, -1, np.intp))
            self.tree.__setstate__(state | {"values": np.zeros((len(nodes), 1, 1))})
        view = self.tree.__getstate__()["nodes"]
        assert np.may_share_memory(view, self.tree.feature)
        return self.tree, view


_SCAFFOLD = _Scaffold()
