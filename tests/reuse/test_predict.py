"""A finished run predicts with nothing but its own folder."""

import errno
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from reuse.projects import (
    PLUGIN,
    TARGET_MEAN,
    entries,
    go,
    predicted,
    refusal,
    searched,
    start,
    submission,
    succeed,
)
from support import SMALL_BOOSTER, cli, competition, fresh_cli, recipe, save

DATA, MODELS = recipe()["data"], recipe()["models"]
JOINED = {**DATA, "join": [{"file": "users.csv", "on": "user"}]}
USERS = {"users.csv": pd.DataFrame({"user": range(28), "age": range(20, 48)})}
PREDICT = ("predict", "out", "--test", "test.csv", "--out", "predicted.csv")
ALL_LIBRARIES = {
    "xgboost": {"use": "xgboost", "params": {"n_estimators": 4}},
    "catboost": {"use": "catboost", "params": {"iterations": 4}},
    "stops": {"use": "lightgbm", "params": {"learning_rate": 0.5}},
}
RECIPES = {
    "regression": {},
    "binary": {"task": "binary"},
    "binary labels": {"task": "binary", "metric": "f1", "postprocess": ["calibrate", "threshold"]},
    "multiclass": {"task": "multiclass", "features": [TARGET_MEAN], "models": ALL_LIBRARIES},
    "multiclass labels": {"task": "multiclass", "metric": "accuracy", "submission": None},
    "rank mean": {"task": "binary", "meta": "rank_mean"},
    "no sample": {"submission": {"decimals": 2}},
    "no id": {"id": None, "submission": None},
    "join and holdout": {"data": JOINED, "holdout": 0.2},
    "derive and filter": {"data": {**DATA, "derive": {"c": "a * b"}, "where": "a > -1"}},
    "time": {
        "cv": {"use": "time_series", "time": "day", "folds": 3},
        "features": [{"use": "lag", "columns": "a", "time": "day", "by": "city"}, TARGET_MEAN],
    },
    "test rows counted": {"features": [{"use": "count", "columns": "user", "include_test": True}]},
    "search": {"models": {"tuned": searched(4, keep=2)}},
    "model options": {
        "feature_sets": {"more": [TARGET_MEAN]},
        "models": {
            "base": {"use": "ridge", "features": "more", "target_transform": "asinh"},
            "boosted": {**SMALL_BOOSTER, "boost_from": "base", "refit": True},
            "taught": {**SMALL_BOOSTER, "pseudo_labels": {}, "seeds": 2},
        },
    },
    "layers": {
        "layers": [{"mean": "mean", "tree": {"use": "decision_tree", "passthrough": True}}],
        "postprocess": ["clip"],
    },
    "scenarios": {"submission": {"columns": {"low": {"a": -1}, "high": {"a": 1}}}},
}  # fmt: skip


@pytest.mark.parametrize("name", RECIPES)
def test_the_original_test_file_gives_the_submission(name):
    start(**RECIPES[name])
    save(Path(), USERS)
    go()
    shutil.rmtree(".foldstack")
    Path("train.csv").unlink()
    assert predicted() == submission()


@pytest.mark.parametrize("kind", ["shuffled", "spelled otherwise", "not in the test file"])
def test_the_samples_ids_are_kept(kind):
    start(id=None)
    tables = competition()
    sample, test = tables["sample.csv"], tables["test.csv"]
    changed = {
        "shuffled": {"sample.csv": sample.sample(frac=1, random_state=0)},
        "spelled otherwise": {"test.csv": test.astype({"id": float})},
        "not in the test file": {"test.csv": test.drop(columns="id")},
    }
    save(Path(), changed[kind])
    go()
    assert predicted() == submission()


def test_the_sample_as_test_rows_in_a_project_that_has_moved(monkeypatch):
    tables = competition()
    tables["facts.csv"] = pd.concat([tables["train.csv"], tables["test.csv"]])[["id", "a", "city"]]
    tables["train.csv"] = tables["train.csv"][["id", "y"]]
    data = {"train": "train.csv", "join": [{"file": "facts.csv", "on": "id"}]}
    monkeypatch.chdir(save(Path("here"), tables, recipe(data=data)).parent)
    go(out="run")
    monkeypatch.chdir("..")
    monkeypatch.chdir(shutil.move("here", "there"))
    assert predicted("run", "sample.csv") == submission("run")
    assert json.loads(succeed("runs", "--json").out)[0]["folder"] == str(Path("run").resolve())


