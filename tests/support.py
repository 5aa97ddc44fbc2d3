"""Small competitions, and ways to run foldstack on them."""

import contextlib
import io
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import foldstack
from foldstack.cli import main
from foldstack.recipe.source import to_yaml

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data")

METRICS = {"regression": "rmse", "binary": "auc", "multiclass": "log_loss"}
SMALL_BOOSTER = {"use": "lightgbm", "params": {"n_estimators": 10, "min_data_in_leaf": 5}}


def table(task="regression", rows=180, seed=0):
    """Columns id, a, b, city, day, user and y. The target depends on a, b and city."""
    random = np.random.default_rng(seed)
    a, b, city = random.normal(size=rows), random.normal(size=rows), random.integers(5, size=rows)
    signal = 2 * a - b + city + random.normal(0, 0.5, rows)
    labels = {"binary": ["no", "yes"], "multiclass": ["low", "mid", "top"]}.get(task)
    return pd.DataFrame(
        {
            "id": np.arange(rows) + 1000,
            "a": a.round(4),
            "b": b.round(4),
            "city": np.array(["Oslo", "Rome", "Lima", "Pune", "Köln"])[city],
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(200, size=rows), "D"),
            "user": random.integers(30, size=rows),
            "y": pd.qcut(signal, len(labels), labels).astype(str) if labels else signal.round(4),
        }
    )


def competition(task="regression", rows=180, seed=0):
    """The three files of a competition as DataFrames. A third of the rows are test rows."""
    whole = table(task, rows, seed)
    train, test = whole.iloc[: rows * 2 // 3], whole.iloc[rows * 2 // 3 :].reset_index(drop=True)
    outputs = ["low", "mid", "top"] if task == "multiclass" else ["y"]
    sample = test[["id"]].assign(**dict.fromkeys(outputs, 0))
    return {"train.csv": train, "test.csv": test.drop(columns="y"), "sample.csv": sample}


def recipe(task="regression", **changes):
    """A recipe for `competition`. A change to None removes the key."""
    values = {
        "task": task,
        "target": "y",
        "metric": METRICS[task],
        "id": "id",
        "data": {"train": "train.csv", "test": "test.csv"},
        "cv": {"use": "kfold", "folds": 3},
        "models": {"ridge": {"use": "ridge"}, "trees": SMALL_BOOSTER},
        "submission": {"sample": "sample.csv"},
    }
    return {key: value for key, value in (values | changes).items() if value is not None}


def save(folder, tables=None, values=None):
    """Writes the tables and the recipe, and returns the recipe's path."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in (tables or {}).items():
        frame.to_csv(folder / name, index=False)
    if values is not None:
        text = values if isinstance(values, str) else to_yaml(values)
        (folder / "recipe.yaml").write_text(text, encoding="utf-8")
    return folder / "recipe.yaml"


def run(values, data=None, **options):
    """Runs in this process. Every test starts in an empty folder, which holds store and runs."""
    return foldstack.run(values, data, **{"jobs": 1, "quiet": True, **options})


@dataclass
class Answer:
    status: int
    out: str
    err: str


def cli(*arguments):
    """The command line, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(each) for each in arguments])
    return Answer(status, out.getvalue(), err.getvalue())


def command(*arguments):
    return [sys.executable, "-m", "foldstack", *map(str, arguments)]


def heeding_ctrl_c():
    """For `preexec_fn`. A shell's background job would hand on that it ignores the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def fresh_cli(*arguments, **options):
    """The command line, in a process of its own."""
    done = subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=600, **options
    )
    return Answer(done.returncode, done.stdout, done.stderr)
