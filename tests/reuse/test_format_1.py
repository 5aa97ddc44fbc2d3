"""Every version must open the run in format_1/. If a test fails, mend the code, not the run."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from reuse.projects import results, succeed


@pytest.fixture(autouse=True)
def _stored(_in_an_empty_folder):
    shutil.copytree(Path(__file__).with_name("format_1"), Path.cwd(), dirs_exist_ok=True)


def as_json(*arguments):
    return json.loads(succeed(*arguments, "--cache", "store", "--json").out)


def test_runs_and_compare():
    first, second = as_json("runs")
    assert (first["run"], first["score"]) == (results("run")["run"], results("run")["score"])
    assert Path(first["folder"]).samefile("run")
    found = as_json("compare", "run", second["run"])
    assert {"key": "models.knn.use", "first": None, "second": "knn"} in found["changes"]
    assert found["difference"] == pytest.approx(second["score"] - first["score"])


def test_blend():
    runs = [run["run"] for run in as_json("runs")]
    assert list(as_json("blend", *runs)["models"]) == ["ridge", "trees", "forest", "knn"]
    as_json("blend", "run", "--meta", "mean", "--postprocess", "[]", "--out", "mean")
    stored = pd.read_parquet("run/test_predictions.parquet")
    expected = stored[["ridge", "trees", "forest"]].mean(axis=1)
    assert list(pd.read_csv("mean/submission.csv")["y"]) == pytest.approx(list(expected))


def test_export():
    succeed("export", results("run")["run"], "--cache", "store", "--out", "sent")
    columns = ["row", "fold", "ridge", "trees"]
    sent, stored = pd.read_csv("sent/oof.csv"), pd.read_parquet("run/oof.parquet")
    pd.testing.assert_frame_equal(sent[columns], stored[columns], check_dtype=False)


@pytest.mark.parametrize("stored", ["format_1", "format_1_trees"])
def test_predict(stored):
    """Both are from Python 3.11 and scikit-learn 1.9. The second holds only what this reads."""
    shutil.copytree(Path(__file__).with_name(stored), "own")
    before = {path: path.read_bytes() for path in Path("own/run").rglob("*.zip")}
    succeed("predict", "own/run", "--test", "own/test.csv", "--out", "predicted.csv")
    expected = pd.read_csv("own/run/submission.csv")
    pd.testing.assert_frame_equal(pd.read_csv("predicted.csv"), expected)
    assert all(path.read_bytes() == content for path, content in before.items())
