"""What a competition asks for. A choice that is only a guess adds its reason to `guesses`."""

import re

import pandas as pd

from foldstack.api.columns import as_text, find_column, kind_of, loose
from foldstack.api.component import Task
from foldstack.api.metric import Metric
from foldstack.errors import InputError
from foldstack.reading import Table
from foldstack.starting.answers import positive_class
from foldstack.tables.frames import require

MOST_GUESSED_CLASSES = 20


def target_of(given: str | None, train: Table, test: Table | None, sample: Table | None) -> str:
    if given:
        return require(given, train.frame, train.name)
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


def task_of(
    column: pd.Series,
    sample: Table | None,
    metric: Metric | None,
    guesses: dict[str, str],
) -> Task:
    levels, numeric = column.nunique(), kind_of(column) == "numeric"
    of_classes: Task = "binary" if levels <= 2 else "multiclass"
    tasks = (metric or Metric).tasks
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


def metric_of(task: Task, column: pd.Series, sample: Table | None, guesses: dict[str, str]) -> str:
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


def positive_of(column: pd.Series, task: Task, guesses: dict[str, str]) -> str | None:
    if task != "binary" or not (label := positive_class(column)):
        return None
    guesses["positive"] = "A guess: the wrong class would invert the score. --positive settles it."
    return label


def id_of(table: Table, target: str, guesses: dict[str, str]) -> str | None:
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
