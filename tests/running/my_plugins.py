"""An encoder, a model and a meta-learner, as a user would write them."""

import numpy as np

from foldstack.api import Encoder, MetaLearner, Model, hookimpl


class Length(Encoder):
    """The length of a text."""

    name = "length"

    def transform(self, state, rows):
        return {name: rows[name].astype(str).str.len() for name in self.columns}


class LeastSquares(Model):
    """A plain linear fit."""

    name = "least_squares"
    tasks = ("regression",)

    def fit(self, train, context):
        return np.linalg.lstsq(np.c_[train.X, np.ones(len(train.y))], train.y, rcond=None)[0]

    def predict(self, fitted, X):
        return X @ fitted[:-1] + fitted[-1]


class Highest(MetaLearner):
    """The highest of the predictions."""

    name = "highest"

    def fit(self, predictions, target, context):
        return None

    def predict(self, state, predictions):
        return predictions.max(axis=0)


@hookimpl
def foldstack_components():
    return [Length, LeastSquares, Highest]
