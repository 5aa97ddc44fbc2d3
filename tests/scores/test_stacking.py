"""Stacks, against the same steps in scikit-learn and NumPy."""

import re

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from scipy.optimize import nnls
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import f1_score, root_mean_squared_error
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from support import ROOT, competition, recipe, run

FOLDS = KFold(3, shuffle=True, random_state=0)
NUMBERS = [{"use": "drop", "columns": ["city", "day", "user"]}]
BASE = {
    "ridge": "ridge",
    "near": "knn",
    "tree": {"use": "decision_tree", "params": {"max_depth": 3}},
}


def stacked(task="regression", **changes):
    values = recipe(task, **{"features": NUMBERS, "models": BASE} | changes)
    return run(values, competition(task))


def arrays(task="regression"):
    tables = competition(task)
    X, new = (tables[name][["a", "b"]].to_numpy() for name in ("train.csv", "test.csv"))
    return X, tables["train.csv"]["y"].to_numpy(), new


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def level(estimator, X, y, new):
    """A level's out-of-fold and test predictions."""
    return cross_val_predict(estimator, X, y, cv=FOLDS), estimator.fit(X, y).predict(new)


def assert_stack(done, out_of_fold, test):
    np.testing.assert_allclose(done.oof["stack"], out_of_fold, atol=1e-4)
    np.testing.assert_allclose(done.submission["y"], test, atol=1e-4)


def base_of(done):
    return done.oof[list(BASE)].to_numpy(), done.test[list(BASE)].to_numpy()


@pytest.mark.parametrize(
    ("meta", "oracle"),
    [
        ("linear", LinearRegression()),
        ("nnls", LinearRegression(positive=True, fit_intercept=False)),
        ("knn", scaled(KNeighborsRegressor())),
    ],
)
def test_a_meta_learner_is_scored_on_rows_that_it_did_not_learn_from(meta, oracle):
    done, (X, y, new) = stacked(meta=meta), arrays()
    below, test = base_of(done)
    assert_stack(done, *level(oracle, below, y, test))
    assert done.score == pytest.approx(root_mean_squared_error(y, done.oof["stack"]))
    fold_models = [scaled(Ridge()).fit(X[rows], y[rows]) for rows, _ in FOLDS.split(X)]
    mean = np.mean([model.predict(new) for model in fold_models], axis=0)
    np.testing.assert_allclose(done.test["ridge"], mean, atol=1e-5)


def test_hill_climbing_finds_the_best_convex_weights():
    done = stacked(meta={"use": "hill_climb", "shrinkage": 0})
    below, y = base_of(done)[0], arrays()[1]
    weights = nnls(np.vstack([below, [1e4] * 3]), np.append(y, 1e4))[0]
    assert list(done.results["meta"]["weights"].values()) == pytest.approx(weights, abs=5e-3)


@pytest.mark.parametrize(
    ("meta", "oracle"),
    [
        ("mean", lambda p: p.mean(axis=1)),
        ("median", lambda p: np.median(p, axis=1)),
        ({"use": "weights", "models": {"ridge": 3, "tree": 1}}, lambda p: p @ [0.75, 0, 0.25]),
    ],
)
def test_fixed_blends(meta, oracle):
    done = stacked(meta=meta)
    assert_stack(done, *map(oracle, base_of(done)))


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("meta", ["rank_mean", "geometric_mean", "ridge", "logistic", "lightgbm"])
def test_meta_learners_for_classes_beat_guessing(meta, task):
    models = {"linear": "logistic", "near": {"use": "knn", "params": {"n_neighbors": 15}}}
    done = stacked(task, meta=meta, models=models, metric="accuracy", also_report=["log_loss"])
    assert done.score > {"binary": 0.65, "multiclass": 0.55}[task]
    assert len(done.submission) == 60


