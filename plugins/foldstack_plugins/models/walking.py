"""Finds the leaves of many rows in a tree, in under half of scikit-learn's time.

The library takes one row at a time down a tree, and the processor guesses wrong at many a split.
Here many rows go down side by side, by arithmetic alone. They reach the same leaves.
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

SIDE_BY_SIDE = 256
# Compiling takes a process about a second, which it saves on so many rows times large trees.
WALKS_WORTH_COMPILING = 7_000_000
# A small tree has to be packed first.
ROWS_WORTH_PACKING = 20_000
# All trees read a block of this many cells from the core's own cache.
WALKED_CELLS = 2**18
ONE, TWO = np.uint64(1), np.uint64(2)
_so_far = Counter[str]()


@dataclass(frozen=True)
class WalkedTree:
    words: Array
    values: Array
    meets_blanks: bool

    def apply(self, X: Array) -> Array:
        nodes = np.zeros(len(X), np.uint32)
        if len(self.words):  # A tree may be a single leaf.
            _compiled()(X, self.words, self.words.view(np.float32), self.meets_blanks, nodes)
        return nodes >> 1

    def predict(self, X: Array) -> Array:
        return np.asarray(self.values.take(self.apply(X), axis=0))


def fastest_for(trees: Sequence[Any], X: Array) -> tuple[Sequence[Any], Iterator[slice]]:
    """These trees in the form that predicts X soonest, and the blocks of rows to give them."""
    walks = len(X) * sum(isinstance(tree, PackedTree) for tree in trees)
    _so_far["walks"] += walks  # Earlier predictions count, since more of them tend to follow.
    gains = walks or len(X) >= ROWS_WORTH_PACKING
    if gains and _so_far["walks"] > WALKS_WORTH_COMPILING and _compiled():
        return walked(trees, X), row_blocks(X, WALKED_CELLS // X.shape[1])
    return trees, blocks_for(trees, X)


def walked(trees: Sequence[Any], X: Array) -> list[WalkedTree]:
    blanks = bool(np.isnan(X).any())
    packed = (tree if isinstance(tree, PackedTree) else PackedTree.of(tree) for tree in trees)
    # What is mapped from the store may not be aligned.
    return [
        WalkedTree(np.require(tree.splits.view(np.uint32), requirements="A"), tree.values, blanks)
        for tree in packed
    ]


def _walk(X: Array, words: Array, thresholds: Array, meets_blanks: bool, nodes: Array) -> None:
    """Moves `nodes` from the root to the leaves. Unsigned indices spare a test of their sign."""
    on_the_way = np.empty(SIDE_BY_SIDE, np.uint64)
    for top in range(0, len(X), SIDE_BY_SIDE):
        count = np.uint64(min(SIDE_BY_SIDE, len(X) - top))
        for place in range(count):
            on_the_way[place] = np.uint64(top) + place
        while count:
            kept = np.uint64(0)
            for place in range(count):
                row = on_the_way[place]
                split = TWO * np.uint64(nodes[row])
                test = np.uint64(words[split + ONE])
                value = X[row, test >> ONE]
                right = np.uint64(value > thresholds[split])
                if meets_blanks:
                    right |= np.uint64(value != value) & test
                nodes[row] = child = np.uint64(words[split + TWO + right])
                # The next row takes this place if this one has reached a leaf.
                on_the_way[kept] = row
                kept += ONE - (child & ONE)
            count = kept


@cache
def _compiled() -> Any:
    """None where Numba does not work, as beside a NumPy that is newer than it knows."""
    try:  # No import statement: results do not depend on it, so runs neither preload nor record it.
        numba = importlib.import_module("numba")
    except ImportError, OSError:
        return None
    if numba.config.DISABLE_JIT:
        return None
    read = (numba.float32, 2), (numba.uint32, 1), (numba.float32, 1)
    arrays = [numba.types.Array(*each, "C", readonly=True) for each in read]
    return numba.njit(numba.void(*arrays, numba.boolean, numba.uint32[::1]), nogil=True)(_walk)
