"""Finds the columns that name a series, where the same things are seen period after period."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

from foldstack.api.columns import kind_of
from foldstack.api.component import Array
from foldstack.api.levels import Levels
from foldstack.starting.profile import Panel, Profile
from foldstack.starting.times import Time, is_named_time

MOST_KEY_COLUMNS, MOST_CANDIDATES, MOST_SEASONS = 3, 12, 31
LATEST_TIMES, FEWEST_SERIES = 6, 2
FEWEST_TIMES, MOST_TIMES = 5, 3
# At least so many of the rows have a key and a time to themselves.
APART = 0.9
# At least so many of all pairs of key and time have a row, and of the test rows a known value.
FILLED = 0.5


def panel_in(
    train: pd.DataFrame, test: pd.DataFrame, time: Time | None, found: Profile
) -> Panel | None:
    """Picked without the target. `time` orders the folds, if any does."""
    if time:
        return _along(time, train, test, found)
    times = [
        each
        for each in Time.of_columns(train, test)
        if kind_of(each.train) == "date" or is_named_time(each.train.name)
        if kind_of(each.train) != "text" and each.train.nunique() >= FEWEST_TIMES
    ]
    panels = (_along(each, train, test, found) for each in times[:MOST_TIMES])
    return next((panel for panel in panels if panel and panel.by), None)


def _along(time: Time, train: pd.DataFrame, test: pd.DataFrame, found: Profile) -> Panel | None:
    """The names are those that the cleaning steps leave."""
    is_date = kind_of(time.train) == "date"
    feature = f"{time.train.name}_days" if is_date else str(time.train.name)
    is_made = feature in found.numbers and not (is_date and feature in found.given)
    if not is_made and (is_date or not time.formula):
        return None
    times, _ = pd.factorize(time.train.dt.floor("D") if is_date else time.train, sort=True)
    is_late = times > max(-1, times.max() - LATEST_TIMES)
    latest, counts = train[is_late], found.categories | found.codes | found.quantities
    recurring = [
        name
        for name in sorted(counts, key=lambda name: -counts[name])
        if name in train and name in test and name != time.train.name
        if test[name].isin(train[name].unique()).mean() >= FILLED
    ]
    by = _key(latest[recurring], times[is_late] - times[is_late].min())
    if not by and times.max() + 1 < APART * len(train):
        return None
    seasons = [
        name
        for name in recurring
        if name in found.quantities and name not in by
        if is_named_time(name) and counts[name] <= MOST_SEASONS
    ]
    return Panel(by, feature, [*found.cycles, *seasons])


def _key(rows: pd.DataFrame, times: Array) -> list[str]:
    """The fewest columns that tell the rows of one time apart, and come back at other times."""
    periods = times.max() + 1
    if (series := len(rows) / periods) < FEWEST_SERIES:
        return []
    levels = {str(name): column.nunique(dropna=False) for name, column in rows.items()}
    names = [name for name in levels if 1 < levels[name] <= series / FILLED][:MOST_CANDIDATES]

    def filled(key: tuple[str, ...]) -> float:
        if math.prod(levels[name] for name in key) < APART * series:
            return 0
        _, codes = Levels.learn(rows[list(key)])
        cells = len(pd.unique(codes * periods + times))
        is_apart = cells >= APART * len(rows)
        return float(cells / periods / np.count_nonzero(np.bincount(codes))) if is_apart else 0

    for size in range(1, MOST_KEY_COLUMNS + 1):
        shares = {key: filled(key) for key in combinations(names, size)}
        if max(shares.values(), default=0) >= FILLED:
            return list(max(shares, key=shares.__getitem__))
    return []
