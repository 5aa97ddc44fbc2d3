"""Adversarial validation: how well a model can tell test rows from training rows, and by what."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldstack.api.metric import Metric
from foldstack.api.model import FitContext, Model
from foldstack.api.target import Target
from foldstack.fitting.trained import Lesson, Trained
from foldstack.recipe.components import Reading, build
from foldstack.running.setup import Setup
from foldstack.scoring.scale import Scale
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.tables.frames import stacked, take, trimmed
from foldstack.workers.pool import Workers
from foldstack.workers.task import Task

SAMPLED_CELLS = 200_000
SAMPLED_ROWS = 3000
FEWEST_ROWS = 50
MODEL = {"use": "lightgbm", "params": {"n_estimators": 20, "num_leaves": 8, "max_bin": 63}}


@dataclass(frozen=True)
class Drift(Task):
    train: pd.DataFrame
    test: pd.DataFrame
    model: Model
    metric: Metric

    @property
    def label(self) -> str:
        return "the comparison of training and test rows"

    def reads(self) -> Iterable[str]:
        return ()

    def run(self, store: Store, threads: int) -> dict[str, Any]:
        rows = stacked([self.train, self.test])
        is_test = Target(
            1.0 * (np.arange(len(rows)) >= len(self.train)), "binary", ("train", "test")
        )
        even, odd = slice(0, None, 2), slice(1, None, 2)
        lesson = Lesson(take(rows, even), is_test.take(even))
        trained = Trained.learn(self.model, Scale(), FitContext("binary"), lesson, None)
        [predicted] = trained.predict(take(rows, odd), [None])
        columns = sorted(trained.importance().items(), key=lambda item: -item[1])[:20]
        return {"auc": self.metric.score(is_test.take(odd), predicted), "columns": dict(columns)}


async def measure_drift(setup: Setup, workers: Workers) -> dict[str, Any] | None:
    dataset, columns, store = setup.dataset, setup.features.scope.features, workers.store
    if not (dataset.test and columns):
        return None
    reading = Reading(setup.registry)
    model, metric = build(MODEL, reading, "model"), build("auc", reading, "metric")
    assert isinstance(model, Model) and isinstance(metric, Metric)
    key = key_of("drift", dataset.key, columns, model)
    if not store.has(key):
        chunks = dataset.test.rows.some_chunks()
        count = min(SAMPLED_ROWS, max(4 * FEWEST_ROWS, SAMPLED_CELLS // len(columns)))
        train = _sample(dataset.train.frame[columns], count)
        test = stacked(
            [_sample(chunk.load(store)[columns], count // len(chunks)) for chunk in chunks]
        )
        enough = min(len(train), len(test)) >= FEWEST_ROWS
        store.save(key, await workers.run(Drift(train, test, model, metric)) if enough else None)
    found: dict[str, Any] | None = store.load(key)
    return found


def _sample(frame: pd.DataFrame, count: int) -> pd.DataFrame:
    return trimmed(take(frame, np.random.default_rng(0).permutation(len(frame))[:count]))
