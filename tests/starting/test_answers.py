from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from foldstack.starting.answers import positive_class
from starting.first import init, split
from support import cli, competition, run, save

X = np.random.default_rng(0).normal(size=150)
LAST = np.arange(150) >= 100


@pytest.mark.parametrize(
    ("name", "labels", "positive"),
    [
        ("status", ["Canceled", "Not_Canceled"], "Canceled"),
        ("y", ["fraud", "not fraud"], "fraud"),
        ("y", ["satisfied", "unsatisfied"], "satisfied"),
        ("y", ["Diabetic", "NonDiabetic"], "Diabetic"),
        ("is_unpaid", ["Paid", "Unpaid"], "Unpaid"),
        ("not_paid", ["not paid", "paid"], "not paid"),
        ("Churned", ["churned", "stayed"], "churned"),
        ("churn", ["Churned", "Stayed"], "Churned"),
        ("approved_or_not", ["Approved", "Not Approved"], "Approved"),
        ("y", ["bad", "good"], "good"),
        ("y", ["No", "Yes"], None),
        ("y", [0, 1], None),
    ],
)
def test_the_positive_class(name, labels, positive):
    assert positive_class(pd.Series(labels, name=name)) == positive


def test_the_submission_holds_the_probability_of_the_class_that_is_printed():
    tables = split(pd.DataFrame({"x": X, "y": np.where(X > 0, "ill", "not ill")}), LAST)
    for flags, expected in (((), 1), (("--positive", "not ill", "--force"), 0)):
        values = init(tables, "--metric", "auc", *flags)
        said = run(values | {"models": {"m": "logistic"}}, "data").submission["y"]
        assert roc_auc_score(X[LAST] > 0, said) == expected
    assert "positive: ill. A guess" in cli("init", "data", "--metric", "auc").err


@pytest.mark.parametrize(("shown", "warns"), [([0, 1], True), (["no", "yes"], False), ([0], False)])
def test_a_sample_with_other_labels_is_pointed_out(shown, warns, tmp_path):
    tables = competition("binary")
    tables["sample.csv"]["y"] = np.resize(shown, 60)
    save(tmp_path, tables)
    assert ("The sample shows" in cli("init", ".", "--metric", "accuracy").err) == warns


def test_columns_that_test_rows_hold_a_placeholder_for_are_no_features():
    table = pd.DataFrame({"x": X, "part": X**2, "rare": np.arange(150) < 12, "y": X + X**2})
    tables = split(table.assign(rare=table["rare"] * X), LAST)
    tables["test.csv"]["part"] = 0
    assert init(tables)["data"]["outcomes"] == ["part"]


ROWS = np.arange(600)


@pytest.mark.parametrize(
    ("day", "values", "outcomes"),
    [
        (ROWS % 7, 1 * (ROWS % 10 == 0), ["x"]),
        (ROWS // 10, (ROWS % 10 == 0) * (1 + ROWS % 3), ["x"]),
        (ROWS // 10, np.maximum(0, ROWS % 300 - 180), None),  # Snow, in a later summer.
    ],
)
def test_a_mostly_zero_outcome_is_told_from_what_has_quiet_periods(day, values, outcomes):
    tables = split(pd.DataFrame({"day": day, "x": values, "y": ROWS}), ROWS >= 400)
    tables["test.csv"]["x"] = 0
    assert init(tables)["data"].get("outcomes") == outcomes


def test_under_pinball_the_models_aim_at_its_quantile():
    x, noise = np.random.default_rng(0).normal(size=(2, 900))
    table, is_test = pd.DataFrame({"x": x, "y": x + noise}), np.arange(900) >= 600
    values = init(split(table, is_test), "--metric", "{use: pinball, quantile: 0.9}")
    said = run(values | {"cv": {"use": "kfold", "folds": 3}}, "data").submission["y"].to_numpy()
    assert np.mean(table.y[is_test] < said) == pytest.approx(0.9, abs=0.06)


def test_a_time_that_reaches_zero_in_the_test_rows_is_no_outcome():
    weeks = np.minimum(np.arange(150) // 5 - 20, 0)
    values = init(split(pd.DataFrame({"x": X, "week": weeks, "y": X + weeks}), LAST))
    assert (values["cv"].get("time"), values["data"].get("outcomes")) == ("week", None)


def test_a_sample_without_ids_does_not_make_the_id_a_feature():
    tables = competition()
    assert init(tables | {"sample.csv": tables["sample.csv"][["y"]]})["id"] == "id"


def test_an_unpacked_file_goes_before_its_archive():
    tables = competition()
    assert init(tables | {"train.csv.zip": tables["train.csv"]})["data"]["train"] == "train.csv"
    Path("data/train.csv").unlink()
    assert init({}, "--force")["data"]["train"] == "train.csv.zip"


def test_a_training_file_that_is_passed_over_is_named(tmp_path):
    tables = competition()
    save(tmp_path, tables | dict.fromkeys(["train_v2.csv", "train.csv.zip"], tables["train.csv"]))
    assert "Took train.csv, and not train_v2.csv. --train" in cli("init", ".").err
    assert "Took" not in cli("init", ".", "--train", "train.csv").err
