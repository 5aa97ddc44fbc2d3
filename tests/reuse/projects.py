"""A project in the current folder, run through the command line."""

import json
from pathlib import Path

from support import SMALL_BOOSTER, cli, competition, recipe, save

PLUGIN = """
import numpy as np

from foldstack.api import Model, Step, hookimpl

SHRINK = 0.9


class Shrunk(Model):
    name = "shrunk"

    def fit(self, train, context):
        return SHRINK * np.linalg.lstsq(train.X, train.y, rcond=1e-6)[0]

    def predict(self, fitted, X):
        return X @ fitted


class Squared(Step):
    name = "squared"

    def transform(self, state, rows):
        return {"a_squared": rows["a"] ** 2}


@hookimpl
def foldstack_components():
    return [Shrunk, Squared]
"""
TARGET_MEAN = {"use": "target_mean", "columns": ["city"]}


def searched(trials, **more):
    space = {"learning_rate": {"low": 0.01, "high": 0.5}}
    return {**SMALL_BOOSTER, "search": {"trials": trials, "space": space, **more}}


def start(task="regression", **changes):
    save(Path(), competition(task), recipe(task, **changes))


def succeed(*arguments):
    answer = cli(*arguments)
    assert answer.status == 0, answer.err
    return answer


def refusal(*arguments):
    answer = cli(*arguments)
    assert answer.status == 2, answer
    return answer.err


def results(out="out"):
    return json.loads(Path(out, "results.json").read_text(encoding="utf-8"))


def go(values=None, out="out", cache=".foldstack"):
    """Runs `values`, or else the recipe that is there. Returns how many fits were computed."""
    succeed("run", save(Path(), None, values), "--jobs", 1, "--out", out, "--cache", cache)
    return results(out)["fits"]["computed"]


def dry_run(values=None):
    lines = succeed("run", save(Path(), None, values), "--dry-run").out.splitlines()
    return dict(line.split(": ", 1) for line in lines)


def submission(out="out"):
    return Path(out, "submission.csv").read_bytes()


def predicted(out="out", test="test.csv", *more):
    succeed("predict", out, "--test", test, "--out", "predicted.csv", *more)
    return Path("predicted.csv").read_bytes()


def entries(root=".foldstack"):
    return sorted(Path(root).glob("entries/*/*.zip"))
