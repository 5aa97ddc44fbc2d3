"""On a target that nothing can predict, selection must not lift the headline."""

import asyncio
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from foldstack.api import Target
from foldstack.registry import Registry
from foldstack.running.setup import default_meta
from foldstack.scoring.problem import Problem
from foldstack.stacking.combination import Batch
from foldstack.stacking.contenders import Contender
from foldstack.stacking.fitting import StackDesign, fit_stack
from foldstack.store.entries import Store
from foldstack_plugins.metrics import Auc
from support import recipe, run

SEEDS = range(20)


def on_noise(seed, **changes):
    random = np.random.default_rng(seed)
    train = pd.DataFrame(random.normal(size=(500, 3)), columns=["a", "b", "c"])
    for levels in (10, 50, 200):
        train[f"of_{levels}"] = [f"level {n}" for n in random.integers(levels, size=500)]
    train["y"] = random.integers(2, size=500)
    values = recipe("binary", id=None, cv=None, submission=None, data={"train": "t.csv"})
    values |= {"seed": seed, "keep_models": False}
    values |= {"features": [{"use": "target_mean", "columns": "text"}]}
    return run(values | changes, {"t.csv": train})


def test_thirty_trials_on_noise_score_as_chance():
    model = {"use": "decision_tree", "search": {"trials": 30}}
    runs = [on_noise(seed, models={"m": model}) for seed in SEEDS]
    assert 0.47 < np.mean([done.score for done in runs]) < 0.52
    assert np.mean([done.trials("m")["score"].max() for done in runs]) > 0.53


def test_hill_climbing_over_a_hundred_models_of_noise_scores_as_chance():
    scores, fitted = [], []
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        y, columns = random.integers(2, size=500), random.random((100, 500, 1))
        splits = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y))
        target, rows = Target(y.astype(float), "binary", ("0", "1")), np.arange(500)
        problem = Problem(
            "y", target, Auc(), [], seed, rows, None, rows, rows[:0], None, splits, None
        )
        base = {f"m{n}": Contender.alone(column, splits) for n, column in enumerate(columns)}
        design = StackDesign([], default_meta(Registry()), True, [])
        stacking = asyncio.run(fit_stack(design, base, None, problem, Store(Path("store"))))
        scores.append(roc_auc_score(y, stacking.out_of_fold.final))
        in_sample = stacking.stack.predict(Batch(dict(zip(base, columns, strict=True))))
        fitted.append(roc_auc_score(y, in_sample.final))
    assert 0.47 < np.mean(scores) < 0.52
    assert np.mean(fitted) > 0.55


WIDE = {"use": "logistic", "passthrough": True}


@pytest.mark.parametrize(
    "above", [{"meta": WIDE}, {"layers": [{"only": "mean"}], "meta": WIDE}], ids=["two", "three"]
)
def test_passthrough_cannot_work_the_answers_out_of_the_other_folds(above):
    models = {"m": "logistic"}
    runs = [on_noise(seed, features=[], models=models, **above) for seed in range(4)]
    assert 0.45 < np.mean([done.score for done in runs]) < 0.55


def test_a_linear_stack_cannot_work_out_the_mean_of_an_unseen_group():
    random = np.random.default_rng(0)
    user = np.arange(300) % 10
    y = random.normal(size=10)[user] + random.normal(size=300)
    tables = {"t.csv": pd.DataFrame({"a": random.normal(size=300), "user": user, "y": y})}
    values = recipe(metric="r2", id=None, submission=None, data={"train": "t.csv"})
    values["cv"] = {"use": "group_kfold", "group": "user", "folds": "all"}
    values["features"] = [{"use": "drop", "columns": ["user"]}]
    values["models"] = {"m": {"use": "ridge", "params": {"alpha": 1e4}}}
    assert run(values | {"meta": "nnls"}, tables).results["fits"]["computed"] == 10
    assert run(values | {"meta": "linear"}, tables).score < 0.05
