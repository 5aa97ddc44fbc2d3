"""Picks folds that differ from one another as the test rows differ from the training rows."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy.special import bdtr

from foldstack.api.columns import kind_of
from foldstack.api.component import Task
from foldstack.starting.profile import words_of

FOLDS = 5
# Small tables gain from models that see more of them, and can afford it.
SMALL_ROWS, SMALL_FOLDS = 4000, 8
FEWEST_VALUES = 3
# Among many columns, fewer test rows would lie beyond the training rows by chance.
FEWEST_TEST_ROWS = 10
# The end of the training rows is a quantile, so that one mistyped date does not move it.
END = 0.99
MOST_UNTIMED = 0.05
# Even where every training value repeats, a test row may have a new one.
MOST_EXPECTED, UNLIKELY = 0.99, 1e-5
TIME_WORDS = frozenset({
    "t", "dt", "time", "timestamp", "date", "datetime", "second", "minute", "hour", "day",
    "week", "month", "quarter", "year", "season", "period", "epoch", "era", "step",
})  # fmt: skip


@dataclass(frozen=True)
class FoldChoice:
    reason: str
    cv: dict[str, Any]
    where: str | None = None
    """Keeps the training rows that these folds can place."""


def choose_folds(
    train: pd.DataFrame, test: pd.DataFrame | None, id_name: str | None, task: Task
) -> FoldChoice:
    pairs = {
        str(name): (train[name], known)
        for name in train
        if test is not None and name in test and len(known := test[name].dropna())
    }
    later = [name for name, pair in pairs.items() if _is_later(*pair, name == id_name)]
    times = [name for name in later if train[name].isna().mean() <= MOST_UNTIMED]
    if times:
        return _in_time(max((train[name] for name in times), key=_merit_as_time))
    if groups := [train[name] for name, pair in pairs.items() if _has_new_groups(*pair)]:
        # Whole patients keep their visits together, but whole visits would split a patient.
        group = min(groups, key=pd.Series.nunique)
        use = "group_kfold" if task == "regression" else "stratified_group_kfold"
        cv = {"use": use, "group": group.name, "folds": min(FOLDS, group.nunique())}
        return FoldChoice("The test rows belong to other groups, so each fold's do too.", cv)
    reason = "The test rows are neither later nor of other groups, so folds are random."
    if later:
        reason = (
            f"The test rows come later by {later[0]!r}, but it is too often blank to order folds. "
            "Random ones may flatter the score: fill it in, and use time_series."
        )
    elif test is None:
        reason = "With no test rows to compare, folds are random."
    folds = SMALL_FOLDS if 10 * SMALL_FOLDS <= len(train) < SMALL_ROWS else min(FOLDS, len(train))
    use = "kfold" if task == "regression" else "stratified_kfold"
    return FoldChoice(reason, {"use": use, "folds": folds})


def _in_time(time: pd.Series) -> FoldChoice:
    reason = "The test rows come later, so each fold does too."
    if kind_of(time) != "date":
        other = "group_kfold on it" if _repeated_share(time) > 0.5 else "kfold"
        reason += f" If this is no time, use {other}."
    cv = {"use": "time_series", "time": time.name, "folds": min(FOLDS, time.nunique() - 1)}
    if blanks := time.isna().sum():
        reason += f" Rows without a time ({blanks:,}) are left out by data.where."
    return FoldChoice(reason, cv, f"not is_missing(`{time.name}`)" if blanks else None)


def _merit_as_time(column: pd.Series) -> tuple[bool, bool, int]:
    return kind_of(column) == "date", _is_named_time(column), column.nunique()


def _is_named_time(column: pd.Series) -> bool:
    return any(word.removesuffix("s") in TIME_WORDS for word in words_of(str(column.name)))


def _is_later(train: pd.Series, test: pd.Series, is_id: bool) -> bool:
    if kind_of(train) == "text" or (known := train.dropna()).empty:
        return False
    if (test > known.quantile(END, "higher")).mean() <= 0.5 or known.nunique() < FEWEST_VALUES:
        return False
    if kind_of(train) == "date" or _is_named_time(train):
        return True
    # Rows and groups are often numbered in order, with those for testing last.
    counts_rows = known.is_unique and (known.sort_values().diff() == 1).mean() > 0.5
    is_label = is_id or counts_rows or words_of(str(train.name))[-1:] == ["id"]
    return not is_label and len(test) >= FEWEST_TEST_ROWS


def _repeated_share(column: pd.Series) -> float:
    """Under a random split, about this share of test rows would have a known value."""
    return float(column.dropna().duplicated(keep=False).mean())


def _has_new_groups(train: pd.Series, test: pd.Series) -> bool:
    values = train.dropna()
    if len(values) <= len(train) / 2 or (kind_of(train) == "numeric" and (values % 1 != 0).any()):
        return False
    if (expected := _repeated_share(values)) <= 0.5 or values.nunique() < FEWEST_VALUES:
        return False
    seen = test.isin(values)
    by_chance = bdtr(seen.sum(), len(test), min(expected, MOST_EXPECTED))
    return bool(seen.mean() < expected / 2 and by_chance < UNLIKELY)