def test_three_levels_with_passthrough():
    layer = {"wide": {"use": "knn", "passthrough": True}, "line": "linear"}
    done, (X, y, new) = stacked(layers=[layer], meta="linear"), arrays()
    below, test = base_of(done)
    wide = level(scaled(KNeighborsRegressor()), np.c_[below, X], y, np.c_[test, new])
    line = level(LinearRegression(), below, y, test)
    top = LinearRegression().fit(np.c_[wide[0], line[0]], y)
    np.testing.assert_allclose(
        done.submission["y"], top.predict(np.c_[wide[1], line[1]]), atol=1e-4
    )


def test_passthrough_shows_no_answer_to_the_meta_learner():
    tables = competition(rows=300)
    noise = np.random.default_rng(5).normal(size=200)
    tables["train.csv"] = tables["train.csv"].assign(y=noise, receipt=noise)
    steps = [{"use": "target_mean", "columns": ["day"]}]
    meta = {"use": "extra_trees", "params": {"n_estimators": 10}, "passthrough": True}
    done = run(recipe(metric="r2", features=steps, meta=meta, holdout=0.2), tables)
    assert done.score < 0


def test_a_search_over_the_meta_learner():
    search = {"sampler": "grid", "space": {"alpha": [1, 100]}}
    done, y = stacked(meta={"use": "ridge", "search": search}), arrays()[1]
    below = base_of(done)[0]
    for trial in done.results["meta"]["trials"]:
        predicted = np.empty(len(y))
        for others, own in FOLDS.split(y):
            ridge = Ridge(trial["params"]["alpha"] * y[others].var())
            predicted[own] = ridge.fit(below[others], y[others]).predict(below[own])
        assert trial["score"] == pytest.approx(root_mean_squared_error(y, predicted))
    assert len(done.trials("stack")) == 2


def test_seeds_are_averaged_and_a_refit_learns_from_all_rows():
    model = {"use": "extra_trees", "params": {"n_estimators": 3}, "seeds": 2, "refit": True}
    each = [level(ExtraTreesRegressor(3, random_state=seed), *arrays()) for seed in (0, 1)]
    assert_stack(
        stacked(models={"m": model}), *(np.mean(p, axis=0) for p in zip(*each, strict=True))
    )


def test_half_a_refit_is_the_mean_of_the_refit_and_the_folds():
    folds, whole, half = (
        stacked(models={"m": {"use": "knn", "seeds": 2, "refit": refit}})
        for refit in (False, True, "half")
    )
    expected = (folds.submission["y"] + whole.submission["y"]) / 2
    assert list(half.submission["y"]) == pytest.approx(list(expected))
    assert list(folds.submission["y"]) != pytest.approx(list(expected))
    assert half.score == folds.score


def test_repeats_are_averaged():
    done = stacked(models={"m": "ridge"}, cv={"use": "kfold", "folds": 3, "repeats": 2})
    X, y, new = arrays()
    out_of_fold, test = np.zeros(len(y)), 0
    for others, own in RepeatedKFold(n_splits=3, n_repeats=2, random_state=0).split(X):
        model = scaled(Ridge()).fit(X[others], y[others])
        out_of_fold[own] += model.predict(X[own]) / 2
        test += model.predict(new) / 6
    assert_stack(done, out_of_fold, test)


def test_pseudo_labels_come_from_the_folds_own_model():
    done = stacked(
        "binary", models={"m": {"use": "logistic", "pseudo_labels": {"confidence": 0.8}}}
    )
    X, y, new = arrays("binary")
    for others, own in FOLDS.split(X):
        teacher = scaled(LogisticRegression()).fit(X[others], y[others])
        sure = new[teacher.predict_proba(new).max(axis=1) >= 0.8]
        assert 0 < len(sure) < len(new)
        pupil = scaled(LogisticRegression())
        pupil.fit(np.r_[X[others], sure], np.r_[y[others], teacher.predict(sure)])
        np.testing.assert_allclose(done.oof["m"][own], pupil.predict_proba(X[own])[:, 1], atol=1e-3)


