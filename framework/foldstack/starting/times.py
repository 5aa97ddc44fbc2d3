"""Finds the times by which the test rows come after the training rows."""

import re
from typing import Any

import pandas as pd

from foldstack.api.columns import kind_of
from foldstack.starting.periods import period_formulas
from foldstack.starting.profile import words_of
from foldstack.starting.sides import Sides, quoted

# The first time only trains, the second trains the blend, and the third scores it.
FEWEST_TIMES, ENOUGH_TIMES = 3, 6
# Among many columns, fewer test rows would lie beyond the training rows by chance.
FEWEST_TEST_ROWS = 10
END = 0.99
MOST_UNTIMED = 0.05
TIME_WORDS = frozenset({
    "t", "dt", "time", "timestamp", "date", "datetime", "second", "minute", "hour", "day",
    "week", "month", "quarter", "year", "season", "period", "epoch", "era", "step",
})  # fmt: skip
THINGS = "row|subject|patient|user|customer|store|school|group|item|session"
MAYBE_LABEL = re.compile(rf".*(id| no| nbr|index|unnamed|{THINGS})")
# `spend_per_customer` is a quantity, and so may `paid` or `price_index` be.
SURE_LABEL = re.compile(rf".* (id|no|nbr)| ({THINGS})(id)?")


class Time(Sides):
    def is_usable(self) -> bool:
        most_blank = MOST_UNTIMED if quoted(self.train.name) else 0  # A formula leaves them out.
        return bool(self.train.isna().mean() <= most_blank and self.train.nunique() >= FEWEST_TIMES)

    def merit(self) -> tuple[bool, bool, float, int]:
        """An order date splits the rows more cleanly than the due date that follows from it."""
        share = float((self.test >= _end(self.train)).mean())
        count = min(ENOUGH_TIMES, int(self.train.nunique()))
        return kind_of(self.train) == "date", is_named_time(self.train.name), share, count


def later_times(train: pd.DataFrame, test: pd.DataFrame, id_name: str | None) -> list[Time]:
    """The likeliest first."""
    formulas = period_formulas(train[[name for name in train if name in test]])
    periods = (Time.of_formula("time_order", formula, train, test) for formula in formulas)
    times = (*Time.of_columns(train, test), *periods)
    later = (time for time in times if _is_later(time.train, time.test, time.train.name == id_name))
    return sorted(later, key=Time.merit, reverse=True)


def _end(train: pd.Series) -> Any:
    """A quantile, so that one mistyped date does not move it."""
    return train.quantile(END, "higher")


def is_label(name: object, pattern: re.Pattern[str] = SURE_LABEL) -> bool:
    """Whether numbers under this name tell things apart, and measure nothing."""
    words = "".join(f" {word}" for word in words_of(str(name)))
    return bool(pattern.fullmatch(words)) and not is_named_time(name)


def is_named_time(name: object) -> bool:
    return any(word.removesuffix("s") in TIME_WORDS for word in words_of(str(name)))


def _is_later(train: pd.Series, test: pd.Series, is_id: bool) -> bool:
    if kind_of(train) == "text" or (known := train.dropna()).empty or test.empty:
        return False
    if (test > _end(known)).mean() <= 0.5 or known.nunique() < 2:
        return False
    if kind_of(train) == "date" or is_named_time(train.name):
        return True
    # Rows and groups are often numbered in order, with those for testing last.
    counts_rows = known.is_unique and (known.sort_values().diff() == 1).mean() > 0.5
    if is_id or counts_rows or is_label(train.name, MAYBE_LABEL):
        return False
    return len(test) >= FEWEST_TEST_ROWS and known.nunique() >= FEWEST_TIMES
