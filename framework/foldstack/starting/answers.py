"""What the files leave open about the answers: the positive class, their spelling, and outcomes."""

from functools import cache

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, as_text, kind_of, loose
from foldstack.api.levels import distinct
from foldstack.starting.profile import words_of
from foldstack.starting.times import later_times
from foldstack.tables.dataset import BEYOND_CHANCE
from foldstack.tables.labels import find_label

DENIALS = {"no", "not", "non", "false", "negative"}
PLAIN_PAIRS = ({"no", "yes"}, {"n", "y"}, {"false", "true"}, {"f", "t"})
PLACEHOLDERS = (0, -1, -999)
SHORTEST_STEM = 4


def positive_class(target: pd.Series) -> str | None:
    """None if it goes without saying. With no clue it is the last in order, as in any recipe."""
    labels = list(map(str, distinct(target)))
    if kind_of(target) != "text" or len(labels) != 2 or set(map(loose, labels)) in PLAIN_PAIRS:
        return None

    named = " ".join(words_of(str(target.name))).removesuffix(" or not").split()

    def is_named(word: str) -> bool:
        """`Churned` is, by `churn`."""
        return word in named or any(len(n) >= SHORTEST_STEM and word.startswith(n) for n in named)

    def merit(label: str, other: str) -> tuple[int, bool]:
        words = set(words_of(label))
        denies = DENIALS & words or loose(label) in (
            f"{start}{loose(other)}" for start in ("un", "dis", "non", "not", "no")
        )
        return len(words) * all(map(is_named, words)), not denies

    first, last = labels
    return first if merit(first, last) > merit(last, first) else last


def foreign_labels(target: pd.Series, shown: pd.Series) -> list[str]:
    """The sample's labels, if none is a class. A single one is only a placeholder."""
    classes, labels = (tuple(distinct(as_text(column))) for column in (target, shown))
    is_foreign = 1 < len(labels) <= len(classes)
    return [*labels] if is_foreign and all(find_label(x, classes) is None for x in labels) else []


def masked_outcomes(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """Numbers that the test rows hold only a placeholder for, as they do for the target."""

    def is_masked(name: str) -> bool:
        ours, theirs = train[name], test[name]
        if kind_of(ours) != "numeric" or (value := theirs.iloc[0]) not in PLACEHOLDERS:
            return False
        others = (ours.dropna() != value).sum() / len(ours) * len(test)
        # What never exceeds it may be a time that counts up to the test rows.
        if not ((theirs == value).all() and ours.max() > value and others >= BEYOND_CHANCE):
            return False
        if ours.nunique() < 2:
            return False
        if not (times := later()):
            return True
        # A later period may have no holiday or no snow, if training has such stretches too.
        differs = (ours != value).to_numpy()[np.argsort(as_number(times[0].train), stable=True)]
        longest = np.bincount(differs.cumsum()[~differs], minlength=1).max()
        return bool(longest < min(len(test), len(ours) / 2) / 2)

    later = cache(lambda: later_times(train, test, None))
    return [name for name in map(str, train) if name in test and len(test) and is_masked(name)]
