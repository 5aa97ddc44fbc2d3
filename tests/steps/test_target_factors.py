import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from foldstack.api import Target
from foldstack_plugins.encoders import TargetFactors

BY = ["person", "film"]


def ratings():
    """Tastes of rank two, with no effect of either key alone."""
    random = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([range(60), range(40)], names=BY).to_frame(index=False)
    y = 3 + (random.normal(size=(60, 2)) @ random.normal(size=(2, 40))).ravel()
    return rows, y, random.random(len(y)) < 0.6


def made(known, target, asked, **fields):
    step = TargetFactors(by=BY, **fields)
    return pd.DataFrame(step.transform(step.fit(known, target, 0), asked))


def test_it_fills_in_a_matrix_of_low_rank():
    rows, y, known = ratings()
    found = made(rows[known], Target(y[known], "regression"), rows[~known], penalty=0.1)
    assert np.std(found["person__film_factors"] - y[~known]) < 0.15 * y.std()


def test_without_factors_it_is_a_weighted_ridge_regression_on_the_levels():
    rows, y, known = ratings()
    rows, y = rows[known], y[known] + rows["film"][known].to_numpy() % 3
    weights = np.random.default_rng(1).choice([0, 1, 4], len(y))
    mean, X = np.average(y, weights=weights), pd.get_dummies(rows, columns=BY)
    ridge = Ridge(5, fit_intercept=False).fit(X, y - mean, weights / weights.mean())
    found = made(rows, Target(y, "regression", weights=weights), rows, penalty=100)
    assert found.iloc[:, 0].to_numpy() == pytest.approx(mean + ridge.predict(X), abs=0.02)


def test_each_class_gets_a_column_and_unseen_levels_its_share():
    rows, y, _ = ratings()
    classes = np.digitize(y, [2, 3.5])
    asked = pd.DataFrame({"person": [99, np.nan], "film": [np.nan, 99]})
    found = made(rows, Target(1.0 * classes, "multiclass", ("a", "b", "c")), asked)
    assert list(found) == [f"person__film_factors_{label}" for label in "abc"]
    assert found.to_numpy() == pytest.approx(np.tile(np.bincount(classes) / len(y), (2, 1)))


@pytest.mark.parametrize("by", ["person", ["film", "Film"], [*BY, "day"]])
def test_it_needs_two_keys(by):
    with pytest.raises(ValueError, match="two different columns"):
        TargetFactors(by=by)
