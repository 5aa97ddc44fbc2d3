"""Combinations of columns as categories of their own."""

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import InputError, Levels, NewColumns, Step, as_text
from foldstack_plugins.encoders.keys import Keyed, Sizes
from foldstack_plugins.steps.making import key_name, text_column

MAX_LABEL = 100_000


class Cross(Keyed, Step):
    """Add a text column `A__B` for each key, with levels such as `red|7`."""

    name = "cross"

    combine: Sizes = Field(["all"], description="Key sizes: 2 for each pair, and so on, or `all`.")

    def transform(self, state: None, rows: pd.DataFrame) -> NewColumns:
        return {key_name(key): _cross(rows[key]) for key in self.keys() if len(key) > 1}


def _cross(key: pd.DataFrame) -> pd.Categorical:
    levels, codes = Levels.learn(key)
    examples = np.empty(len(levels), np.intp)
    examples[codes] = np.arange(len(key))
    pieces = [_pieces(column.iloc[examples]) for _, column in key.items()]
    if sum(max(map(len, labels), default=0) for labels in pieces) > MAX_LABEL:
        raise InputError(f"A level would have more than {MAX_LABEL:,} characters.", ("columns",))
    return text_column(codes, map("|".join, zip(*pieces, strict=True)))


def _pieces(column: pd.Series) -> list[str]:
    """Each value as text, escaped so that different combinations never read alike."""
    text = as_text(column).array
    labels = [x.replace("\\", "\\\\").replace("|", "\\|") for x in text.categories.tolist()]
    return list(np.array([*labels, ""], dtype=object)[text.codes])
