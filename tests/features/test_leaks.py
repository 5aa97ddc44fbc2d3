"""Whole runs in which a leak would show."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from features.spying import plain, spied
from foldstack.api.step import AnyStep
from foldstack.recipe.components import as_written
from foldstack.testing.examples import example_rows, examples_for
from kit.built_in import REGISTRY, configured
from support import SMALL_BOOSTER, competition, recipe, run, table

GIVEN = {"use": "given", "column": "part"}
SPLITTERS = {
    "given": GIVEN,
    "groups": {"use": "group_kfold", "group": "user", "folds": 3},
    "time": {"use": "time_series", "time": "day", "folds": 3},
}


@pytest.mark.parametrize("cv", SPLITTERS)
@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_a_folds_targets_have_no_part_in_its_predictions(task, cv):
    train = table(task).assign(part=np.arange(180) % 3, points=table(seed=3).y)
    keys = {"columns": ["city", "user"], "combine": [1, 2], "keep": True}
    values = plain(
        task,
        data={"extra": "outside.csv"},
        cv=SPLITTERS[cv],
        features=[
            {"use": "target_mean", **keys},
            {"use": "outcome_stats", "columns": "points", "by": "city"},
        ],
        feature_sets={
            "ordered": [{"use": "target_mean", **keys, "scheme": "ordered", "prefix": "o_"}],
            "reserved": [{"use": "target_mean", **keys, "scheme": "holdout", "prefix": "h_"}],
            "few": [{"use": "select", "top": 4, "method": "f_test"}],
        },
        models={
            "ridge": {"use": "ridge", "features": "reserved"},
            "trees": SMALL_BOOSTER | {"features": "ordered"},
            "boosted": SMALL_BOOSTER | {"features": "few", "boost_from": "ridge"},
        },
        meta="mean",
    )
    outside = table(task, 30, seed=9).assign(user=99, points=1.0)
    before = run(values, {"train.csv": train, "outside.csv": outside}).oof
    fold, changed = (before.fold == 1).to_numpy(bool, na_value=False), train.copy()
    changed.loc[fold, ["y", "points"]] = train.loc[fold, ["y", "points"]].to_numpy()[::-1]
    after = run(values, {"train.csv": changed, "outside.csv": outside}).oof
    names = [name for name in before if name.startswith(tuple(values["models"]))]
    assert before[fold][names].notna().all(axis=None)
    assert after[fold][names].equals(before[fold][names])
    assert (after[names] != before[names])[before.fold == 2].any().all()


def test_target_encoding_a_unique_id_neither_helps_nor_hurts_lightgbm():
    train = table("binary", 3000)[["id", "b", "city", "y"]]
    encode = {"use": "target_mean", "columns": "id", "smoothing": 1}
    sets = {
        "without": [{"use": "drop", "columns": "id"}],
        "encoded": [encode],
        "leaky": [encode | {"scheme": "in_sample_leaky"}],
    }
    trees = {"use": "lightgbm", "params": {"n_estimators": 40, "num_leaves": 8}}
    models = {name: trees | {"features": name} for name in sets}
    auc = run(plain("binary", feature_sets=sets, models=models), {"train.csv": train}).scores.auc
    assert auc["without"] > 0.7
    assert auc["encoded"] == pytest.approx(auc["without"], abs=0.005)
    assert auc["leaky"] < auc["without"] - 0.03


def test_inner_folds_keep_the_outer_groups():
    train = table().assign(y=lambda rows: rows.user.astype(float))
    step = {"use": "target_mean", "columns": "user", "center": True}
    fits, _ = spied(plain(cv=SPLITTERS["groups"], features=[step]), {"train.csv": train})
    assert not any(fit.train.user_target_mean.any() for fit in fits)


@pytest.mark.parametrize("scheme", ["cross_fitted", "ordered"])
def test_under_time_folds_statistics_come_from_the_past(scheme):
    train = table().assign(y=lambda rows: rows.day.dt.day_of_year.astype(float))
    steps = [
        {"use": "outcome_stats", "columns": "y", "by": "city", "aggregates": "max"},
        {"use": "target_mean", "columns": "user", "smoothing": 0},
    ]
    values = plain(cv=SPLITTERS["time"], features=[step | {"scheme": scheme} for step in steps])
    for fit in spied(values, {"train.csv": train})[0]:
        figures = fit.train[["y_max_by_city", "user_target_mean"]]
        assert figures.notna().any().all()
        assert not figures.ge(fit.y, axis=0).any(axis=None)


def test_a_joined_copy_of_the_target_is_no_feature():
    train = table()
    join = {"file": "all.csv", "on": "id", "prefix": "old_"}
    files = {"train.csv": train, "all.csv": train[["id", "y", "b"]]}
    fits, _ = spied(plain(data={"join": [join]}), files)
    assert [name for name in fits[0].train if name.startswith("old_")] == ["old_b"]


def test_a_glob_hands_no_target_statistic_to_a_step_that_would_pass_it_round():
    steps = [
        {"use": "target_mean", "columns": "user", "keep": True},
        {"use": "group_stats", "columns": "numeric", "by": "user"},
        {"use": "lag", "columns": "numeric", "time": "day", "by": "user"},
    ]
    fits, _ = spied(plain(features=steps), {"train.csv": table()})
    assert {"a_mean_by_user", "a_lag_1"} <= set(fits[0].train)
    assert [name for name in fits[0].train if "target" in name] == ["user_target_mean"]


@pytest.mark.parametrize("include_test", [False, True])
@pytest.mark.parametrize("before", [[], [{"use": "target_mean", "columns": "user"}]])
def test_counts_take_in_test_rows_only_on_request(include_test, before):
    train, test = table(), table(rows=500, seed=1).drop(columns="y")
    count = {"use": "count", "columns": "city", "keep": True, "include_test": include_test}
    values = plain(data={"test": "test.csv"}, features=[*before, count])
    for fit in spied(values, {"train.csv": train, "test.csv": test})[0]:
        own = train if include_test else fit.train
        counts = pd.concat([own.city, test.city[: 500 * include_test]]).astype(str).value_counts()
        assert fit.train.city_count.tolist() == fit.train.city.astype(str).map(counts).tolist()


@pytest.mark.parametrize("before", [[], [{"use": "target_mean", "columns": "noise"}]])
@pytest.mark.parametrize("include_test", [False, True])
def test_a_count_of_new_groups_scores_alike_on_folds_holdout_and_test_rows(include_test, before):
    sizes = np.random.default_rng(0).integers(1, 7, 400)
    party = np.repeat(np.arange(400), sizes)
    rows = pd.DataFrame({"party": party, "noise": party % 2, "y": 1 * (sizes[party] >= 4)})
    steps = [*before, {"use": "count", "columns": "party", "include_test": include_test}]
    cv = {"use": "group_kfold", "group": "party", "folds": 3}
    values = plain("binary", data={"test": "test.csv"}, features=steps, cv=cv, holdout=0.2)
    values["models"] = {"m": {"use": "decision_tree", "params": {"max_depth": 1}}}
    tables = {"train.csv": rows[party < 300], "test.csv": rows[party >= 300].drop(columns="y")}
    done = run(values, tables)
    on_test = roc_auc_score(rows.y[party >= 300], done.submission["y"])
    assert [done.score, done.results["holdout"], on_test] == [1 if include_test else 0.5] * 3


@pytest.mark.parametrize("before", [[], [{"use": "target_mean", "columns": "user"}]])
@pytest.mark.parametrize("cv", ["groups", "time"])
def test_a_dropped_column_is_not_passed_through(cv, before):
    noise = np.random.default_rng(1).normal(size=180)
    steps = [*before, {"use": "drop", "columns": "refund"}]
    meta = {"use": "ridge", "passthrough": True}
    values = plain(features=steps, cv=SPLITTERS[cv], meta=meta, metric="r2")
    assert run(values, {"train.csv": table().assign(y=noise, refund=noise)}).score < 0.2


STEPS = [found for found in REGISTRY.classes.values() if issubclass(found, AnyStep)]


@pytest.mark.parametrize("found", STEPS, ids=lambda found: found.name)
def test_in_a_run_no_step_gives_validation_rows_a_trace_of_their_answers(found):
    task = found.tasks[0]
    example, new = examples_for(example_rows(90, 0), task)
    train = example.rows.assign(line=range(len(example)), part=lambda rows: rows.line % 2)
    train = train.assign(target=example.target.values, margin=example.target.outcomes.margin)
    test = new.rows.assign(line=np.arange(len(new)) + len(train))
    step = as_written(configured(found))
    values = plain(task, data={"test": "test.csv"}, target="target", cv=GIVEN, features=[step])

    def validated(rows):
        fits, _ = spied(values, {"train.csv": rows, "test.csv": test})
        [fit] = [fit for fit in fits if np.array_equal(fit.y, train.target[train.part == 1])]
        return [fit.train, *(rows[list(fit.train)] for rows in fit.predicted)]

    changed, fold = train.copy(), train.part == 0
    changed.loc[fold, ["target", "margin"]] = train.loc[fold, ["target", "margin"]].to_numpy()[::-1]
    for before, after in zip(validated(train), validated(changed), strict=True):
        pd.testing.assert_frame_equal(before, after, check_exact=True)


def test_a_join_that_matches_no_test_row_gives_no_features():
    files = competition()
    files["after.csv"] = files["train.csv"][["id"]].assign(points=files["train.csv"].y + 1)
    data = {"train": "train.csv", "test": "test.csv", "join": [{"file": "after.csv", "on": "id"}]}
    fits, _ = spied(recipe(data=data), files)
    assert list(fits[0].train) == ["a", "b", "city", "day", "user"]
