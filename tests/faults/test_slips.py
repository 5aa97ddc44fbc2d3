"""Slips that would give a flattering score, a late error or a lost file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldstack
from support import cli, competition, recipe, run, save

IN_TIME = {"use": "time_series", "time": "day", "folds": 3}
FILES = {"train": "train.csv", "test": "test.csv"}


def test_a_column_that_is_blank_in_every_test_row_is_no_feature():
    tables = competition()
    train = tables["train.csv"]
    sparse = np.where(np.arange(len(train)) < 3, 1, np.nan)
    tables["train.csv"] = train.assign(after=train["y"] + train["b"], sparse=sparse)
    tables["test.csv"] = tables["test.csv"].assign(after=np.nan, sparse=np.nan)
    results = run(recipe(), tables).results
    assert "Left out, being only in the training rows: after." in results["notes"]
    assert "after" not in results["models"]["ridge"]["importance"]


def test_rows_that_stand_in_two_training_files_are_counted():
    tables = competition()
    tables["more.csv"] = tables["train.csv"][:50]
    notes = foldstack.check(recipe(data=FILES | {"train": ["train.csv", "more.csv"]}), tables)
    assert any("50 training rows also stand in an earlier" in note for note in notes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"id": "Y"}, "The target cannot be the id"),
        ({"data": FILES | {"train": ["train.csv", "train.csv"]}}, "the same table"),
        ({"data": FILES | {"fit_where": "y == 'no'"}}, "one value of the target"),
        (
            {"cv": IN_TIME, "data": FILES | {"derive": {"w": "day > '2020-05-01'"}, "weight": "w"}},
            "learns from have weight 0",
        ),
        ({"models": {"m": {"use": "ridge", "search": {"trials": 2, "keep": 3}}}}, "only 2 trials"),
    ],
)
def test_a_slip_is_refused_before_training(changes, message):
    with pytest.raises(foldstack.InputError, match=message):
        foldstack.check(recipe("binary", **changes), competition("binary"))


def test_exported_time_folds_do_not_pass_for_time_folds(tmp_path):
    run(save(tmp_path, competition(), recipe(cv=IN_TIME)), out="ours")
    assert "forward in time" in cli("export", "ours", "--out", "sent").err
    run(recipe(cv={"use": "given", "file": "sent/folds.csv"}), tmp_path, out="theirs")
    answer = cli("blend", "ours", "theirs")
    assert (answer.status, "forward in time" in answer.err) == (2, True)
    assert json.loads(cli("compare", "ours", "theirs", "--json").out)["difference"] is None


def test_a_blend_with_no_period_left_to_score_is_refused():
    run(recipe(cv=IN_TIME, postprocess=["clip"]), competition(), out="a")
    answer = cli("blend", "a", "a:stack")
    assert (answer.status, "no rows to score" in answer.err) == (2, True)


def test_a_blend_keeps_models_that_differ_only_on_test_rows():
    twins = [
        run(recipe(models={"m": {"use": "knn", "refit": r}}), competition()) for r in (False, True)
    ]
    mean = (twins[0].submission["y"] + twins[1].submission["y"]) / 2
    pd.testing.assert_series_equal(foldstack.blend(twins, "mean").submission["y"], mean)


def test_a_flipped_bit_in_a_run_folder_is_noticed():
    done = run(recipe(), competition(), out="a")
    path = Path("a/test_predictions.parquet")
    raw = bytearray(path.read_bytes())
    raw[raw.index(done.test["ridge"][:3].to_numpy().tobytes())] ^= 1
    path.write_bytes(raw)
    answer = cli("blend", "a")
    assert (answer.status, "damaged" in answer.err) == (2, True)


def test_predict_replaces_none_of_the_data(tmp_path):
    run(save(tmp_path, competition(), recipe()), out="a")
    before = Path("train.csv").read_bytes()
    assert cli("predict", "a", "--test", "test.csv", "--out", "train.csv").status == 2
    assert Path("train.csv").read_bytes() == before
