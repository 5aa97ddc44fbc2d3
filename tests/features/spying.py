"""A model that shows what a real run hands to models."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldstack.api import Model
from support import recipe, run

FITS = []


@dataclass
class Seen:
    train: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray | None
    predicted: list[pd.DataFrame] = field(default_factory=list)


class Spy(Model):
    """Predicts the mean."""

    name = "spy"

    def input_form(self):
        return "frame"

    def fit(self, train, context):
        FITS.append(Seen(train.X, train.y, train.weights))
        return len(FITS) - 1, context.task, np.mean(train.y)

    def predict(self, fitted, X):
        number, task, mean = fitted
        FITS[number].predicted.append(X)
        return np.full(len(X), mean) if task == "regression" else np.tile([0.5, 0.5], (len(X), 1))


def plain(task="regression", train="train.csv", data=None, **changes):
    """A recipe with neither test rows nor an id."""
    data = {"train": train, **(data or {})}
    return recipe(task, **{"id": None, "submission": None, "data": data, **changes})


def spied(values, data, **entry):
    """What each fit of the spy saw, and the run. `entry` holds the model's options."""
    FITS.clear()
    values = {**values, "models": {"spy": {"use": "spy", **entry}}, "meta": "mean"}
    finished = run(values, data, plugins=[Spy])
    return list(FITS), finished


def unseen(fit, key):
    """The validation and test rows that a fit predicted, by their unique `key`."""
    rows = pd.concat(fit.predicted).drop_duplicates(key)
    return rows[~rows[key].isin(fit.train[key])].set_index(key).sort_index()


def assert_same(ours, theirs):
    """Equal in the columns of `theirs`, whatever the types that hold the values."""
    for name, expected in theirs.items():
        if expected.dtype.kind in "biuf":
            np.testing.assert_allclose(
                ours[name].astype(float), expected, 1e-9, 1e-12, err_msg=name
            )
        else:
            texts = (each.astype(object).fillna("").tolist() for each in (ours[name], expected))
            assert next(texts) == next(texts), name
