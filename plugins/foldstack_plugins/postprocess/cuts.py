"""From scores to labels."""

import numpy as np
from pydantic import Field

from foldstack.api import Array, InputError, PostProcessor, StackContext, Target
from foldstack_plugins.metrics.labels import Qwk
from foldstack_plugins.postprocess.cut_search import CutSearch

MAX_LABELS = 100


class Threshold(PostProcessor):
    """Says 1 where the positive class's probability is above a threshold, and 0 elsewhere."""

    name = "threshold"
    tasks = ("binary",)
    decides = True

    value: float | None = Field(
        None, ge=0, le=1, description="The threshold; by default it is fitted to the metric."
    )

    def fit(self, predicted: Array, target: Target, context: StackContext) -> float:
        if self.value is not None:
            return self.value
        answers = np.array([[0.0], [1.0]])
        search = CutSearch.over(predicted[:, 0], target.codes, answers, target, context.metric)
        return float(search.refine(np.array([0.5]))[0])

    def apply(self, state: float, predicted: Array) -> Array:
        return (np.asarray(predicted, dtype=float) > state).astype(float)


class CutPoints(PostProcessor):
    """Gives ordered labels by cutting the prediction at points fitted to the metric.

    For regression the labels are the target's own values. For many classes, the expected position
    among the classes is cut, in sorted order or in that of `qwk`.
    """

    name = "cut_points"
    tasks = ("regression", "multiclass")
    decides = True

    def check(self, target: Target) -> None:
        if (labels := len(np.unique(target.values))) > MAX_LABELS:
            raise InputError(
                f"cut_points is for a target of at most {MAX_LABELS} ordered values, and this one "
                f"has {labels:,}. Remove it, or use clip."
            )

    def fit(self, predicted: Array, target: Target, context: StackContext) -> tuple[Array, Array]:
        if target.task == "multiclass":
            metric = context.metric
            places = metric.places(target) if isinstance(metric, Qwk) else np.arange(target.outputs)
            answers, codes = np.eye(target.outputs)[:, places], places[target.codes]
        else:
            values = np.union1d(np.array(target.classes, dtype=float), target.values)
            answers, codes = values[:, None], np.searchsorted(values, target.values)
        levels = _position(answers, answers)
        search = CutSearch.over(
            _position(predicted, answers), codes, answers, target, context.metric
        )
        together = search.stretch((levels[:-1] + levels[1:]) / 2)
        apart = search.refine(search.refine(together))
        # Cuts that move apart fit more chance, so they get their way only for a clear gain.
        return search.choose(np.linspace(together, apart, 11), together), answers

    def apply(self, state: tuple[Array, Array], predicted: Array) -> Array:
        cuts, answers = state
        return np.asarray(answers[np.searchsorted(cuts, _position(predicted, answers))])


def _position(predicted: Array, answers: Array) -> Array:
    """The predicted value, or the expected position among the ordered answers."""
    if predicted.shape[1] == 1:
        return predicted[:, 0].astype(float)
    return np.asarray((predicted * answers.argmax(axis=0)).sum(axis=1))
