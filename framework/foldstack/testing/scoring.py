"""The promises of metrics and target transforms."""

import math
from dataclasses import replace

import numpy as np

from foldstack.api.metric import Metric, TargetTransform
from foldstack.store.pickling import copied
from foldstack.testing.examples import SEED, Example
from foldstack.testing.promises import alike, lent, promise, require


def check_metric(metric: Metric, train: Example, test: Example) -> None:
    train = train if metric.submits == "numbers" else train.with_labels()
    target, predicted = train.target, train.predictions[0]

    def score(example: Example) -> float:
        return float(metric.score(example.target, example.predictions[0]))

    with promise("gives a finite number"), lent(train) as given:
        metric.check(given.target)
        require(math.isfinite(expected := score(given)))
    with promise("is deterministic, and pickles"):
        require(copied(metric).score(target, predicted) == expected)
    shuffled = np.random.default_rng(SEED).permutation(len(train))
    with promise("does not depend on the order of the rows"):
        require(math.isclose(score(train.take(shuffled)), expected))
    with promise("prefers perfect predictions to shuffled ones"):
        better = metric.loss(target, target.matrix) < metric.loss(target, predicted[shuffled])
        require(better, "Is `greater_is_better` right?")
    with promise("counts a row of weight 2 as two rows"), lent(train.weighted()) as weighted:
        counts = np.asarray(weighted.target.weights, dtype=int)
        repeated = train.take(np.repeat(np.arange(len(train)), counts))
        require(math.isclose(score(weighted), score(repeated)), "Use `target.weights`.")
    with promise("gives a number or NaN for rows of one class"), np.errstate(all="ignore"):
        score(train.take(np.flatnonzero(target.values == target.values[0])))
    if metric.squared_error:
        with promise("depends only on squared errors, as `squared_error` says"):
            _check_squared_error(metric, train)
    if target.task == "regression" and (scale := metric.scale()):
        with promise("equals the metric that `scale` gives, on that scale"):
            transform, there = scale
            moved = replace(target, values=transform.forward(target.values))
            require(math.isclose(there.score(moved, transform.forward(predicted)), expected))


def _check_squared_error(metric: Metric, example: Example) -> None:
    target = example.target
    errors = example.predictions[:2] - target.matrix
    sizes = np.sqrt((errors**2).sum(axis=(1, 2), keepdims=True))
    one, other = (metric.score(target, target.matrix + e) for e in errors * sizes.min() / sizes)
    require(math.isclose(one, other))


def check_transform(transform: TargetTransform, train: Example, test: Example) -> None:
    with np.errstate(all="ignore"):
        is_for_shares = np.isnan(transform.forward(np.array([0.5, 2.0]))).tolist() == [False, True]
    if is_for_shares:
        shares = train.target.values / (1 + train.target.values.max())
        train = replace(train, target=replace(train.target, values=shares))
    values = np.unique(train.target.values)
    with promise("is finite and increasing on positive targets"), lent(train) as given:
        transform.inverse(transform.forward(given.target.values))
        forward = transform.forward(values.copy())
        require(np.isfinite(forward).all() and (np.diff(forward) > 0).all())
    with promise("is undone by `inverse`, also for a column and after pickling"):
        restored = copied(transform)
        require(alike(restored.inverse(forward[:, None]), values, 1e-9))
    with promise("treats each row by itself"):
        require(alike(transform.forward(values[:1].copy()), forward[:1], 1e-9))
    with promise("takes back any value that `inverse` gives"), np.errstate(all="ignore"):
        require(np.isfinite(transform.forward(transform.inverse(np.linspace(-20, 20, 41)))).all())
