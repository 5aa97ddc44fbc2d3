"""Large arrays are mapped from the store's files, and are as safe there as any other entry."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from foldstack.store.entries import MissingEntry, Store


def table(rows):
    values = np.random.default_rng(0).normal(size=rows)
    return pd.DataFrame({"odd": np.ones(rows, np.int8), "x": values, "text": values.astype(str)})


@pytest.mark.parametrize("rows", [11, 70_001, 600_001])
def test_tables_come_back_whole_and_a_change_never_reaches_the_store(rows):
    frame, array = table(min(rows, 70_001)), np.arange(3 * rows).reshape(-1, 3).T
    Store(Path("store")).save("key", (frame, array))
    loaded_frame, loaded = Store(Path("store")).load("key")
    pd.testing.assert_frame_equal(loaded_frame, frame)
    assert loaded.flags.aligned
    loaded[:] = 0
    np.testing.assert_array_equal(Store(Path("store")).load("key")[1], array)


@pytest.mark.skipif(os.name == "nt", reason="Windows gets a copy.")
def test_a_large_array_lies_in_the_file_and_outlives_its_entry():
    store = Store(Path("store"))
    store.save("key", np.arange(10**6))
    loaded = store.load("key")
    assert str(store.path("key").resolve()) in [m.path for m in psutil.Process().memory_maps()]
    store.discard("key")
    assert loaded.sum() == sum(range(10**6))


@pytest.mark.parametrize("rows", [20_000, 10**6])
def test_damage_inside_an_array_is_noticed(rows):
    store = Store(Path("store"))
    store.save("key", np.arange(rows))
    Store(Path("store")).load("key")
    raw = bytearray(store.path("key").read_bytes())
    raw[len(raw) // 2] ^= 1
    Path("damaged").write_bytes(raw)
    Path("damaged").replace(store.path("key"))
    with pytest.raises(MissingEntry, match="damaged"):
        store.load("key")
