"""Picks folds that differ from one another as the test rows differ from the training rows."""

import pandas as pd

from foldstack.api.columns import kind_of
from foldstack.api.component import Task
from foldstack.starting.columns import Explained

FOLDS = 5
# Small tables gain from models that see more of them, and can afford it.
SMALL_ROWS, SMALL_FOLDS = 4000, 8
MOSTLY = 0.95


def choose_folds(
    train: pd.DataFrame, test: pd.DataFrame | None, id_name: str | None, task: Task
) -> Explained:
    shared = [
        name for name in train if test is not None and name in test and test[name].notna().any()
    ]
    shared.sort(key=lambda name: kind_of(train[name]) != "date")
    for name in shared:
        assert test is not None
        if _is_later(train[name], test[name], name == id_name):
            return (
                "The test rows come later, so each fold does too. If this is no time, use kfold.",
                {
                    "use": "time_series",
                    "time": name,
                    "folds": FOLDS,
                },
            )
    for name in shared:
        assert test is not None
        if _has_new_groups(train[name], test[name]):
            use = "group_kfold" if task == "regression" else "stratified_group_kfold"
            return "The test rows belong to other groups, so each fold's do too.", {
                "use": use,
                "group": name,
                "folds": FOLDS,
            }
    folds = SMALL_FOLDS if 10 * SMALL_FOLDS <= len(train) < SMALL_ROWS else min(FOLDS, len(train))
    reason = "The test rows are neither later nor of other groups, so folds are random."
    return reason, {"use": "kfold" if task == "regression" else "stratified_kfold", "folds": folds}


def _is_later(train: pd.Series, test: pd.Series, is_id: bool) -> bool:
    if kind_of(train) == "text" or train.isna().any() or train.nunique() <= 2 * FOLDS:
        return False
    # A number that merely counts the rows is no time.
    if kind_of(train) == "numeric" and (is_id or train.nunique() > len(train) / 2):
        return False
    return bool((test.dropna() >= train.max()).mean() > MOSTLY and test.max() > train.max())


def _has_new_groups(train: pd.Series, test: pd.Series) -> bool:
    values = train.dropna()
    if values.nunique() < 2 * FOLDS or (kind_of(train) == "numeric" and (values % 1 != 0).any()):
        return False
    repeats = values.duplicated(keep=False).mean() > 0.5 and len(values) > len(train) / 2
    return bool(repeats and test.dropna().isin(values).mean() < 1 - MOSTLY)
