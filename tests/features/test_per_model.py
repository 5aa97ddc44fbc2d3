"""The options of one model, against scikit-learn and LightGBM on the run's own folds."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from features.spying import plain, spied, unseen
from support import competition, recipe, run, table

LINE = {"use": "estimator", "class": "sklearn.linear_model.LinearRegression"}


def out_of_fold(estimator, X, y, oof):
    return cross_val_predict(estimator, X, y, cv=PredefinedSplit(oof.fold))


def test_each_model_gets_the_common_steps_and_then_its_own_set():
    train = table()[["a", "b", "user", "y"]]
    values = plain(
        features=[{"use": "drop", "columns": "user"}],
        feature_sets={
            "narrow": [{"use": "drop", "columns": "b"}],
            "wide": [{"use": "formula", "define": {"c": "a * b"}}],
        },
        models={"common": LINE, **{name: LINE | {"features": name} for name in ("narrow", "wide")}},
    )
    oof, rows = run(values, {"train.csv": train}).oof, train.assign(c=train.a * train.b)
    for name, columns in {"common": "ab", "narrow": "a", "wide": "abc"}.items():
        expected = out_of_fold(LinearRegression(), rows[list(columns)], rows.y, oof)
        np.testing.assert_allclose(oof[name], expected, atol=1e-5)


def test_step_settings_change_a_step_for_one_model():
    step = {"use": "target_mean", "columns": "city", "smoothing": 50, "keep": True}
    settings = {"target_mean.smoothing": 0}
    fits, _ = spied(plain(features=[step]), {"train.csv": table()}, step_settings=settings)
    for fit in fits:
        means = fit.train.assign(y=fit.y).groupby("city").y.mean().to_dict()
        rows = unseen(fit, "a")
        np.testing.assert_allclose(rows.city_target_mean, rows.city.astype(str).map(means))


def test_selection_among_noise_happens_inside_each_fold():
    random = np.random.default_rng(0)
    noise = {f"x{n}": random.normal(size=60) for n in range(200)}
    train = pd.DataFrame({**noise, "y": random.normal(size=60)})
    values = plain(features=[{"use": "select", "top": 5, "method": "f_test"}], models={"m": LINE})
    oof = run(values, {"train.csv": train}).oof
    honest = make_pipeline(SelectKBest(f_regression, k=5), LinearRegression())
    np.testing.assert_allclose(
        oof.m, out_of_fold(honest, train[list(noise)], train.y, oof), atol=1e-5
    )


@pytest.mark.parametrize(
    ("transform", "forward", "inverse"),
    [
        ("log1p", np.log1p, np.expm1),
        ("log", np.log, np.exp),
        ("asinh", np.arcsinh, np.sinh),
        ({"use": "power", "exponent": 0.1}, lambda y: y**0.1, lambda y: y**10),
    ],
)
def test_a_target_transform_is_undone_before_scoring(transform, forward, inverse):
    train = table()[["a", "b"]].assign(y=np.exp(table().y / 4) + 5)
    finished = run(
        plain(models={"m": LINE | {"target_transform": transform}}), {"train.csv": train}
    )
    oof = finished.oof
    expected = inverse(out_of_fold(LinearRegression(), train[["a", "b"]], forward(train.y), oof))
    np.testing.assert_allclose(oof.m, expected, rtol=1e-5)
    score = root_mean_squared_error(train.y, expected)
    assert finished.scores.rmse["m"] == pytest.approx(score, rel=1e-5)


def test_boosting_starts_from_the_base_fit_of_the_same_fold():
    files = {name: rows.filter(["id", "a", "b", "y"]) for name, rows in competition().items()}
    train, test = files["train.csv"], files["test.csv"][["a", "b"]]
    near = {"use": "estimator", "class": "sklearn.neighbors.KNeighborsRegressor"}
    finished = run(recipe(models={"line": LINE, "near": near | {"boost_from": "line"}}), files)
    oof, on_test = finished.oof, []
    for fold in range(3):
        X, y = train[oof.fold != fold][["a", "b"]], train.y[oof.fold != fold]
        base = LinearRegression().fit(X, y)
        rest = make_pipeline(StandardScaler(), KNeighborsRegressor()).fit(X, y - base.predict(X))
        held = train[oof.fold == fold][["a", "b"]]
        expected = base.predict(held) + rest.predict(held)
        np.testing.assert_allclose(oof.near[oof.fold == fold], expected, atol=1e-5)
        on_test.append(base.predict(test) + rest.predict(test))
    np.testing.assert_allclose(finished.test.near, np.mean(on_test, axis=0), atol=1e-5)


def test_a_classifier_boosts_from_logits():
    train = table("binary")[["a", "b", "y"]]
    params = {"n_estimators": 5, "learning_rate": 0.3, "num_leaves": 4, "min_data_in_leaf": 10}
    params |= {"bagging_fraction": 1.0, "feature_fraction": 1.0, "lambda_l2": 0.0}
    first = {"use": "estimator", "class": "sklearn.naive_bayes.GaussianNB"}
    models = {"first": first, "then": {"use": "lightgbm", "params": params, "boost_from": "first"}}
    oof = run(plain("binary", models=models), {"train.csv": train}).oof
    X, y = train[["a", "b"]].to_numpy(np.float32), (train.y == "yes").to_numpy()
    for fold in range(3):
        own, held = oof.fold != fold, oof.fold == fold
        start = logit(GaussianNB().fit(X[own], y[own]).predict_proba(X)[:, 1])
        rows = lightgbm.Dataset(X[own], y[own], init_score=start[own])
        settings = {name: value for name, value in params.items() if name != "n_estimators"}
        trees = lightgbm.train(settings | {"objective": "binary", "verbose": -1}, rows, 5)
        expected = expit(start[held] + trees.predict(X[held], raw_score=True))
        np.testing.assert_allclose(oof.then[held], expected, atol=1e-4)
