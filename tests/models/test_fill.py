import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.impute import SimpleImputer

from foldstack.api import Inputs


@pytest.mark.parametrize("height", [1, 2, 9])
def test_blanks_get_the_training_median_or_else_zero(height):
    random = np.random.default_rng(0)
    values = random.integers(-50, 50, (height, 200)) / 4
    values[random.random(values.shape) < 0.5] = np.nan
    imputer = SimpleImputer(strategy="median", keep_empty_features=True).fit(values)
    rows = pd.DataFrame(values).add_prefix("x")
    inputs, X = Inputs.learn("filled", rows)
    assert_array_equal(X, imputer.transform(values))
    assert_array_equal(inputs.apply(rows * np.nan), imputer.transform(values * np.nan))
