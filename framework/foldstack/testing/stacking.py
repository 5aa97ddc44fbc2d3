"""The promises of meta-learners and post-processors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.api.stack import MetaLearner, PostProcessor, StackContext
from foldstack.api.target import Target
from foldstack.fitting.trained import checked
from foldstack.testing.examples import MODELS, SEED, Example
from foldstack.testing.promises import check_fit_and_apply, promise, require


class SquaredError(Metric):
    """Stands in for the recipe's metric."""

    name = "squared_error"

    def score(self, target: Target, predicted: Array) -> float:
        errors = ((target.matrix - predicted) ** 2).sum(axis=1)
        return float(np.average(errors, weights=target.weights))


def check_meta_learner(learner: MetaLearner, train: Example, test: Example) -> None:
    context = StackContext(SquaredError(), MODELS, SEED)
    learner.check(context)

    def fit(example: Example) -> Any:
        return learner.fit(example.predictions, example.target, context)

    def predict(state: Any, example: Example) -> Array:
        return _usable(learner.predict(state, example.predictions), example)

    _check_stage(fit, predict, train, test)
    with promise("shows one finite weight per model, or None"):
        if (weights := learner.weights(fit(train))) is not None:
            require(np.shape(weights) == (len(MODELS),) and np.isfinite(weights).all())
    if learner.rises_with_inputs and train.target.outputs == 1:
        with promise("never falls when a model's prediction rises, as `rises_with_inputs` says"):
            before = predict(state := fit(train), test)
            for raised in np.eye(len(MODELS))[:, :, None, None]:
                step = raised * (test.predictions.max() - test.predictions) / 2
                after = predict(state, replace(test, predictions=test.predictions + step))
                require((after >= before - 1e-6).all())
    with promise("copes with models that predict alike"):
        predict(fit(replace(train, predictions=train.predictions[[0] * len(MODELS)])), test)


def check_postprocessor(step: PostProcessor, train: Example, test: Example) -> None:
    context = StackContext(SquaredError(), MODELS, SEED)
    train = train.with_labels() if step.decides else train
    step.check(train.target)

    def fit(example: Example) -> Any:
        return step.fit(example.predictions[0], example.target, context)

    def apply(state: Any, example: Example) -> Array:
        return _usable(step.apply(state, example.predictions[0]), example)

    _check_stage(fit, apply, train, test)
    if step.decides:
        with promise("gives labels, as `decides` says"):
            require(np.isin(apply(fit(train), test), train.target.matrix).all())


def _check_stage(
    fit: Callable[[Example], Any],
    apply: Callable[[Any, Example], Array],
    train: Example,
    test: Example,
) -> None:
    check_fit_and_apply(fit, apply, train, test)
    with promise("takes row weights and float32"):
        narrow, new = (replace(e, predictions=e.predictions.astype("f4")) for e in (train, test))
        apply(fit(narrow.weighted()), new)


def _usable(predicted: Array, example: Example) -> Array:
    shape = (len(example), example.target.outputs)
    require(np.shape(predicted) == shape, f"It gave the shape {np.shape(predicted)}, not {shape}.")
    return checked(predicted, *shape, example.target.task != "regression")
