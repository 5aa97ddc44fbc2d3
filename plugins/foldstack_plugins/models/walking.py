"""Finds the leaves of many rows in a large tree, in about half of scikit-learn's time.

The library takes one row at a time down a tree, and the processor guesses wrong at many a split.
Here several rows go down side by side, by arithmetic alone. They reach the same leaves.
"""

import importlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from foldstack.api import Array
from foldstack_plugins.models.packing import PackedTree
from foldstack_plugins.models.trees import blocks_for, row_blocks

LANES = 8
# Compiling takes a process about a second, which is what it saves on so many rows times trees.
WALKS_WORTH_COMPILING = 7_000_000
# All trees read a block of this many cells from the processor's last cache.
WALKED_CELLS = 2**20
ONE, TWO = np.uint64(1), np.uint64(2)
_so_far = Counter[str]()


@dataclass(frozen=True)
class WalkedTree(PackedTree):
    meets_blanks: bool

    def apply(self, X: Array) -> Array:
        if len(X) < LANES:
            return super().apply(X)
        words = np.require(self.splits.view(np.uint32), requirements="A")
        nodes = np.zeros(len(X), np.uint32)
        _compiled()(X, words, words.view(np.float32), self.meets_blanks, nodes)
        return nodes >> 1


def fastest_for(trees: Sequence[Any], X: Array) -> tuple[Sequence[Any], Iterator[slice]]:
    """These trees in the form that predicts X soonest, and the blocks of rows to give them."""
    walks = len(X) * sum(isinstance(tree, PackedTree) for tree in trees)
    _so_far["walks"] += walks  # Earlier predictions count, since more of them tend to follow.
    if walks and _so_far["walks"] > WALKS_WORTH_COMPILING and _compiled():
        return walked(trees, X), row_blocks(X, WALKED_CELLS // X.shape[1])
    return trees, blocks_for(trees, X)


def walked(trees: Sequence[Any], X: Array) -> list[Any]:
    """Trees that are too small to be packed are as fast in the library."""
    blanks = bool(np.isnan(X).any())
    return [
        WalkedTree(tree.splits, tree.values, blanks) if isinstance(tree, PackedTree) else tree
        for tree in trees
    ]


def _walk(X: Array, words: Array, thresholds: Array, meets_blanks: bool, nodes: Array) -> None:
    """Moves `nodes` from the root to the leaves. Unsigned indices spare a test of their sign."""
    for start in range(0, len(X), LANES):
        top = min(start, len(X) - LANES)
        rows, lanes = X[top : top + LANES], nodes[top : top + LANES]
        arrived = np.uint64(0)
        while not arrived:
            arrived = ONE
            for lane in range(LANES):
                node = np.uint64(lanes[lane])
                is_leaf = node & ONE
                # A row that has arrived reads the root's split, and stays where it is.
                split = (node + node) & (is_leaf - ONE)
                test = np.uint64(words[split + ONE])
                value = rows[lane, test >> ONE]
                right = np.uint64(value > thresholds[split])
                if meets_blanks:
                    right |= np.uint64(value != value) & test
                child = np.uint64(words[split + TWO + right])
                lanes[lane] = node = child ^ ((child ^ node) & -is_leaf)
                arrived &= node


@cache
def _compiled() -> Any:
    """None where Numba does not work, as beside a NumPy that is newer than it knows."""
    try:  # No import statement: results do not depend on it, so runs neither preload nor record it.
        numba = importlib.import_module("numba")
    except (ImportError, OSError):
        return None
    if numba.config.DISABLE_JIT:
        return None
    read = (numba.float32, 2), (numba.uint32, 1), (numba.float32, 1)
    arrays = [numba.types.Array(*each, "C", readonly=True) for each in read]
    return numba.njit(numba.void(*arrays, numba.boolean, numba.uint32[::1]), nogil=True)(_walk)
