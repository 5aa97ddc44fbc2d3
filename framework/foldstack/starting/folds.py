"""Picks folds that differ from one another as the test rows differ from the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from scipy.special import bdtr

from foldstack.api.columns import kind_of
from foldstack.api.component import Task
from foldstack.starting.sides import Sides, quoted
from foldstack.starting.texts import separator_of
from foldstack.starting.times import Time, is_label, later_times

FOLDS = 5
# Small tables gain from models that see more of them, and can afford it.
SMALL_ROWS, SMALL_FOLDS = 4000, 8
FEWEST_GROUPS = 3
HARDLY = 0.1
# Even where every training value repeats, a test row may have a new one.
MOST_EXPECTED, UNLIKELY = 0.99, 1e-5


@dataclass(frozen=True)
class FoldChoice:
    reason: str
    cv: dict[str, Any]
    data: dict[str, Any] = field(default_factory=dict)
    """What these folds need among the keys of `data`."""
    only_for_folds: list[str] = field(default_factory=list)
    """Derived columns that would mislead a model."""
    time: Time | None = None
    group: Sides | None = None

    @property
    def in_time(self) -> bool:
        return self.time is not None

    @property
    def can_score_postprocessing(self) -> bool:
        """In time, the blend and then a post-processor each use up a fold."""
        return not self.in_time or self.cv["folds"] > 2


def choose_folds(
    train: pd.DataFrame, test: pd.DataFrame | None, id_name: str | None, task: Task
) -> FoldChoice:
    if test is None:
        return _at_random("With no test rows to compare, folds are random.", len(train), task)
    later = later_times(train, test, id_name)
    if time := next(filter(Time.is_usable, later), None):
        return _in_time(time)
    every = (*Sides.of_columns(train, test), *_days(train, test), *_id_starts(train, test, id_name))
    if groups := [each for each in every if _has_new_groups(each.train, each.test)]:
        # Whole patients keep their visits together, but whole visits would split a patient.
        choice = _by_group(min(groups, key=lambda each: each.train.nunique()), task)
    else:
        reason = "The test rows are neither later nor of other groups, so folds are random."
        choice = _at_random(reason, len(train), task)
    if not later:
        return choice
    doubt = (
        f"The test rows come later by {later[0].formula or later[0].train.name!r}, which has too "
        "many blanks or too few values to order folds. These ones may flatter the score."
    )
    return replace(choice, reason=doubt)


def unseen_columns(train: pd.DataFrame, test: pd.DataFrame | None) -> set[str]:
    """Names of things that repeat, but hardly come back in the test rows."""
    return {
        str(each.train.name)
        for each in (() if test is None else Sides.of_columns(train, test))
        if kind_of(each.train) == "text" or is_label(each.train.name)
        if each.test.isin(each.train.unique()).mean() < HARDLY
        if _has_new_groups(each.train, each.test)
    }


def _at_random(reason: str, rows: int, task: Task) -> FoldChoice:
    folds = SMALL_FOLDS if 10 * SMALL_FOLDS <= rows < SMALL_ROWS else min(FOLDS, rows)
    use = "kfold" if task == "regression" else "stratified_kfold"
    return FoldChoice(reason, {"use": use, "folds": folds})


def _in_time(time: Time) -> FoldChoice:
    column, reason = time.train, "The test rows come later, so each fold does too."
    data = time.data_keys()
    if kind_of(column) != "date" and not time.formula:
        other = "group_kfold on it" if _repeated_share(column) > 0.5 else "kfold"
        reason += f" If this is no time, use {other}."
    if blanks := column.isna().sum():
        reason += f" Rows without a time ({blanks:,}) are left out by data.where."
        data["where"] = f"not is_missing({quoted(column.name)})"
    cv = {"use": "time_series", "time": column.name, "folds": min(FOLDS, column.nunique() - 1)}
    return FoldChoice(reason, cv, data, time=time)


def _by_group(group: Sides, task: Task) -> FoldChoice:
    use = "group_kfold" if task == "regression" else "stratified_group_kfold"
    cv = {"use": use, "group": group.train.name, "folds": min(FOLDS, group.train.nunique())}
    reason = "The test rows belong to other groups, so each fold's do too."
    is_name = group.formula and kind_of(group.train) == "text"
    spent = [str(group.train.name)] if is_name else []
    return FoldChoice(reason, cv, group.data_keys(), spent, group=group)


def _days(train: pd.DataFrame, test: pd.DataFrame) -> Iterator[Sides]:
    """Timestamps never repeat, yet whole days of them may have been set aside."""
    for name in train:
        if name in test and kind_of(train[name]) == "date" and (own := quoted(name)):
            yield Sides.of_formula("whole_day", f"floor(number({own}))", train, test)


def _id_starts(train: pd.DataFrame, test: pd.DataFrame, id_name: str | None) -> Iterator[Sides]:
    """An id such as `p12_v3` may be all that names the patient."""
    if id_name not in test or kind_of(ids := train[id_name]) != "text":
        return
    if (own := quoted(id_name)) and (mark := separator_of(ids)):
        yield Sides.of_formula("id_start", f"part({own}, '{mark}', 0)", train, test)


def _repeated_share(column: pd.Series) -> float:
    """Under a random split, about this share of test rows would have a known value."""
    return float(column.dropna().duplicated(keep=False).mean())


def _has_new_groups(train: pd.Series, test: pd.Series) -> bool:
    values = train.dropna()
    if len(values) <= len(train) / 2 or (kind_of(train) == "numeric" and (values % 1 != 0).any()):
        return False
    expected = _repeated_share(values)
    if test.empty or expected <= 0.5 or values.nunique() < FEWEST_GROUPS:
        return False
    seen = test.isin(values)
    by_chance = bdtr(seen.sum(), len(test), min(expected, MOST_EXPECTED))
    return bool(seen.mean() < expected / 2 and by_chance < UNLIKELY)
