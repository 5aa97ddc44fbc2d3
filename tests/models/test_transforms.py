import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldstack_plugins.transforms import foldstack_components

TRANSFORMS = {transform.name: transform() for transform in foldstack_components()}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("none", -3, -3),
        ("log1p", math.e - 1, 1),
        ("log", math.e, 1),
        ("sqrt", 9, 3),
        ("asinh", -0.75, -math.log(2)),
        ("power", -16, -2),
    ],
)
def test_values_there_and_back(name, value, expected):
    transform = TRANSFORMS[name]
    assert transform.forward(np.array([float(value)])) == pytest.approx([expected])
    assert transform.inverse(np.array([float(expected)])) == pytest.approx([value])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "value"), [("log1p", -0.5), ("log", 0.0), ("sqrt", -1.0)])
def test_a_target_out_of_range_is_nan(name, value):
    assert np.isnan(TRANSFORMS[name].forward(np.array([value]))).all()


@pytest.mark.parametrize("name", TRANSFORMS)
@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.floats(-1e6, 1e6, width=32), min_size=1), st.sampled_from(["f4", "f8"]))
def test_any_prediction_comes_back_in_order_and_in_range(name, predictions, dtype):
    transform = TRANSFORMS[name]
    values = transform.inverse(np.sort(np.array(predictions, dtype)))
    assert (np.diff(values) >= 0).all()
    assert np.isfinite(transform.forward(values)).all()
