"""Works out a competition from its folder: the files, the target, the task and the metric."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from foldstack.api.columns import as_text, find_column, kind_of, loose
from foldstack.api.component import Task
from foldstack.api.metric import Metric
from foldstack.errors import InputError
from foldstack.reading import ReadOptions, Table
from foldstack.recipe.validation import validate_part
from foldstack.registry import Registry
from foldstack.starting.answers import foreign_labels, masked_outcomes, positive_class
from foldstack.starting.files import file_for
from foldstack.store.entries import Store
from foldstack.tables.frames import require
from foldstack.tables.sources import Sources

MOST_GUESSED_CLASSES = 20


@dataclass(frozen=True)
class Hints:
    """What the user has settled."""

    metric: str | None = None
    train: str | None = None
    test: str | None = None
    sample: str | None = None
    target: str | None = None
    id: str | None = None
    task: Task | None = None
    read: dict[str, Any] | None = None
    positive: str | None = None


@dataclass(frozen=True)
class Survey:
    values: dict[str, Any]
    """The keys of a recipe that describe the competition."""
    guesses: dict[str, str]
    """For keys that the files leave open, the reason for the choice and how to change it."""
    sources: Sources


def survey(folder: Path, hints: Hints, registry: Registry, store: Store) -> Survey:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    train_name, test_name, sample_name = (
        file_for(role, folder, getattr(hints, role)) for role in ("train", "test", "sample")
    )
    if train_name is None:
        raise InputError(f'No table in {folder} has "train" in its name. Name it with --train.')
    read = {"*": validate_part(ReadOptions, hints.read, registry)} if hints.read else {}
    sources = Sources(folder, read, store)
    try:
        train, *tests = sources.read([train_name, *filter(None, [test_name])])
        sample = sources.read([sample_name])[0] if sample_name and test_name else None
    except InputError as error:
        advice = "\nWith init, give the inner keys to --read, as in --read '{decimal: \",\"}'."
        raise InputError(f"{error}{advice * ('data.read' in str(error))}") from None
    test, guesses = next(iter(tests), None), dict[str, str]()
    target = _target(hints, train, test, sample)
    column = train.frame[target].dropna()
    task = hints.task or _task(column, sample, hints.metric, registry, guesses)
    values: dict[str, Any] = {"task": task, "target": target}
    values["metric"] = hints.metric or _metric(task, column, sample, guesses)
    if values["metric"] == "qwk" and kind_of(column) == "text" and column.nunique() > 2:
        guesses["metric"] = (
            f"It takes the labels in the order {sorted(column.unique())}. "
            "If that is wrong, write them as numbers in the training file."
        )
    if positive := hints.positive or _positive(column, task, guesses):
        values["positive"] = positive
    names_rows = sample and len(sample.frame.columns) > 1
    if id_name := hints.id or (None if names_rows else _id(test or train, target, guesses)):
        values["id"] = id_name
    values["data"] = {"train": train_name} | ({"test": test_name} if test else {})
    values["data"] |= {"read": {"*": hints.read}} if hints.read else {}
    values |= {"submission": {"sample": sample_name}} if sample else {}
    metric = registry.find(values["metric"], "metric")
    takes_labels = (
        task != "regression" and issubclass(metric, Metric) and metric.submits == "labels"
    )
    if sample and takes_labels and (shown := foreign_labels(column, sample.frame.iloc[:, -1])):
        guesses["submission"] = (
            f"The sample shows the labels {shown}, but the submission spells them as {train.name} "
            "does. If the sample's are wanted, write those in the training file."
        )
    if test and (masked := masked_outcomes(train.frame.drop(columns=target), test.frame)):
        values["data"]["outcomes"] = masked
        guesses["data"] = (
            "A guess: the outcomes have one placeholder in all test rows, so they are no features."
        )
    if not test:
        guesses["data"] = "No test file was found, so there is no submission. --test names one."
    return Survey(values, guesses, sources)


def _target(hints: Hints, train: Table, test: Table | None, sample: Table | None) -> str:
    if hints.target:
        return require(hints.target, train.frame, train.name)
    if test is None:
        raise InputError("Without a test file, the target cannot be told. Name it with --target.")
    unknown = [
        n
        for n in train.frame
        if n not in test.frame or test.frame[n].nunique() < 2 <= train.frame[n].nunique()
    ]
    outputs = list(sample.frame)[len(sample.frame.columns) > 1 :] if sample else []
    clues = (
        [name for name in unknown if find_column(name, outputs)],
        [name for name in unknown if outputs and all(loose(name) in loose(o) for o in outputs)],
        [name for name in unknown if len(outputs) == train.frame[name].nunique() > 1],
        [name for name in unknown if name not in test.frame or test.frame[name].isna().all()],
    )
    if len(clues[0]) > 1:
        raise InputError(
            f"The sample asks for {', '.join(clues[0])}, but a recipe predicts one target. Name "
            "one with --target, and give --sample a file with only that column and the id."
        )
    if found := next((each for each in clues if len(each) == 1), None):
        return str(found[0])
    choice = (
        f"Any of {', '.join(unknown)} may be"
        if unknown
        else f"{test.name} has every column, so none stands out as"
    )
    raise InputError(f"{choice} the target. Name it with --target.")


def _task(
    column: pd.Series,
    sample: Table | None,
    metric: str | None,
    registry: Registry,
    guesses: dict[str, str],
) -> Task:
    levels, numeric = column.nunique(), kind_of(column) == "numeric"
    of_classes: Task = "binary" if levels <= 2 else "multiclass"
    tasks = registry.find(metric, "metric").tasks if metric else Metric.tasks
    per_class = sample is not None and len(sample.frame.columns) > 2
    if not numeric and levels > max(MOST_GUESSED_CLASSES, len(column) / 2):
        raise InputError(
            f'The target "{column.name}" is text, such as "{column.iloc[0]}", and seldom repeats. '
            "If it is a number, take the unit out in the file. If these are classes, give --task."
        )
    if "regression" not in tasks or not numeric:
        return of_classes
    if of_classes not in tasks:
        return "regression"
    if levels <= 2 or per_class:
        return of_classes
    if metric or levels > MOST_GUESSED_CLASSES or (column % 1 != 0).any():
        return "regression"
    guesses["task"] = f"A guess: {levels} whole numbers may be classes instead. --task settles it."
    return "regression"


def _metric(task: Task, column: pd.Series, sample: Table | None, guesses: dict[str, str]) -> str:
    guesses["metric"] = "A guess from the target and the sample. --metric settles it."
    if task == "regression":
        return "rmse"
    if sample is None or len(sample.frame.columns) > 2:
        return "auc" if task == "binary" else "log_loss"
    shown = sample.frame.iloc[:, -1]
    # A column of zeros may as well stand for probabilities.
    has_labels = as_text(shown).isin(set(as_text(column))).all() and (
        kind_of(shown) == "text" or shown.nunique() > 1
    )
    return "accuracy" if has_labels or task == "multiclass" else "auc"


def _positive(column: pd.Series, task: Task, guesses: dict[str, str]) -> str | None:
    if task != "binary" or not (label := positive_class(column)):
        return None
    guesses["positive"] = "A guess: the wrong class would invert the score. --positive settles it."
    return label


def _id(table: Table, target: str, guesses: dict[str, str]) -> str | None:
    for position, (name, column) in enumerate(table.frame.items()):
        counts_up = position == 0 and column.dtype.kind in "iu" and column.is_monotonic_increasing
        if (
            name != target
            and column.is_unique
            and (counts_up or re.search(r"(^|[\W_])id$|Id$|ID$", str(name)))
        ):
            guesses["id"] = "A guess: it differs in every row. --id settles it."
            return str(name)
    return None
