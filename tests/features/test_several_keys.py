"""Samples whose rows are named by more than one column."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldstack
from foldstack.api import InputError
from starting.first import init
from support import cli, recipe, run, save

ROWS = pd.DataFrame(
    {"shop": np.tile(["007", "08", "9"], 50), "week": np.arange(150) // 3, "x": np.arange(150) % 7}
)
TEST = ROWS[120:]
SHUFFLED = TEST.sample(frac=1, random_state=0)
TABLES = {
    "train.csv": ROWS[:120].assign(y=2.0 * ROWS.x),
    "test.csv": TEST,
    "sample.csv": SHUFFLED[["shop", "week"]].assign(y=0),
}
RECIPE = recipe(id=None, models={"line": {"use": "ridge", "params": {"alpha": 1e-9}}})


def assert_is_for(rows, submission):
    assert list(submission) == ["shop", "week", "y"]
    keys = ["shop", "week"]
    assert submission[keys].to_numpy().tolist() == rows[keys].astype(str).to_numpy().tolist()
    np.testing.assert_allclose(submission["y"], 2 * rows.x, atol=1e-3)


def test_a_run_a_blend_and_new_rows_all_carry_every_key():
    done = run(RECIPE, TABLES)
    assert_is_for(SHUFFLED, done.submission)
    assert_is_for(SHUFFLED, foldstack.blend([done.folder], out="blended").submission)
    assert_is_for(ROWS[:9], done.predict(ROWS[:9]))


def test_every_key_is_a_feature_unless_it_is_named_as_the_id():
    assert "shop" in run(RECIPE, TABLES).results["models"]["line"]["importance"]
    done = run(RECIPE | {"id": "shop"}, TABLES)
    assert list(done.predict(ROWS[:9].drop(columns="shop"))) == ["y"]


def test_test_predictions_are_imported_by_their_keys():
    done = run(RECIPE, TABLES, out="out")
    theirs = TEST[["shop", "week"]].assign(line=2.0 * TEST.x)
    save(Path(), {"oof.csv": done.oof.drop(columns="stack"), "theirs.csv": theirs})
    answer = cli(
        "import", "--like", "out", "--oof", "oof.csv", "--test", "theirs.csv", "--out", "in"
    )
    assert answer.status == 0, answer.err
    assert_is_for(SHUFFLED, foldstack.Run("in").submission)


def test_init_takes_no_key_for_a_class():
    values = init(TABLES)
    assert (values["task"], values["target"], values["cv"]["time"]) == ("regression", "y", "week")
    run(values | {"models": RECIPE["models"]}, "data", out="out")
    assert_is_for(
        SHUFFLED, pd.read_csv(Path("out/submission.csv"), dtype={"shop": str, "week": str})
    )


def test_a_pair_of_keys_that_the_test_rows_lack_is_named():
    sample = TABLES["sample.csv"].query("week != 40")
    with pytest.raises(InputError, match=r'"007 \| 40", are not in sample.csv'):
        run(RECIPE, TABLES | {"sample.csv": sample})


def test_a_second_target_is_no_key(tmp_path):
    test = TEST.assign(z=0, y=0)
    tables = {"train.csv": ROWS[:120].assign(z=ROWS.x**2, y=ROWS.x), "test.csv": test}
    save(tmp_path, tables | {"sample.csv": test[["shop", "z", "y"]]})
    assert "predicts one target" in cli("init", ".").err
