"""What a competitor should know about the target before trusting a score. The run goes on."""

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, kind_of
from foldstack.api.component import Array
from foldstack.api.target import Target
from foldstack.features.scope import Scope
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.tables.dataset import Dataset
from foldstack.tables.training import TrainingRows

SAMPLED_ROWS = 3000
BINS = 100
ROWS_PER_LEVEL = 5
GIVES_AWAY = 0.97
SHOWN = 5


def suspicions(dataset: Dataset, scope: Scope, folds: int, store: Store) -> list[str]:
    train, target = dataset.train, dataset.train.target
    notes = [f'The positive class is "{target.classes[1]}".'] if target.task == "binary" else []
    if target.task != "regression":
        counts = np.bincount(target.codes)
        rare = [
            f'"{target.classes[c]}" ({counts[c]})' for c in np.flatnonzero(counts < max(3, folds))
        ]
        if rare:
            notes.append(
                f"Warning: rare classes, with their rows: {', '.join(rare[:SHOWN])}"
                f"{', ...' * (len(rare) > SHOWN)}. A fold that lacks one gives it probability 0."
            )
    if train.is_extra.any() and (repeats := _repeated_in_extra(train, scope.features)):
        notes.append(
            f"Warning: {repeats:,} training rows also stand in data.extra, with their targets. "
            "Unless that is chance, models are scored on rows that they learned: remove them there."
        )
    key = key_of("suspects", dataset.key, scope.features)
    suspects = store.cached(key, lambda: near_copies(train.frame[scope.features], target))
    return notes + [
        f'Warning: the feature "{name}" nearly equals the target. If it is known only afterwards, '
        "it is a leak: drop it."
        for name in suspects[:SHOWN]
    ]


def _repeated_in_extra(train: TrainingRows, features: list[str]) -> int:
    given = [name for name in features if train.frame[name][train.is_extra].notna().any()]
    rows = train.frame[given].assign(**{train.target_name: train.target.values})
    digests = pd.util.hash_pandas_object(rows, index=False)
    return int(digests[~train.is_extra].isin(digests[train.is_extra]).sum())


def near_copies(frame: pd.DataFrame, target: Target) -> list[str]:
    rows = np.random.default_rng(0).permutation(len(frame))[:SAMPLED_ROWS]
    sample = target.take(rows)
    truth = (
        pd.Series(sample.values).rank().to_numpy() if target.task == "regression" else sample.codes
    )
    explained = _variance_explained if target.task == "regression" else _impurity_explained
    levels = {name: _levels(column) for name, column in frame.iloc[rows].items()}
    return [
        str(name)
        for name, codes in levels.items()
        if np.ptp(truth) and codes.max() < len(rows) / ROWS_PER_LEVEL
        if explained(codes, truth) > GIVES_AWAY
    ]


def _levels(column: pd.Series) -> Array:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    bins = min(BINS, len(column) // (2 * ROWS_PER_LEVEL))
    if kind_of(column) == "text" or len(values) <= bins:
        return np.asarray(codes)
    numbers = as_number(column)
    places = np.searchsorted(np.sort(numbers), numbers) * bins // len(numbers)
    return np.asarray(np.unique(places, return_inverse=True)[1])


def _variance_explained(codes: Array, truth: Array) -> float:
    means = np.bincount(codes, truth) / np.bincount(codes)
    return float(means[codes].var() / truth.var())


def _impurity_explained(codes: Array, truth: Array) -> float:
    _, cell, sizes = np.unique(
        codes * (truth.max() + 1) + truth, return_inverse=True, return_counts=True
    )
    within = 1 - np.mean(sizes[cell] / np.bincount(codes)[codes])
    return float(1 - within / (1 - np.mean(np.bincount(truth)[truth] / len(truth))))
