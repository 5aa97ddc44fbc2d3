import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from foldstack import InputError, StackClassifier, StackRegressor, StepTransformer
from support import table

LINEAR = {"models": {"m": {"use": "ridge", "params": {"alpha": 1e-9}}}, "cv": "kfold"}


def test_a_regressor_is_the_mean_of_its_fold_models(tmp_path):
    rows = table()
    X, y = rows[["a", "b"]].to_numpy(), rows["y"].to_numpy()
    model = pickle.loads(pickle.dumps(clone(StackRegressor(LINEAR)).fit(X, y)))
    folds = KFold(5, shuffle=True, random_state=0).split(X)
    expected = np.mean(
        [LinearRegression().fit(X[f], y[f]).predict(X[:7]) for f, _ in folds], axis=0
    )
    np.testing.assert_allclose(model.predict(X[:7]), expected, atol=1e-5)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_classifier_works_in_cross_validation(task):
    rows = table(task)
    X, model = rows.drop(columns=["y", "id"]), StackClassifier({"models": {"m": "logistic"}})
    assert cross_val_score(model, X, rows["y"], cv=2).min() > 0.7
    shares = model.fit(X, rows["y"]).predict_proba(X)
    assert list(model.classes_) == sorted(set(rows["y"]))
    np.testing.assert_array_equal(model.classes_[shares.argmax(axis=1)], model.predict(X))


def test_a_classifier_keeps_to_the_recipes_positive_class_and_outcomes():
    rows = table("binary")
    y = np.where(rows.a > 1, "churn", "stay")
    X = pd.DataFrame({"a": rows.a + rows.b, "refund": 1 * (y == "churn")})
    values = {"metric": "f1", "positive": "churn", "data": {"outcomes": ["refund", "absent"]}}
    model = StackClassifier(values | {"models": {"m": "logistic"}}).fit(X, y)
    assert 0.2 < model.results_["score"] < 0.8  # That of `stay` is over 0.9, and so is a leak's.
    far = pd.DataFrame({"a": [9.0, -9.0]})
    assert list(model.predict(far)) == ["churn", "stay"]
    assert list(model.predict_proba(far).argmax(axis=1)) == [0, 1]


def test_an_encoder_agrees_with_scikit_learn_on_new_rows():
    old, new = table(), table(seed=1).set_axis(range(500, 680))
    ours = StepTransformer({"use": "target_mean", "columns": "city", "smoothing": 3})
    made = ours.fit(old[["city"]], old["y"]).transform(new[["city"]])
    theirs = TargetEncoder(smooth=3, target_type="continuous").fit(old[["city"]], old["y"])
    np.testing.assert_allclose(made, theirs.transform(new[["city"]]), rtol=1e-5)
    assert made.index.equals(new.index)
    assert list(ours.get_feature_names_out()) == list(made)


def test_an_encoder_does_not_leak_even_by_fit_and_then_transform():
    X = pd.DataFrame({"id": [f"row {n}" for n in range(300)]})
    y = np.random.default_rng(0).normal(size=300)
    encoder = StepTransformer({"use": "target_mean", "columns": "id"})
    assert make_pipeline(encoder, LinearRegression()).fit(X, y).score(X, y) < 0.05


def test_kappa_takes_the_order_of_words_by_name_or_position_and_never_guesses_it():
    rows = table()
    X, grades = rows[["a", "b"]], pd.qcut(rows["y"] + rows.index % 5, 3, labels=False)
    words = np.array(["low", "medium", "high"])[grades]

    def score(y, **order):
        recipe = {"metric": {"use": "qwk", **order}, "models": {"m": "logistic"}, "cv": "kfold"}
        return StackClassifier(recipe).fit(X, y).results_["score"]

    expected = pytest.approx(score(grades))
    assert score(words, order=["low", "medium", "high"]) == expected
    assert score(words, order=[1, 2, 0]) == expected
    with pytest.raises(InputError, match="from lowest to highest"):
        score(words)
