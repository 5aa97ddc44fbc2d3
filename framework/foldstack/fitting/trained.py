"""Trains one model on one table, taking care of all that a model plugin need not know about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.inputs import Inputs
from foldstack.api.model import Booster, FitContext, Model, Sample, TreeEnsemble
from foldstack.api.target import Probabilities, Target
from foldstack.errors import InputError, PluginError
from foldstack.scoring.scale import Scale
from foldstack.tables.binding import Offer, bind, named_columns

PREDICTED_CELLS = 20_000_000


@dataclass(frozen=True)
class Lesson:
    rows: pd.DataFrame
    target: Target
    start: Array | None = None
    """Another model's predictions, to be improved on."""


def stops_early(model: Model) -> bool:
    return isinstance(model, Booster) and model.stops_early()


@dataclass(frozen=True)
class Trained:
    model: Model
    inputs: Inputs
    scale: Scale
    present: Array | None
    """The classes that occurred, which the model knows as 0, 1, ... None for regression."""
    outputs: int
    fitted: Any = None
    curve: Array | None = None

    @classmethod
    def learn(
        cls, model: Model, scale: Scale, context: FitContext, train: Lesson, valid: Lesson | None
    ) -> Self:
        """`valid` is given only to a model that stops early, and only draws its curve."""
        if not len(train.rows.columns):
            raise InputError("No feature is left for this model to learn from.")
        if named_columns(model):
            model = bind(model, Offer.of(train.rows))
        inputs, X = Inputs.learn(model.input_form(), train.rows)
        present = None if context.task == "regression" else np.unique(train.target.codes)
        blank = cls(model, inputs, scale, present, train.target.outputs)
        if present is not None and len(present) == 1:
            return replace(blank, curve=np.zeros(1))
        codes = () if present is None else tuple(present.tolist())
        weighted = train.target.weights is not None
        context = replace(
            context,
            classes=len(codes),
            present=codes,
            categorical=inputs.categorical,
            weighted=weighted,
        )
        sample = blank._sample(X, train)
        if valid is None:
            return replace(blank, fitted=model.fit(sample, context))
        assert isinstance(model, Booster)
        watched = blank._sample(inputs.apply(valid.rows), valid)
        fitted, curve = model.fit_until_stopped(
            sample, watched if len(watched.y) else sample, context
        )
        return replace(blank, fitted=fitted, curve=np.asarray(curve, dtype=float))

    def predict(
        self, rows: pd.DataFrame, counts: Sequence[int | None], start: Array | None = None
    ) -> list[Array]:
        """`(rows, outputs)` on the target's own scale, for each ascending count or for [None]."""
        height = max(1, PREDICTED_CELLS // len(self.inputs.sources))
        blocks = [slice(top, top + height) for top in range(0, len(rows), height)]
        parts = [
            self._predict(rows.iloc[block], counts, None if start is None else start[block])
            for block in blocks
        ]
        return [np.concatenate(stage) for stage in zip(*parts, strict=True)]

    def importance(self) -> dict[str, float]:
        figures = None if self.fitted is None else self.model.importance(self.fitted)
        if figures is None or not np.sum(figures) > 0:
            return {}
        shares = pd.Series(figures / np.sum(figures)).groupby(self.inputs.sources).sum()
        return {str(name): float(share) for name, share in shares.items()}

    def _sample(self, X: Any, lesson: Lesson) -> Sample:
        target, offset = lesson.target, self._offset(lesson.start)
        if self.present is None:
            values = self.scale.target(target).values
            return Sample(X, values if offset is None else values - offset[:, 0], target.weights)
        y = np.searchsorted(self.present, target.codes)
        if (known := np.isin(target.codes, self.present)).all():
            return Sample(X, y, target.weights, offset)
        weights, offset = (
            None if each is None else each[known] for each in (target.weights, offset)
        )
        return Sample(X[known], y[known], weights, offset)

    def _offset(self, start: Array | None) -> Array | None:
        if start is None or self.present is None:
            return None if start is None else self.scale.forward(start)
        return Probabilities.to_logits(start if self.outputs == 1 else start[:, self.present])

    def _predict(
        self, rows: pd.DataFrame, counts: Sequence[int | None], start: Array | None
    ) -> list[Array]:
        model, offset = self.model, self._offset(start)
        if self.present is not None and len(self.present) == 1:
            return [self._by_class(np.ones((len(rows), 1)))] * len(counts)
        X = self.inputs.apply(rows)
        if offset is not None and self.present is not None:
            assert isinstance(model, Booster)
            logits = (offset + model.logits(self.fitted, X, count) for count in counts)
            stages = [Probabilities.per_class(Probabilities.from_logits(each)) for each in logits]
        elif counts[0] is None:
            stages = [model.predict(self.fitted, X)]
        else:
            assert isinstance(model, TreeEnsemble)
            stages = model.predict_stages(self.fitted, X, [count or 0 for count in counts])
        if self.present is not None:
            return [self._by_class(checked(s, len(rows), len(self.present), True)) for s in stages]
        base = 0 if offset is None else offset
        values = (self.scale.inverse(checked(s, len(rows), 1, False) + base) for s in stages)
        return [checked(each, len(rows), 1, False) for each in values]

    def _by_class(self, shares: Array) -> Array:
        placed = np.zeros((len(shares), max(2, self.outputs)))
        placed[:, self.present] = shares
        return placed[:, -self.outputs :]


def checked(given: Any, rows: int, width: int, probabilities: bool) -> Array:
    """A plugin's predictions as `(rows, width)` floats, or the reason why they cannot be used."""
    values = np.asarray(given, dtype=np.float64)
    values = values[:, None] if values.ndim == 1 else values
    if probabilities and width == 2 and values.shape == (rows, 1):
        values = Probabilities.per_class(values)
    if values.shape != (rows, width):
        raise PluginError(f"predicted the shape {np.shape(given)} instead of {(rows, width)}")
    if not np.isfinite(values).all():
        raise PluginError("predicted NaN or an infinite value")
    if not probabilities:
        return values
    adds_up = width == 1 or np.allclose(values.sum(axis=1), 1, atol=1e-3)
    if values.min() < -1e-6 or values.max() > 1 + 1e-6 or not adds_up:
        raise PluginError("predicted probabilities that are outside 0 to 1, or do not add up to 1")
    values = values.clip(0, 1)
    return values if width == 1 else np.asarray(values / values.sum(axis=1, keepdims=True))
