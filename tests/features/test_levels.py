"""Level codes for whole numbers, which take a shortcut where they lie close together."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldstack.api import Levels
from foldstack.api.levels import positions

TYPES = st.sampled_from([np.int8, np.uint8, np.int16, np.int32, np.int64, np.uint64])


@given(TYPES, TYPES, st.sampled_from([3, 255, 10**6]), st.booleans(), st.integers(0, 99))
def test_codes_are_positions_among_the_sorted_values(learned, asked, width, at_top, seed):
    def column(kind):
        low, high = int(np.iinfo(kind).min), int(np.iinfo(kind).max)
        low = max(low, high - width) if at_top else max(low, -128)
        random = np.random.default_rng(seed)
        values = random.integers(low, min(high, low + width), 1100, kind, endpoint=True)
        return pd.DataFrame({"key": values})

    known, new = column(learned), column(asked)
    levels, codes = Levels.learn(known)
    places = {value: place for place, value in enumerate(sorted(set(known.key.tolist())))}
    assert codes.tolist() == [places[value] for value in known.key.tolist()]
    assert levels.codes(new).tolist() == [places.get(value, -1) for value in new.key.tolist()]


@pytest.mark.parametrize("types", [("float32", "float64"), ("float64", "float32")])
def test_a_fraction_is_one_level_at_either_precision(types):
    known, asked = (
        pd.Index([0.1, 0.5, 0.7], types[0]),
        pd.Series([0.7, 0.2, None, 0.5], dtype=types[1]),
    )
    assert list(positions(known, asked, missing=3)) == [2, -1, 3, 1]


def test_whole_numbers_that_float32_rounds_stay_apart():
    known = pd.Index([2.0**30], "float32")
    assert list(positions(known, pd.Series([2.0**30 + 1, 1073741800.0, 2.0**30]))) == [-1, -1, 0]
