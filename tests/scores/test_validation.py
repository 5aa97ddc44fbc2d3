"""Every splitter with encoders, search and stacking, and the sealed holdout."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.model_selection import train_test_split

from foldstack.errors import InputError
from foldstack.fitting.task import FitTask
from scores.spies import spied
from support import competition, recipe, run, table

SPLITTERS = {
    "kfold": {"use": "kfold", "folds": 3},
    "stratified": {"use": "stratified_kfold", "folds": 3},
    "repeated": {"use": "kfold", "folds": 2, "repeats": 2},
    "group": {"use": "group_kfold", "group": "user", "folds": 3},
    "stratified group": {"use": "stratified_group_kfold", "group": "user", "folds": 3},
    "time": {"use": "time_series", "time": "day", "folds": 3, "gap": 5},
    "one period": {"use": "time_series", "time": "day", "folds": 1},
    "holdout": {"use": "holdout"},
    "column": {"use": "given", "column": "fold"},
    "file": {"use": "given", "file": "folds.csv"},
}
ENCODER = [{"use": "target_mean", "columns": ["city"]}]
STOPPING = {"use": "lightgbm", "params": {"min_data_in_leaf": 5, "learning_rate": 0.5}}
SPACE = {"alpha": [0.1, 30], "features.target_mean.smoothing": [1, 20]}
MODELS = {
    "ridge": {"use": "ridge", "search": {"sampler": "grid", "space": SPACE}},
    "trees": STOPPING,
}
ORACLES = {
    "regression": lambda y, oof: metrics.root_mean_squared_error(y, oof["stack"]),
    "binary": lambda y, oof: metrics.roc_auc_score(y == "yes", oof["stack"]),
    "multiclass": lambda y, oof: metrics.log_loss(y, oof.filter(like="stack:")),
}


def with_answers_changed(tables, rows):
    train = tables["train.csv"].copy()
    train.loc[rows, "y"] = np.random.default_rng(1).normal(0, 30, len(train.loc[rows]))
    return tables | {"train.csv": train}


@pytest.mark.parametrize(
    ("name", "task"), [(name, list(ORACLES)[n % 3]) for n, name in enumerate(SPLITTERS)]
)
def test_every_splitter_works_with_encoders_search_and_stacking(name, task):
    tables = competition(task, 300)
    train = tables["train.csv"]
    tables["folds.csv"] = train[["id"]].assign(fold=train["id"] % 4).iloc[::-1]
    if name == "column":
        tables["train.csv"] = train.assign(fold=train["id"] % 4)
    values = recipe(task, cv=SPLITTERS[name], features=ENCODER, models=MODELS, holdout=0.2)
    done = run(values, tables)
    scored = done.oof[done.oof.filter(like="stack").notna().all(axis=1)]
    assert done.score == pytest.approx(ORACLES[task](train["y"][scored["row"]], scored))
    sealed = done.holdout
    assert done.results["holdout"] == pytest.approx(
        ORACLES[task](train["y"][sealed["row"]], sealed)
    )
    assert done.oof["fold"][sealed["row"]].isna().all()
    assert {"regression": done.score < 1, "binary": done.score > 0.9}.get(task, done.score < 0.9)
    assert len(done.submission) == 100
    if name in ("column", "file"):
        assert (train["id"][scored["row"]] % 4).groupby(scored["fold"]).nunique().eq(1).all()


@pytest.mark.parametrize("name", ["kfold", "group", "time"])
def test_nothing_depends_on_the_holdouts_answers(name):
    search = {"trials": 6, "prune": True, "keep": 2}
    values = recipe(
        cv=SPLITTERS[name] | {"folds": 4},
        holdout=0.25,
        features=ENCODER,
        models={
            "ridge": {"use": "ridge", "search": search, "pseudo_labels": {}},
            "trees": STOPPING | {"refit": True},
        },
        meta={"use": "ridge", "search": {"trials": 3}},
        postprocess=[{"use": "clip", "quantile": 0.05}],
    )
    tables = competition(rows=240)
    before = run(values, tables)
    after = run(values, with_answers_changed(tables, before.holdout["row"]))
    for part in ("oof", "holdout", "submission"):
        pd.testing.assert_frame_equal(getattr(before, part), getattr(after, part), check_exact=True)
    assert (after.score, after.results["interval"]) == (before.score, before.results["interval"])
    assert after.results["holdout"] > 10 * before.results["holdout"]


def test_the_holdout_is_that_of_scikit_learn_and_every_metric_takes_weights():
    train = table("binary", 200).assign(w=lambda t: t["user"] + 1)
    data = {"train": "t.csv", "weight": "w"}
    values = recipe("binary", data=data, submission=None, holdout=0.2, also_report=["brier", "mcc"])
    done = run(values, {"t.csv": train})
    _, sealed = train_test_split(train.index, test_size=0.2, random_state=0, stratify=train["y"])
    assert sorted(sealed) == list(done.holdout["row"])
    oof = done.oof.dropna()
    y, w = train["y"][oof["row"]] == "yes", train["w"][oof["row"]]
    trees = done.results["models"]["trees"]
    assert done.score == pytest.approx(metrics.roc_auc_score(y, oof["stack"], sample_weight=w))
    assert {name: each["score"] for name, each in trees["also"].items()} == pytest.approx(
        {
            "brier": metrics.brier_score_loss(y, oof["trees"], sample_weight=w),
            "mcc": metrics.matthews_corrcoef(y, oof["trees"] > 0.5, sample_weight=w),
        }
    )
    assert trees["folds"] == pytest.approx(
        [
            metrics.roc_auc_score(y[own.index], own["trees"], sample_weight=w[own.index])
            for _, own in oof.groupby("fold")
        ]
    )
    assert np.mean(trees["training_folds"]) > np.mean(trees["folds"])
    assert len(trees["training_folds"]) == len(trees["fit_seconds"]) == 3


@pytest.mark.parametrize("changed_fold", [1, 3])
def test_in_time_no_prediction_depends_on_its_own_period_or_a_later_one(changed_fold):
    values = recipe(
        cv=SPLITTERS["time"] | {"folds": 4},
        features=ENCODER,
        models=MODELS,
        meta={"use": "ridge", "search": {"sampler": "random", "trials": 3}},
        postprocess=["clip"],
    )
    tables = competition(rows=300)
    before = run(values, tables).oof
    after = run(values, with_answers_changed(tables, before["fold"] >= changed_fold)).oof
    so_far = before["fold"] <= changed_fold
    pd.testing.assert_frame_equal(before[so_far], after[so_far])
    assert before["stack"].notna().eq(before["fold"] >= 2).all()
    assert before.equals(after) == (changed_fold == 3)


@pytest.mark.parametrize("name", ["kfold", "group", "holdout"])
def test_a_folds_answers_reach_its_own_predictions_by_no_more_than_the_tree_count(name):
    values = recipe(cv=SPLITTERS[name], features=ENCODER, models={"trees": STOPPING})
    tables = competition(rows=300)
    own = run(values, tables).oof["fold"] == 0
    after = run(values, with_answers_changed(tables, own))
    # The other folds learn from these rows, so their curves may ask for another count.
    counts = after.results["models"]["trees"]["trees"]
    fixed = {"params": STOPPING["params"] | {"n_estimators": counts[0]}} if counts else {}
    expected = run(values | {"models": {"trees": STOPPING | fixed}}, tables)
    np.testing.assert_allclose(after.oof["trees"][own], expected.oof["trees"][own])


def test_the_holdout_and_both_levels_keep_the_gap():
    values = recipe(cv=SPLITTERS["time"], holdout=0.2)
    seen = spied(run, values, table(rows=300))
    assert (len(seen["base"]), len(seen["meta"])) == (4, 3)
    for own in (seen["base"], seen["meta"]):
        *folds, (fit, sealed) = sorted(own, key=lambda each: each[1]["day"].min())
        assert sealed["day"].min() > fit["day"].max()
        for fit, predicted in folds:
            assert predicted["day"].min() - fit["day"].max() > pd.Timedelta(days=5)


def test_the_interval_is_the_standard_errors_and_widens_for_groups():
    random = np.random.default_rng(0)
    user = np.arange(1000) // 20
    train = pd.DataFrame({"a": random.normal(size=1000), "user": user})
    train["y"] = random.normal(size=50)[user]
    values = recipe(metric="mae", id=None, data={"train": "t.csv"}, submission=None)
    values["models"] = {"ridge": "ridge"}
    for cv, units in ((SPLITTERS["kfold"], train.index), (SPLITTERS["group"], user)):
        done = run(values | {"cv": cv}, {"t.csv": train})
        errors = (done.oof["stack"] - train["y"]).abs().groupby(units).mean()
        low, high = done.results["interval"]
        assert (high - low) / 2 == pytest.approx(1.96 * errors.sem(), rel=0.2)
        assert (high + low) / 2 == pytest.approx(errors.mean())


def test_groups_that_part_a_mirrored_row_are_refused():
    games = pd.DataFrame({"wteam": np.arange(40) % 8, "lteam": np.arange(1, 41) % 8})
    data = {"train": "t.csv", "mirror": {"winner": "w*", "loser": "l*"}, "outcomes": []}
    cv = {"use": "group_kfold", "group": "a_team"}
    with pytest.raises(InputError, match="two copies of a mirrored row"):
        run(recipe("binary", data=data, cv=cv, id=None, submission=None), {"t.csv": games})


def searching(**search):
    return {"models": {"ridge": {"use": "ridge", "search": search}}}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cv": {"use": "group_kfold", "group": "city", "folds": 6}}, "at most 5 folds"),
        ({"cv": {"use": "kfold", "folds": 500}}, "fewer folds"),
        ({"cv": SPLITTERS["time"] | {"gap": 500}}, "gap below"),
        ({"cv": SPLITTERS["time"] | {"folds": 2}, "postprocess": ["clip"]}, "more folds"),
        ({"holdout": 0.999}, "holdout"),
        (searching(space={}), "space is empty"),
        (searching(space={"alpha": []}), "at least one value"),
        (searching(space={"alhpa": [1]}), "alpha"),
        (searching(space={"features.nothing.x": [1]}), "nothing"),
        (searching(sampler="grid"), "needs a list"),
        (searching(space={"alpha": [1], "tol": {"choices": [1], "when": {"alpha": 2}}}), "never"),
        ({"meta": {"use": "ridge", "search": {"keep": 2}}}, "into layers"),
        ({"cv": SPLITTERS["group"], "holdout": 0.999}, "Lower it"),
        ({"meta": {"use": "mean", "search": {}}}, "space is empty"),
        ({"meta": {"use": "ridge", "search": {"space": {"alhpa": [1]}}}}, "alpha"),
        ({"meta": {"use": "weights", "models": {"tree": 1}}}, "trees"),
    ],
)
def test_an_impossible_plan_is_refused_before_training(changes, words, monkeypatch):
    monkeypatch.setattr(FitTask, "run", lambda *_: pytest.fail("A model was fitted."))
    with pytest.raises(InputError, match=words):
        run(recipe(**changes), competition())


@pytest.mark.parametrize("name", ["repeated", "group", "file"])
def test_nested_fits_work_with_every_kind_of_base_model(name):
    tables = competition(rows=300)
    tables["folds.csv"] = tables["train.csv"][["id"]].assign(fold=lambda t: t["id"] % 2)
    tables["more.csv"] = table(rows=40, seed=3).assign(id=range(40))
    data = {"train": "train.csv", "test": "test.csv", "extra": "more.csv", "fit_where": "a < 1.5"}
    models = MODELS | {
        "later": STOPPING | {"boost_from": "ridge", "seeds": 2},
        "taught": {"use": "ridge", "pseudo_labels": {}},
    }
    layer = {"wide": {"use": "knn", "passthrough": True}, "line": "linear"}
    values = recipe(cv=SPLITTERS[name], data=data, features=ENCODER, models=models, layers=[layer])
    done = run(values | {"keep_models": False}, tables)
    assert done.oof["stack"].notna().all()
    assert done.score < 1
