"""What the files leave open about the answers: the positive class, their spelling, and outcomes."""

import pandas as pd

from foldstack.api.columns import as_text, kind_of, loose
from foldstack.api.levels import distinct
from foldstack.starting.profile import words_of
from foldstack.tables.labels import find_label

DENIALS = {"no", "not", "non", "false", "negative"}
PLAIN_PAIRS = ({"no", "yes"}, {"n", "y"}, {"false", "true"}, {"f", "t"})
PLACEHOLDERS = (0, -1, -999)
FEWEST_OUTCOME_VALUES, FEWEST_TEST_ROWS, MOST_LIKE_PLACEHOLDER = 10, 30, 0.5


def positive_class(target: pd.Series) -> str | None:
    """None if it goes without saying. With no clue it is the last in order, as in any recipe."""
    labels = list(map(str, distinct(target)))
    if kind_of(target) != "text" or len(labels) != 2 or set(map(loose, labels)) in PLAIN_PAIRS:
        return None

    def merit(label: str, other: str) -> tuple[int, bool]:
        words = set(words_of(label))
        denies = DENIALS & words or loose(label) in (
            f"{start}{loose(other)}" for start in ("un", "dis", "non", "not", "no")
        )
        return len(words) * (words <= set(words_of(str(target.name)))), not denies

    first, last = labels
    return first if merit(first, last) > merit(last, first) else last


def foreign_labels(target: pd.Series, shown: pd.Series) -> list[str]:
    """The sample's labels, if none is a class. A single one is only a placeholder."""
    classes, labels = (tuple(distinct(as_text(column))) for column in (target, shown))
    is_foreign = 1 < len(labels) <= len(classes)
    return [*labels] if is_foreign and all(find_label(x, classes) is None for x in labels) else []


def masked_outcomes(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """Quantities that the test rows hold only a placeholder for, as they do for the target."""

    def is_masked(name: str) -> bool:
        ours, theirs = train[name], test[name]
        if kind_of(ours) != "numeric" or (value := theirs.iloc[0]) not in PLACEHOLDERS:
            return False
        return bool(
            (theirs == value).all()
            and ours.max() > value  # Otherwise it may be a time that counts up to the test rows.
            and (ours == value).mean() < MOST_LIKE_PLACEHOLDER
            and ours.nunique() >= FEWEST_OUTCOME_VALUES
        )

    shared = [name for name in map(str, train) if name in test]
    return list(filter(is_masked, shared)) if len(test) >= FEWEST_TEST_ROWS else []
