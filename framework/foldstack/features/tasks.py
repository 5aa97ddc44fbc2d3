"""The feature work that workers do: the shared steps, one fold's, and one chunk of test rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.step import Step
from foldstack.api.target import Target
from foldstack.features.applying import FittedSteps
from foldstack.features.fitting import Fitting, Rules
from foldstack.features.scope import Steps
from foldstack.folds.plan import Fold
from foldstack.folds.structure import Structure
from foldstack.scoring.scale import Scale
from foldstack.store.entries import Store
from foldstack.store.keys import derived_key, key_of
from foldstack.tables.chunks import Chunk, save_chunk
from foldstack.tables.dataset import Dataset
from foldstack.tables.frames import stacked, take, trimmed
from foldstack.workers.task import Task


@dataclass(frozen=True)
class Answers:
    """What only supervised steps and models get, for all training rows."""

    target: Target
    scale: Scale
    structure: Structure


@dataclass(frozen=True)
class SharedFeatures:
    """Where the steps before the per-fold ones have left their results."""

    steps_key: str
    frame_key: str
    """Follows from the values alone, so that an edit that changes none of them refits nothing."""
    notes: list[str]


@dataclass(frozen=True)
class SharedFitting(Task):
    """Fits the steps before the per-fold ones on all rows but the holdout."""

    key: str
    dataset_key: str
    columns: list[str]
    steps: Steps
    rules: Rules
    sealed: Array
    seed: int
    test_chunks: list[Chunk]
    """Given only if a step asks to see them."""

    @property
    def label(self) -> str:
        return "the features that all folds share"

    def reads(self) -> Iterable[str]:
        return self.dataset_key, *(chunk.rows_key for chunk in self.test_chunks)

    def run(self, store: Store, threads: int) -> None:
        self.fit(store.load(self.dataset_key), store)

    def fit(self, dataset: Dataset, store: Store) -> None:
        frame, sealed = dataset.train.frame[self.columns], self.sealed
        open_rows = np.setdiff1d(np.arange(len(frame)), sealed)
        fitting = Fitting(take(frame, open_rows) if len(sealed) else frame, self.rules, self.seed)
        if self.test_chunks:
            loaded = (chunk.load(store, shared=False) for chunk in self.test_chunks)
            fitting.tests = [stacked([rows[self.columns] for rows in loaded])]
        if len(sealed):
            fitting.predicted, fitting.file_order = [take(frame, sealed)], np.r_[open_rows, sealed]
        store.save(steps_key := derived_key(self.key, "steps"), fitting.run(self.steps))
        result = stacked([fitting.train, *fitting.predicted])
        if len(sealed):
            result = take(result, np.argsort(np.concatenate([open_rows, sealed])))
        store.save(frame_key := key_of("features", result := trimmed(result)), result)
        shared = SharedFeatures(steps_key, frame_key, fitting.notes)
        store.save(self.key, shared, [steps_key, frame_key])


@dataclass(frozen=True)
class FoldTables:
    train: pd.DataFrame
    valid: pd.DataFrame
    kept: Array
    """Which of the fold's training rows `train` has."""
    notes: list[str]


@dataclass(frozen=True)
class FoldFeatures(Task):
    key: str
    shared: SharedFeatures
    answers_key: str
    fold: Fold
    steps: Steps
    rules: Rules
    id_name: str | None
    seed: int
    test_chunks: tuple[str, ...]
    """Given only if a step asks to see them, as are the holdout's rows."""
    sealed: Array | None = None

    @property
    def label(self) -> str:
        return f"the features of {self.fold.label}"

    @property
    def steps_key(self) -> str:
        return derived_key(self.key, "steps")

    @property
    def tables_key(self) -> str:
        """The entry that `tables` reads."""
        return self.key if self.steps else self.shared.frame_key

    def reads(self) -> Iterable[str]:
        return self.shared.frame_key, self.answers_key, *self.test_chunks

    def run(self, store: Store, threads: int) -> None:
        frame, answers = store.load(self.shared.frame_key), store.load(self.answers_key)
        train, valid = self.fold.train, self.fold.valid
        sealed = train[:0] if self.sealed is None else self.sealed
        unseen = [take(frame, rows) for rows in (valid, sealed) if len(rows)]
        tests = [store.load(key, shared=False) for key in self.test_chunks]
        looks_back = any(isinstance(s.step, Step) and s.step.looks_back for s in self.steps)
        others = (
            np.setdiff1d(np.arange(len(frame)), np.r_[train, valid, sealed])
            if looks_back
            else train[:0]
        )
        fitting = Fitting(
            take(frame, train),
            self.rules,
            self.seed,
            unseen,
            [take(frame, others)] if len(others) else [],
            answers.scale.target(answers.target.take(train)),
            answers.structure.take(train),
            tests=[stacked(tests)] if tests else [],
            file_order=np.r_[train, valid, sealed, others] if looks_back else None,
        )
        store.save(self.steps_key, fitting.run(self.steps))
        kept = np.arange(len(train)) if fitting.kept is None else fitting.kept
        validated = fitting.predicted[0] if len(valid) else fitting.train.iloc[:0]
        tables = FoldTables(fitting.train, validated, kept, fitting.notes)
        store.save(self.key, tables, [self.steps_key], notes=fitting.notes)

    def tables(self, store: Store) -> FoldTables:
        if self.steps:
            tables: FoldTables = store.load(self.key)
        else:
            frame, fold = store.load(self.shared.frame_key), self.fold
            everything = np.arange(len(fold.train))
            tables = FoldTables(take(frame, fold.train), take(frame, fold.valid), everything, [])
        unwanted = [name for name in tables.train if name == self.id_name]
        return replace(tables, train=tables.train.drop(columns=unwanted))

    def chunk(self, key: str, store: Store) -> pd.DataFrame:
        """A chunk of shared features, as this fold's models need it."""
        return store.load(self.steps_key).apply(store.load(key)) if self.steps else store.load(key)


@dataclass(frozen=True)
class ChunkFeatures(Task):
    """Applies the shared steps to a chunk, and stores the key of what comes out."""

    steps_key: str
    chunk: Chunk

    @property
    def label(self) -> str:
        return "the features of test rows"

    @property
    def key(self) -> str:
        return derived_key(self.steps_key, self.chunk.key)

    def reads(self) -> Iterable[str]:
        return self.steps_key, self.chunk.rows_key

    def run(self, store: Store, threads: int) -> None:
        steps: FittedSteps = store.load(self.steps_key)
        result = save_chunk(steps.apply(self.chunk.load(store)), store)
        store.save(self.key, result, [result])
