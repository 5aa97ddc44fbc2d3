"""The promises of base models."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import permutations

import numpy as np

from foldstack.api.component import Array
from foldstack.api.model import Booster, FitContext, Model, TreeEnsemble
from foldstack.errors import InputError
from foldstack.fitting.trained import Lesson, Trained, stops_early
from foldstack.scoring.scale import Scale
from foldstack.testing.examples import SEED, Example
from foldstack.testing.promises import alike, check_fit_and_apply, promise, require

FEW_TREES, MORE_TREES = 2, 5
# A difference in correlation.
CLEARLY = 0.35


def check_model(model: Model, train: Example, test: Example) -> None:
    with promise("accepts its own params"):
        mistakes = [str(mistake) for mistake in model.check(_context(train))]
        require(not mistakes, " ".join(mistakes))
    fit = partial(_fit, model, valid=test)
    check_fit_and_apply(fit, _predict, train, test)
    trained = fit(train)
    predicted = _predict(trained, test)
    with promise("gives the classes in order"):
        _check_order(predicted, test.target.matrix)
    with promise("has an importance of 0 or more for each column of X, or None"):
        require(all(share >= 0 for share in trained.importance().values()))
    with promise("takes row weights, or raises InputError"), suppress(InputError):
        _predict(fit(train.weighted()), test)
    if train.target.task == "multiclass":
        with promise("copes with a fold that lacks a class"):
            _predict(fit(train.take(np.flatnonzero(train.target.values != 1))), test)
    if model.threaded:
        with promise("gives the same result on any number of threads"):
            require(alike(_predict(fit(train, threads=2), test), predicted))
    if isinstance(model, TreeEnsemble) and model.has_stages():
        with promise("has stages that equal smaller fits"):
            few, more = (_fit(model.with_trees(n), train, test) for n in (FEW_TREES, MORE_TREES))
            require(alike(_predict(more, test, FEW_TREES), _predict(few, test), 1e-5))
    if stops_early(model):
        with promise("learns nothing from the rows that it stops on"):
            misled = _fit(model, train, test.with_other_answers())
            require(alike(_predict(misled, test, 1), _predict(trained, test, 1)))
    if isinstance(model, Booster):
        with promise("starts from another model's predictions"):
            lesson = Lesson(train.rows, train.target, train.predictions[0])
            onward = Trained.learn(model.with_trees(1), Scale(), _context(train), lesson, None)
            onward.predict(test.rows, [None], test.predictions[0])


def _check_order(predicted: Array, truth: Array) -> None:
    """A model that has learned nothing passes, as no other order is clearly better."""
    predicted, truth = predicted - predicted.mean(axis=0), truth - truth.mean(axis=0)
    size = np.sqrt((predicted**2).sum() * (truth**2).sum())
    given, *others = (
        (predicted[:, own] * truth).sum() for own in permutations(range(truth.shape[1]))
    )
    require(given >= -CLEARLY * size, "Its predictions run against the target.")
    require(given >= max(others, default=given) - CLEARLY * size, "Another order fits far better.")


def _context(train: Example) -> FitContext:
    return FitContext(train.target.task, len(train.target.classes), SEED)


def _fit(model: Model, train: Example, valid: Example, threads: int = 1) -> Trained:
    context = replace(_context(train), threads=threads)
    watched = Lesson(valid.rows, valid.target) if stops_early(model) else None
    return Trained.learn(model, Scale(), context, Lesson(train.rows, train.target), watched)


def _predict(trained: Trained, example: Example, trees: int | None = None) -> Array:
    return trained.predict(example.rows, [trees])[0]
