"""Small tables for the model tests."""

import numpy as np

from foldstack.api import ALL_TASKS, FitContext, Sample
from foldstack_plugins.models import (
    CatBoost,
    Estimator,
    GaussianProcess,
    LastValue,
    LightGBM,
    XGBoost,
    foldstack_components,
)

BOOSTERS = [LightGBM, XGBoost, CatBoost]
TESTED_APART = (Estimator, GaussianProcess, LastValue)
BUILT_IN = [model for model in foldstack_components() if model not in TESTED_APART]
MODELS_AND_TASKS = [(model, task) for model in BUILT_IN for task in model.tasks]
BOOSTERS_AND_TASKS = [(model, task) for model in BOOSTERS for task in ALL_TASKS]
LEVELS = 24
SEED = 7


def context(task, **changes):
    classes = {"regression": 0, "binary": 2, "multiclass": 3}[task]
    return FitContext(task, **{"classes": classes, "seed": SEED, **changes})


def sample(task, rows=240, seed=0):
    """The first column matters, and so does the parity of the last, which holds level codes."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4)).astype(np.float32)
    X[:, 3] = random.integers(LEVELS, size=rows)
    signal = 2 * X[:, 0] + X[:, 3] % 2 + random.normal(size=rows)
    edges = {"regression": None, "binary": [1.5], "multiclass": [-0.5, 1.5]}[task]
    return Sample(X, signal if edges is None else np.digitize(signal, edges))


def quick(model, **params):
    """The model, with few trees or epochs."""
    if model.name == "mlp":
        return model(params={"max_iter": 15, "hidden_layer_sizes": [8], **params})
    counted = "n_estimators" in model().known_params(context("binary"))
    return model(params={"n_estimators": 8, **params} if counted else params)


def fit_predict(model, train, fit_context, X=None):
    return model.predict(model.fit(train, fit_context), train.X if X is None else X)
