"""The task that fits models and fills orders for their predictions."""

import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.model import FitContext
from foldstack.api.target import Probabilities, Target
from foldstack.api.tree_limit import Allowance, TreeLimit
from foldstack.features.tasks import FoldTables
from foldstack.fitting.fit import TRAIN, VALID, Fit, FitRecord, Order
from foldstack.fitting.trained import Lesson, Trained, stops_early
from foldstack.scoring.judge import predicted_rows, spread_out
from foldstack.store.entries import Store
from foldstack.tables.frames import stacked, take
from foldstack.workers.task import Task


def training_family(model: str) -> str:
    return f"fits of {model}"


@dataclass(frozen=True)
class FitTask(Task):
    """Its fits share one fold's features, so each chunk of rows is prepared once for all."""

    fits: tuple[Fit, ...]
    orders: tuple[Order, ...]
    trains: bool
    """Whether its one fit is still to be made. Otherwise all are in the store."""
    keeps_model: bool = True
    allowance: Allowance | Callable[[], Allowance] | None = None
    """A booster that needs longer is stored as the fit that ends there."""

    @property
    def label(self) -> str:
        return " and ".join(fit.label for fit in self.fits)

    @property
    def family(self) -> str:
        name = self.fits[0].name
        return training_family(name) if self.trains else f"predictions of {name}"

    @property
    def threaded(self) -> bool:
        return self.trains and self.fits[0].model.threaded

    @property
    def needs_gpu(self) -> bool:
        return any(fit.device == "cuda" for fit in self.fits)

    def as_it_starts(self) -> FitTask:
        return replace(self, allowance=self.allowance()) if callable(self.allowance) else self

    def reads(self) -> Iterable[str]:
        fit, features = self.fits[0], self.fits[0].features
        keys = [order.rows for order in self.orders if order.rows not in (TRAIN, VALID)]
        keys += [start.key for order in self.orders if (start := order.start)]
        keys += [features.steps_key] if features.steps else []
        if self._needs_tables:
            keys += [features.tables_key]
        if not self.trains:
            return [*keys, *(each.model_key for each in self.fits)]
        keys += [Order(fit.base, rows).key for rows in (TRAIN, VALID)] if fit.base else []
        keys += [*fit.teaching.chunks, *fit.teaching.labels] if fit.teaching else []
        return [*keys, features.answers_key]

    def run(self, store: Store, threads: int) -> int | None:
        """Returns the tree count at which time cut the fit short, if it did."""
        assert not callable(self.allowance)
        limit = TreeLimit(self.fits[0].most_trees, self.allowance, time.perf_counter())
        tables = self.fits[0].features.tables(store) if self._needs_tables else None
        if self.trains and tables:
            models = {self.fits[0].key: self._train(self.fits[0], tables, store, threads, limit)}
        else:
            models = {fit.key: store.load(fit.model_key) for fit in self.fits}
        by_rows = sorted(self.orders, key=lambda o: (*_rows_of(o), *_source_of(o), o.member.trees))
        for _, together in groupby(by_rows, _rows_of):
            orders = list(together)
            rows, places = self._rows(orders[0], tables, store)
            for _, stages in groupby(orders, _source_of):
                self._fill(list(stages), models, rows, places, store)
        return limit.cut

    @property
    def _needs_tables(self) -> bool:
        return self.trains or any(order.rows in (TRAIN, VALID) for order in self.orders)

    def _train(
        self, fit: Fit, tables: FoldTables, store: Store, threads: int, limit: TreeLimit
    ) -> Trained:
        fold, target = fit.features.fold, store.load(fit.features.answers_key).target
        train = Lesson(tables.train, target.take(fold.train[tables.kept]))
        valid = Lesson(tables.valid, target.take(fold.valid)) if stops_early(fit.model) else None
        if fit.base:
            start = store.load(Order(fit.base, TRAIN).key)[tables.kept]
            rows = predicted_rows(start)
            train = Lesson(take(train.rows, rows), train.target.take(rows), start[rows])
            valid = valid and replace(valid, start=store.load(Order(fit.base, VALID).key))
        if fit.teaching:
            train = _with_pseudo_labels(train, fit, store)
        context = FitContext(
            target.task, seed=fit.seed, threads=threads, device=fit.device, limit=limit
        )
        began = time.perf_counter()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            trained = Trained.learn(fit.model, fit.scale, context, train, valid)
        seconds = time.perf_counter() - began
        said = list(dict.fromkeys(str(each.message).partition("\n")[0] for each in caught))
        fit = fit.cut_at(limit.cut or fit.most_trees)
        if self.keeps_model:
            store.save(fit.model_key, trained)
        record = FitRecord(seconds, trained.curve, trained.importance(), said)
        store.save(fit.key, record)
        return trained

    def _rows(
        self, order: Order, tables: FoldTables | None, store: Store
    ) -> tuple[pd.DataFrame, Array | None]:
        """The rows to predict and, for training rows, their places among the fold's."""
        if tables is None or order.rows not in (TRAIN, VALID):
            return order.member.fit.features.chunk(order.rows, store), None
        if order.rows == VALID:
            return tables.valid, None
        count = len(tables.kept)
        chosen = np.linspace(0, count - 1, min(count, order.limit or count)).round().astype(int)
        return take(tables.train, chosen), tables.kept[chosen]

    def _fill(
        self,
        orders: list[Order],
        models: dict[str, Trained],
        rows: pd.DataFrame,
        places: Array | None,
        store: Store,
    ) -> None:
        fit, base = orders[0].member.fit, orders[0].start
        start = store.load(base.key) if base else None
        if start is not None and places is not None:
            known = predicted_rows(start[places])
            rows, places, start = take(rows, known), places[known], start[places[known]]
        trained, counts = models[fit.key], [order.member.trees for order in orders]
        stages = (
            trained.predict(rows, counts, start)
            if len(rows)
            else [np.zeros((0, trained.outputs))] * len(counts)
        )
        for order, values in zip(orders, stages, strict=True):
            if places is not None:
                values = spread_out(values, places, len(fit.features.fold.train))
            store.save_predictions(order.key, values)


def _rows_of(order: Order) -> tuple[str, int]:
    return order.rows, order.limit or 0


def _source_of(order: Order) -> tuple[str, str, bool]:
    start = order.start
    return order.member.fit.key, start.key if start else "", order.member.trees is None


def _with_pseudo_labels(train: Lesson, fit: Fit, store: Store) -> Lesson:
    assert fit.teaching
    settings, known = fit.teaching.settings, train.target
    frames, values = [train.rows], [known.values]
    for chunk, labels in zip(fit.teaching.chunks, fit.teaching.labels, strict=True):
        predicted = store.load(labels)
        sure = np.ones(len(predicted), dtype=bool)
        if known.task != "regression":
            sure = Probabilities.per_class(predicted).max(axis=1) >= settings.confidence
        frames.append(take(fit.features.chunk(chunk, store)[list(train.rows)], sure))
        values.append(
            (predicted[:, 0] if known.task == "regression" else known.decide(predicted))[sure]
        )
    weights = None
    if known.weights is not None or settings.weight != 1:
        own = np.ones(len(known)) if known.weights is None else known.weights
        weights = np.concatenate([own, np.full(sum(map(len, values[1:])), settings.weight)])
    return Lesson(
        stacked(frames), Target(np.concatenate(values), known.task, known.classes, weights)
    )
