"""A model and a meta-learner that note which rows they learn from and predict."""

import numpy as np

from foldstack.api import MetaLearner, Model

SEEN = []


class Spy(Model):
    """Predicts half of column `tag` over a million, so that the next level can tell the rows."""

    name = "spy"

    def input_form(self):
        return "frame"

    def fit(self, train, context):
        return train.X["tag"].to_numpy()

    def predict(self, fitted, X):
        SEEN.append(("base", fitted, X["tag"].to_numpy()))
        return X["tag"].to_numpy() / 2e6


class MetaSpy(MetaLearner):
    name = "meta_spy"

    def fit(self, predictions, target, context):
        return _tags(predictions)

    def predict(self, state, predictions):
        SEEN.append(("meta", state, _tags(predictions)))
        return predictions[0]


def _tags(predictions):
    return np.rint(predictions[0, :, 0] * 2e6).astype(int)


def spied(run, values, train):
    """For each level, the (learned from, predicted) rows of `train` under this recipe's folds."""
    SEEN.clear()
    values = values | {"models": {"spy": "spy"}, "meta": "meta_spy", "data": {"train": "t.csv"}}
    values.pop("submission", None)
    run(values, {"t.csv": train.assign(tag=np.arange(len(train)))}, plugins=[Spy, MetaSpy])
    seen = {"base": [], "meta": []}
    for level, fit, predicted in SEEN:
        # A base model also predicts its own rows, for the training score.
        if level == "meta" or not np.isin(predicted, fit).all():
            seen[level].append((train.iloc[fit], train.iloc[predicted]))
    return seen
