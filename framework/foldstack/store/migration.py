"""Carries stored models over to the Python and the libraries of this process."""

import warnings
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

import numpy as np

from foldstack.errors import RunError
from foldstack.store.entries import Pickled, Store
from foldstack.store.pickling import Unpickler


def migrate(keys: Iterable[str], store: Store, changed: Collection[str]) -> None:
    """Converts entries of the store's fallback into its own. `changed` names what differs now."""
    for key in keys:
        if (pickled := store.pickled(key)) is None:
            continue
        with warnings.catch_warnings(action="ignore"):  # Each library would name its version.
            value = _Unpickler(pickled, changed).load()
        store.save(key, value, store.facts(key)["parts"])


class _Unpickler(Unpickler):
    def __init__(self, pickled: Pickled, changed: Collection[str]) -> None:
        super().__init__(pickled.raw, pickled.arrays)
        self.changed = changed

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "cloudpickle" and "Python" in self.changed:
            # The code could crash, or compute something else.
            raise RunError("They hold a plugin's code, which only that version of Python can run.")
        if module == "sklearn.calibration" and "sklearn" in self.changed:
            # It would load, but 1.10 feeds its calibrators on another scale.
            raise RunError("A calibrated classifier would give other probabilities.")
        if (module, name) == ("sklearn.tree._tree", "Tree"):
            return _tree
        found = super().find_class(module, name)
        return _with_defaults(found) if module == "sklearn.tree._classes" else found


def _with_defaults(learner: type) -> type:
    """A class that makes a `learner` with what later versions have added to its state."""

    def new(_: type) -> Any:
        tree = learner()
        tree.is_categorical_ = None
        return tree

    return type(learner.__name__, (), {"__new__": new})


def _tree(columns: int, classes: Any, outputs: int, levels: Any = None) -> Any:
    """Since 1.10, scikit-learn's trees count each column's levels, with -1 for a number."""
    levels = np.full(columns, -1, np.intp) if levels is None else levels
    return _widening_tree()(columns, classes, outputs, levels)


@cache
def _widening_tree() -> Any:
    from sklearn.tree._tree import NODE_DTYPE, Tree

    def set_state(tree: Any, state: dict[str, Any]) -> None:
        stored, nodes = state["nodes"], np.zeros(len(state["nodes"]), NODE_DTYPE)
        nodes["split_kind"][stored["left_child"] == -1] = -1  # A leaf; 0 is a split on a number.
        nodes[list(stored.dtype.names)] = stored
        Tree.__setstate__(tree, state | {"nodes": nodes})

    # It pickles as a plain tree.
    return type("WideningTree", (Tree,), {"__setstate__": set_state})
