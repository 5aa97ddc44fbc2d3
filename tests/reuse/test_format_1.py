"""Every version must open the run in format_1/. If a test fails, mend the code, not the run."""

import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

from reuse.projects import results, succeed
from support import cli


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


def test_predict():
    then = json.loads(Path("run/kept_models/manifest.json").read_bytes())["versions"]
    del then["foldstack"]  # A later foldstack is no excuse.
    same_python = then.pop("Python") == "{}.{}".format(*sys.version_info)
    same_libraries = all(version(n.replace("sklearn", "scikit-learn")) == then[n] for n in then)
    answer = cli("predict", "run", "--test", "test.csv", "--out", "predicted.csv")
    if answer.status == 0 or (same_python and same_libraries):
        assert answer.status == 0, answer.err
        expected = pd.read_csv("run/submission.csv")
        pd.testing.assert_frame_equal(pd.read_csv("predicted.csv"), expected)
    else:
        assert "do not load under these library versions" in answer.err