def test_a_run_folder_that_has_moved_alone_finds_its_joined_file():
    start(data=JOINED)
    save(Path(), USERS)
    go()
    moved = shutil.move("out", "far/away/out")
    assert predicted(moved) == submission(moved)
    save(Path("data"), USERS)
    Path("users.csv").unlink()
    assert "--data" in refusal("predict", moved, *PREDICT[2:])
    assert predicted(moved, "test.csv", "--data", "data") == submission(moved)


def test_a_row_gets_the_same_prediction_among_any_others():
    start(features=[TARGET_MEAN])
    go()
    test, expected = competition()["test.csv"], pd.read_csv("out/submission.csv")
    for rows in ([9, 2, 30], [5]):
        save(Path(), {"new.csv": test.iloc[rows, ::-1].assign(unused="x")})
        predicted("out", "new.csv")
        wanted = expected.iloc[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(pd.read_csv("predicted.csv"), wanted, rtol=1e-9)
    save(Path(), {"test.csv": test.drop(columns="b")})
    assert "lacks columns that the models need: b" in refusal(*PREDICT)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_fresh_process_needs_no_plugin_file(jobs):
    Path("mine.py").write_text(PLUGIN)
    start(
        plugins=["mine.py"], features=["squared"], models={**MODELS, "mine": "shrunk"}, meta="mean"
    )
    go()
    shutil.rmtree(".foldstack")
    Path("mine.py").unlink()
    answer = fresh_cli(*PREDICT, "--jobs", jobs)
    assert answer.status == 0, answer.err
    assert Path("predicted.csv").read_bytes() == submission()


def test_a_run_without_models_says_why():
    start()
    go()
    succeed("blend", "out", "--out", "blend")
    assert "stored predictions" in refusal("predict", "blend", *PREDICT[2:])
    go(recipe(keep_models=False))
    assert not entries("out/kept_models")
    assert "keep_models: false" in refusal(*PREDICT)


def test_damaged_models_are_refused_and_a_rerun_mends_them():
    start()
    go()
    for path in entries("out/kept_models"):
        path.write_bytes(path.read_bytes()[:-40])
    assert "damaged" in refusal(*PREDICT)
    go()
    assert predicted() == submission()


TYPED = """
from dataclasses import dataclass
from typing import TYPE_CHECKING
from foldstack.api import Model, hookimpl

if TYPE_CHECKING:
    from foldstack.api import Sample

@dataclass
class Node:
    value: float
    next: Node | None = None

class Flat(Model):
    name = "flat"
    level: float = 1

    def fit(self, train: Sample, context) -> Node:
        return Node(self.level)

    def predict(self, fitted, X):
        return [fitted.value] * len(X)

@hookimpl
def foldstack_components():
    return [Flat]
"""


def test_a_plugin_files_annotations_may_name_what_does_not_exist_yet():
    Path("typed.py").write_text(TYPED)
    start(plugins=["typed.py"], models={"m": {"use": "flat", "level": 7}})
    go()
    assert fresh_cli(*PREDICT).status == 0
    assert set(pd.read_csv(PREDICT[-1])["y"]) == {7}


def made_with(**versions):
    path = Path("out/kept_models/manifest.json")
    manifest = json.loads(path.read_text())
    path.write_text(json.dumps(manifest | {"versions": manifest["versions"] | versions}))
    return cli(*PREDICT)


def test_another_versions_calibration_is_refused():
    model = {"use": "estimator", "class": "sklearn.calibration.CalibratedClassifierCV"}
    start("binary", models={"m": model})
    go()
    assert made_with(numpy="0.1").status == 0
    assert "other probabilities" in made_with(sklearn="1.9.1").err


def test_a_full_disk_is_not_blamed_on_versions(monkeypatch):
    def no_room(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    start()
    go()
    monkeypatch.setattr("foldstack.store.pickling.dump", no_room)
    assert "is full" in made_with(numpy="0.1").err


def test_other_versions_are_named(monkeypatch):
    start()
    go()
    loads = made_with(sklearn="0.1")
    assert loads.status == 0 and "made with sklearn 0.1" in loads.err
    with monkeypatch.context() as patch:
        patch.delattr("sklearn.linear_model._ridge.Ridge")
        fails = cli(*PREDICT)
    assert fails.status == 1 and "library versions" in fails.err and "sklearn 0.1" in fails.err
    assert made_with(Python="3.2").status == 0
    Path("own.py").write_text(PLUGIN)
    go(recipe(models={"m": "shrunk"}, plugins=["own.py"], features=[TARGET_MEAN]))
    assert made_with(numpy="0.1").status == 0
    other_python = made_with(Python="3.2")
    assert other_python.status == 1 and "Python 3.2" in other_python.err
    assert "a plugin's code" in other_python.err
