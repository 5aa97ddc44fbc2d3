"""Columns that look like parts of one whole, such as `day_cost`, `night_cost` and `extra_cost`."""

import pandas as pd

from foldstack.starting.profile import Profile, words_of

FEWEST_PARTS, MOST_PARTS, MOST_TOTALS = 3, 40, 8
# A total of parts that vary less than this, beside the largest, only repeats the largest.
LEAST_SPREAD = 0.1


def add_totals(frame: pd.DataFrame, found: Profile) -> None:
    """The target plays no part, so the many ways to group columns cannot flatter the score."""
    totals: dict[tuple[str, ...], str] = {}
    for word, parts in _by_word(list(found.quantities)).items():
        if FEWEST_PARTS <= len(parts) <= MOST_PARTS and f"{word}_row_sum" not in found.given:
            largest, second = frame[parts].std().fillna(0).nlargest(2)
            if second > LEAST_SPREAD * largest:
                totals.setdefault(tuple(parts), word)
    for place, (summed, word) in enumerate(list(totals.items())[:MOST_TOTALS]):
        why = "Columns that share a word may be parts of a total, which trees are slow to learn."
        step = {"use": "row_stats", "columns": [*summed], "aggregates": ["sum"]}
        found.steps.append(("" if place else why, step | {"prefix": f"{word}_"}))
        found.numbers.append(f"{word}_row_sum")


def _by_word(names: list[str]) -> dict[str, list[str]]:
    """A unit or a kind stands first or last in a name. Numbers only count the parts."""
    families: dict[str, list[str]] = {}
    for name in names:
        words = words_of(name)
        for word in dict.fromkeys(words[-1:] + words[:1]):
            families.setdefault(word, []).append(name)
    return families
