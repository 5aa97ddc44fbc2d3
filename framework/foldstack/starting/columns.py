"""What each column is, beyond its type, and the steps that make it usable."""

from itertools import combinations

import pandas as pd

from foldstack.api.columns import kind_of
from foldstack.api.component import Array
from foldstack.api.formula import Formula
from foldstack.api.target import Target
from foldstack.starting.codes import codes_among
from foldstack.starting.periods import Period, evenly, period_in
from foldstack.starting.profile import Profile
from foldstack.starting.texts import Texts

LONG_TAIL = 1
MOST_COMPARED_DATES = 8
FEWEST_MONTHS = 12
DATE_PARTS = {"year": "year", "month": "month", "weekday": "day_of_week", "hour": "hour"}


def profile(
    frame: pd.DataFrame,
    whole: pd.DataFrame,
    id_name: str | None,
    truth: Array,
    unseen: set[str],
    in_time: bool,
) -> Profile:
    """`frame` is a sample of `whole`. Its `truth`, `(rows, outputs)`, only tells codes apart."""
    found = Profile(len(whole), frozenset(frame), in_time=in_time)
    useful = {
        str(name): column
        for name, column in frame.items()
        if column.nunique(dropna=False) > 1 or whole[name].nunique(dropna=False) > 1
    }
    if constant := [name for name in frame if name not in useful]:
        found.steps.append(
            ("These are the same in every row.", {"use": "drop", "columns": constant})
        )
    _add_gaps([name for name, column in useful.items() if kind_of(column) == "date"], found)
    texts, counts = Texts(found, unseen), dict[str, int]()
    for name, column in useful.items():
        if kind_of(column) == "date":
            _add_date(name, column, found)
        elif name != id_name and (period := period_in(column)):
            _add_period(name, period, found)
            add_even_steps(Formula(period.number).evaluate(frame).rename(name), found)
        elif kind_of(column) == "text":
            texts.add(column, whole[name], name == id_name)
        elif name != id_name and name in unseen:
            texts.drop(name)
        elif name != id_name:
            found.numbers.append(name)
            counts[name] = column.nunique()
    found.steps += found.named_apart(texts.steps())
    found.codes = codes_among(counts, frame, whole, truth)
    found.quantities = {name: count for name, count in counts.items() if name not in found.codes}
    return found


def is_skewed(target: Target) -> bool:
    """Whether it is an amount with a long tail, such as a price."""
    if target.task != "regression" or target.values.min() < 0:
        return False
    return bool(pd.Series(target.values).skew() > LONG_TAIL)


def add_even_steps(time: pd.Series, found: Profile) -> None:
    if formula := evenly(time):
        step = {"use": "formula", "define": {time.name: formula}}
        found.steps.append(("In even steps, so that a trend takes no leap at New Year.", step))


def _add_gaps(dates: list[str], found: Profile) -> None:
    dates = dates[:MOST_COMPARED_DATES]
    gaps = [f"{first}_minus_{second}" for first, second in combinations(dates, 2)]
    if gaps and found.given.isdisjoint(gaps):
        found.steps.append(("The time between two dates.", {"use": "pairwise", "columns": dates}))
        found.numbers += gaps


def _add_period(name: str, period: Period, found: Profile) -> None:
    """As a category, each later period would be a new level."""
    season = {own: period.season for own in [f"{name}_season"] if own not in found.given}
    step = {"use": "formula", "define": season | {name: period.number}}
    found.steps.append(("A period's place in its year, and in time.", step))
    found.numbers += [*season, name]
    found.cycles += season


def _add_date(name: str, column: pd.Series, found: Profile) -> None:
    # Among known dates, `days` shows a payday. Later dates need the day of the month for that.
    recurs = found.in_time and column.dt.to_period("M").nunique() >= FEWEST_MONTHS
    wanted = DATE_PARTS | ({"day": "day"} if recurs else {})
    if found.in_time:  # Beside `days`, a later year would throw a linear model off.
        del wanted["year"]
    parts = [part for part, field in wanted.items() if getattr(column.dt, field).nunique() > 1]
    parts = [part for part in (*parts, "days") if f"{name}_{part}" not in found.given]
    if not parts:
        return
    step = {"use": "date_parts", "columns": [name], "parts": parts}
    found.steps.append(("The parts of the date that vary.", step))
    found.numbers += [f"{name}_{part}" for part in step["parts"]]
    found.cycles += [f"{name}_{part}" for part in parts if part not in ("year", "day", "days")]
