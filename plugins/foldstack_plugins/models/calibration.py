"""Probabilities from a classifier that gives only scores or labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldstack.api import Array, Sample

FOLDS = 3


@dataclass(frozen=True)
class Calibrated:
    """A classifier, and a logistic regression on the scores that it gives to unseen rows.

    scikit-learn's CalibratedClassifierCV refuses a class with fewer rows than folds.
    """

    classifier: Any
    link: Any

    @classmethod
    def learn(
        cls, fit: Callable[[Sample], Any], train: Sample, weights: Array | None, seed: int
    ) -> Self:
        """`weights` include any class weights, which the link would otherwise undo."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        classifier = fit(train)
        folds = _folds(train.y, seed)
        order, scores = [], []
        for fold in np.unique(folds):
            held = folds == fold
            scorer = classifier if fold < 0 else fit(_take(train, ~held))
            order.append(np.flatnonzero(held))
            scores.append(_scores(scorer, train.X[held]))
        rows = np.concatenate(order)
        weights = None if weights is None else weights[rows] / weights.mean()
        link = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        link.fit(np.vstack(scores), train.y[rows], logisticregression__sample_weight=weights)
        return cls(classifier, link)

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(self.link.predict_proba(_scores(self.classifier, X)))


def _folds(y: Array, seed: int) -> Array:
    """Stratified folds. The only row of a class gets -1: no fit can do without it."""
    shuffled = np.random.default_rng(seed).permutation(len(y))
    folds = np.empty(len(y), dtype=np.intp)
    folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % FOLDS
    return np.where(np.bincount(y)[y] > 1, folds, -1)


def _take(rows: Sample, mask: Array) -> Sample:
    return Sample(rows.X[mask], rows.y[mask], None if rows.weights is None else rows.weights[mask])


def _scores(classifier: Any, X: Any) -> Array:
    if hasattr(classifier, "decision_function"):
        return np.asarray(classifier.decision_function(X), dtype=float).reshape(len(X), -1)
    return np.asarray(classifier.predict(X)[:, None] == classifier.classes_, dtype=float)
