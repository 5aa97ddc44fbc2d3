"""Finds the columns that name a series, where the same things are seen period after period."""

import math
from itertools import combinations

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, kind_of
from foldstack.api.component import Array
from foldstack.api.levels import Levels
from foldstack.starting.profile import PROFILED_ROWS, Panel, Profile
from foldstack.starting.times import Time, is_named_time

MOST_KEY_COLUMNS, MOST_CANDIDATES, MOST_SEASONS = 3, 12, 31
LATEST_TIMES, FEWEST_SERIES = 6, 2
FEWEST_TIMES, MOST_TIMES = 5, 3
# At least so many of the rows have a key and a time to themselves.
APART = 0.9
# At least so many of all pairs of key and time have a row, and of the test rows a known value.
FILLED = 0.5
# Over all times, series may come and go. A key that passes by chance is sparser still.
FILLED_EVER = 0.25
REGULAR, FURTHER = 0.7, 1.5


def recurring_in(train: pd.DataFrame, test: pd.DataFrame, found: Profile) -> dict[str, int]:
    """The columns whose values mostly come back in the test rows, those with most values first."""
    counts = found.categories | found.codes | found.quantities
    return {
        name: counts[name]
        for name in sorted(counts, key=lambda name: -counts[name])
        if name in train and name in test
        if counts[name] < APART * min(len(train), PROFILED_ROWS)
        if test[name].isin(train[name].unique()).mean() >= FILLED
    }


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
    return next(filter(None, panels), None)


def _along(time: Time, train: pd.DataFrame, test: pd.DataFrame, found: Profile) -> Panel | None:
    """The names are those that the cleaning steps leave."""
    is_date = kind_of(time.train) == "date"
    feature = f"{time.train.name}_days" if is_date else str(time.train.name)
    is_made = feature in found.numbers and not (is_date and feature in found.given)
    if not is_made and (is_date or not time.formula):
        return None
    times, _ = pd.factorize(time.train.dt.floor("D") if is_date else time.train, sort=True)
    is_late = times > max(-1, times.max() - LATEST_TIMES)
    recurring = [name for name in found.recurring if name != time.train.name]
    by = _key(train.loc[is_late, recurring], times[is_late] - times[is_late].min())
    if by:
        is_sound = _filled(train[by], times) >= FILLED_EVER
        is_sound = is_sound and (found.in_time or _lie_among(train[by], test[by], time))
    else:
        is_sound = found.in_time and _is_regular(time.train)
    if not is_sound:
        return None
    seasons = [
        name
        for name in recurring
        if name in found.quantities and name not in by
        if is_named_time(name) and found.quantities[name] <= MOST_SEASONS
    ]
    return Panel(by, feature, [*found.cycles, *seasons])


def _key(rows: pd.DataFrame, times: Array) -> list[str]:
    """The fewest columns that tell the rows of one time apart, and come back at other times."""
    if (series := len(rows) / (times.max() + 1)) < FEWEST_SERIES:
        return []
    levels = {str(name): column.nunique(dropna=False) for name, column in rows.items()}
    names = [name for name in levels if 1 < levels[name] <= series / FILLED][:MOST_CANDIDATES]

    for size in range(1, MOST_KEY_COLUMNS + 1):
        keys = (
            k
            for k in combinations(names, size)
            if math.prod(map(levels.__getitem__, k)) >= APART * series
        )
        shares = {key: _filled(rows[list(key)], times) for key in keys}
        if max(shares.values(), default=0) >= FILLED:
            return list(max(shares, key=shares.__getitem__))
    return []


def _filled(key: pd.DataFrame, times: Array) -> float:
    """The share of all pairs of key and time that have a row. 0 unless the rows are apart."""
    periods, (_, codes) = times.max() + 1, Levels.learn(key)
    cells = len(pd.unique(codes * (periods + 1) + times))
    is_apart = cells >= APART * len(key)
    return float(cells / periods / np.count_nonzero(np.bincount(codes))) if is_apart else 0


def _is_regular(time: pd.Series) -> bool:
    """As the days or months of one series are, and the times of events are not."""
    gaps = np.diff(np.sort(as_number(time.dropna())))
    usual = np.median(gaps)
    is_shorter_than_a_day = kind_of(time) == "date" and usual < 1
    is_even = np.isclose(gaps, usual, rtol=0.2).mean() >= REGULAR
    return bool(usual and is_even and not is_shorter_than_a_day)


def _lie_among(known: pd.DataFrame, asked: pd.DataFrame, time: Time) -> bool:
    """If test rows lack the close neighbours that validation rows have, those would flatter."""
    keys, codes = Levels.learn(known)

    def table(codes: Array, times: pd.Series) -> pd.DataFrame:
        rows = pd.DataFrame({"key": codes, "time": as_number(times)})
        return rows.dropna().sort_values("time")

    ours = table(codes, time.train)
    theirs = table(keys.codes(asked.loc[time.test.index]), time.test)

    def gap(rows: pd.DataFrame) -> float:
        others = ours.assign(other=ours["time"])
        options = {"direction": "nearest", "allow_exact_matches": False}
        near = pd.merge_asof(rows, others, on="time", by="key", **options)
        return float((near["time"] - near["other"]).abs().mean())

    return gap(theirs) <= FURTHER * gap(ours)