def test_clipping_and_calibration_are_cross_fitted():
    clipped = stacked(
        models={"m": "ridge"}, postprocess=[{"use": "clip"}, {"use": "clip", "low": 0}]
    )
    steps = [{"use": "calibrate", "method": "isotonic"}]
    calibrated = stacked("binary", models={"m": "logistic"}, postprocess=steps)
    y, said_yes = arrays()[1], arrays("binary")[1] == "yes"
    for others, own in FOLDS.split(y):
        expected = clipped.oof["m"][own].clip(0, y[others].max())
        np.testing.assert_allclose(clipped.oof["stack"][own], expected)
        curve = IsotonicRegression(y_min=1 / 82, y_max=81 / 82, out_of_bounds="clip")
        curve.fit(calibrated.oof["m"][others], said_yes[others])
        expected = curve.predict(calibrated.oof["m"][own])
        np.testing.assert_allclose(calibrated.oof["stack"][own], expected)


def test_a_threshold_is_scored_on_rows_that_did_not_set_it():
    done = stacked("binary", metric="f1", models={"m": "logistic"}, postprocess=["threshold"])
    y, shares = arrays("binary")[1] == "yes", done.oof["m"].to_numpy()
    decided = pd.read_parquet(done.folder / "oof_rows.parquet")["decided"]
    assert done.score == pytest.approx(f1_score(y, decided))
    assert done.score < max(f1_score(y, shares > cut) for cut in shares)
    assert set(done.submission["y"]) == {"yes", "no"}


def test_the_examples_in_the_manual_run_together():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/scores.md").read_text("utf-8"), re.S)
    validation, search, stacking = map(YAML(typ="safe").load, blocks)
    forest = search["models"]["forest"]
    forest["search"]["trials"], forest["search"]["space"]["n_estimators"] = 4, [2, 3]
    stacking["models"]["forest"], validation["cv"]["folds"] = forest, 2
    steps = [{"use": "target_mean", "columns": ["city"]}]
    done = run(
        recipe("binary", features=steps, **validation, **stacking), competition("binary", 300)
    )
    assert list(done.results["models"])[-3:] == ["forest.3", "wide", "ranks"]
    assert done.results["holdout"] > 0.8


@pytest.mark.parametrize("booster", ["lightgbm", "xgboost", "catboost"])
def test_a_booster_on_top_stops_early(booster):
    tables = competition(rows=450)
    tables["train.csv"] = tables["train.csv"].assign(y=np.random.default_rng(5).normal(size=300))
    assert run(recipe(metric="r2", meta=booster), tables).score > -0.1


@pytest.mark.parametrize(("refit", "latest"), [(None, True), (False, False)])
def test_under_time_folds_test_rows_are_predicted_from_all_rows(refit, latest):
    days = np.arange(130)
    rows = pd.DataFrame({"day": days, "y": days / 10})
    tables = {"train.csv": rows[:120], "test.csv": rows[120:].drop(columns="y")}
    cv, tree = {"use": "time_series", "time": "day"}, {"use": "decision_tree", "refit": refit}
    done = run(recipe(id=None, submission=None, cv=cv, models={"tree": tree}), tables)
    assert np.allclose(done.submission["y"], 11.9) == latest


@pytest.mark.parametrize("model", ["logistic", "lightgbm"])
def test_a_class_keeps_its_weight_in_a_fold_that_lacks_another(model):
    rows = pd.DataFrame({"x": np.arange(301) % 2, "y": [0, *np.arange(300) % 3 + 1]})
    entry = {"use": model, "params": {"class_weight": {2: 10}}}
    values = recipe(
        "multiclass", id=None, submission=None, data={"train": "t"}, models={"m": entry}
    )
    assert run(values, {"t": rows}).oof["m:2"].min() > 0.6
