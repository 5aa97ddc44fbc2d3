"""One fitted meta-learner, or one model fitted as such."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.model import Booster, FitContext, Model
from foldstack.api.stack import MetaLearner, StackContext
from foldstack.errors import blame
from foldstack.fitting.candidates import best_count
from foldstack.fitting.trained import Lesson, Trained, checked, stops_early
from foldstack.recipe.schema import Combiner
from foldstack.scoring.problem import Problem
from foldstack.scoring.scale import Scale
from foldstack.tables.frames import table_of, take

STOPPING_PARTS = 5


@dataclass(frozen=True)
class Batch:
    """Some rows as the level below predicts them."""

    predictions: Mapping[str, Array]
    features: pd.DataFrame | None = None
    """Given only if a learner asks for passthrough."""

    def take(self, rows: Array) -> Self:
        features = None if self.features is None else take(self.features, rows)
        return type(self)({name: own[rows] for name, own in self.predictions.items()}, features)


@dataclass(frozen=True)
class Combination:
    learner: MetaLearner | Model
    passthrough: bool
    names: tuple[str, ...]
    scale: Scale
    of_probabilities: bool
    state: Any

    @classmethod
    def fit(cls, combiner: Combiner, batch: Batch, among: Array, problem: Problem) -> Self:
        """`batch` has all training rows, and `among` says which to learn from."""
        batch, target = batch.take(among), problem.target.take(among)
        learner, names = combiner.learner, tuple(batch.predictions)
        scale, scaled = Scale.of(problem.metric), problem.metric.scale()
        predictions = _stacked(batch, names, scale)
        with blame(f'meta-learner "{learner.name}"'):
            if isinstance(learner, Model):
                rows = _as_table(predictions, batch.features if combiner.passthrough else None)
                lesson, context = (
                    Lesson(rows, scale.target(target)),
                    FitContext(target.task, seed=problem.seed),
                )
                counted = _counted(learner, context, lesson, problem.fold_of_row[among])
                state = Trained.learn(counted, Scale(), context, lesson, None)
            else:
                setting = StackContext(scaled[1] if scaled else problem.metric, names, problem.seed)
                state = learner.fit(predictions, scale.target(target), setting)
        return cls(learner, combiner.passthrough, names, scale, target.task != "regression", state)

    def predict(self, batch: Batch) -> Array:
        predictions = _stacked(batch, self.names, self.scale)
        with blame(f'meta-learner "{self.learner.name}"'):
            if isinstance(self.learner, Model):
                rows = _as_table(predictions, batch.features if self.passthrough else None)
                [blend] = self.state.predict(rows, [None])
            else:
                blend = self.learner.predict(self.state, predictions)
            _, height, outputs = predictions.shape
            return self.scale.inverse(checked(blend, height, outputs, self.of_probabilities))

    def weights(self) -> dict[str, float] | None:
        weights = None if isinstance(self.learner, Model) else self.learner.weights(self.state)
        return None if weights is None else dict(zip(self.names, map(float, weights), strict=True))


def _counted(model: Model, context: FitContext, lesson: Lesson, folds: Array) -> Model:
    """A booster that stops early gets the tree count that suits the last of these rows' folds."""
    if not stops_early(model) or len(folds) < STOPPING_PARTS:
        return model
    assert isinstance(model, Booster)
    if (is_watched := folds == folds.max()).all():
        is_watched = (
            np.random.default_rng(context.seed).permutation(len(folds)) % STOPPING_PARTS == 0
        )
    train, valid = (
        Lesson(take(lesson.rows, rows), lesson.target.take(rows))
        for rows in (np.flatnonzero(~is_watched), np.flatnonzero(is_watched))
    )
    curve = Trained.learn(model, Scale(), context, train, valid).curve
    assert curve is not None
    # So few rows may have allowed no split, which says nothing about all of them.
    return model.with_trees(best_count([curve], [1])) if np.ptp(curve) else model


def _stacked(batch: Batch, names: tuple[str, ...], scale: Scale) -> Array:
    return np.stack([scale.forward(batch.predictions[name]) for name in names])


def _as_table(predictions: Array, features: pd.DataFrame | None) -> pd.DataFrame:
    columns: dict[str, Any] = {
        f"model {model} output {output}": values
        for model, own in enumerate(predictions)
        for output, values in enumerate(own.T)
    }
    if features is not None:
        columns |= {f"feature {name}": column for name, column in features.items()}
    return table_of(columns, predictions.shape[1])
