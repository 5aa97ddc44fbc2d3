"""Whole numbers among the levels of text, which a file with blanks may write as `2.0` for `2`."""

import re
from collections.abc import Mapping

import pandas as pd

from foldstack.api.columns import as_text
from foldstack.tables.shaping import with_columns

MOST_LEVELS = 1000
WHOLE_NUMBER = re.compile(r"(-?\d+)(?:\.0+)?")
TRUTHS = {"True": "1", "False": "0"}

Spellings = Mapping[str, list[str]]
"""For each text column, its levels that are whole numbers."""


def spellings_in(frames: list[pd.DataFrame]) -> Spellings:
    found: dict[str, list[str]] = {}
    for frame in frames:
        for name, column in frame.select_dtypes("category").items():
            if len(levels := column.cat.categories) <= MOST_LEVELS:
                found.setdefault(str(name), []).extend(filter(_number, levels))
    return {name: levels for name, levels in found.items() if levels}


def respelled(frame: pd.DataFrame, known: Spellings) -> pd.DataFrame:
    """With the known spelling in place of a new one of the same number."""
    changed = {}
    for name, own in spellings_in([frame[[name for name in known if name in frame]]]).items():
        by_number = {_number(level): level for level in known[name]}
        new = set(own).difference(known[name])
        if swaps := {level: by_number[n] for level in new if (n := _number(level)) in by_number}:
            levels = frame[name].cat.categories
            changed[name] = as_text(
                frame[name].map({level: swaps.get(level, level) for level in levels})
            )
    return with_columns(frame, changed) if changed else frame


def _number(level: str) -> str | None:
    return found[1] if (found := WHOLE_NUMBER.fullmatch(level)) else TRUTHS.get(level)
