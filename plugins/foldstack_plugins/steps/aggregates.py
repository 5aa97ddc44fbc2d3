"""The aggregates that a recipe may name, for groups, rows and windows alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

from foldstack.api import Array, InputError, Levels, Names, as_number, did_you_mean, kind_of

NAMED = ("mean", "median", "min", "max", "sum", "std", "var", "skew", "count", "nunique")
COUNTS = ("count", "nunique")
PERCENTILE = re.compile(r"q([0-9]{1,2})")
DESCRIPTION = f"Any of {', '.join(NAMED)}, or a percentile such as q90."


def _known(names: list[str]) -> list[str]:
    for name in names:
        if name not in NAMED and not PERCENTILE.fullmatch(name):
            raise ValueError(
                f'There is no aggregate "{name}".{did_you_mean(name, (*NAMED, "q90"))}'
            )
    return list(dict.fromkeys(names))


Aggregates = Annotated[Names, Field(min_length=1), AfterValidator(_known)]


def aggregate(values: Any, name: str, **options: Any) -> Array:
    """The named aggregate of a pandas frame, grouping or window. Blanks are skipped."""
    if percentile := PERCENTILE.fullmatch(name):
        return np.asarray(values.quantile(int(percentile[1]) / 100, **options), np.float64)
    return np.asarray(getattr(values, name)(**options), np.float64)


def measurable(column: pd.Series, aggregates: list[str]) -> Array:
    """A column as numbers to aggregate. Text can only be counted, so its codes will do."""
    if kind_of(column) != "text":
        return as_number(column)
    if unfit := [name for name in aggregates if name not in COUNTS]:
        raise InputError(
            f'"{column.name}" is text and has no {unfit[0]}. Use count or nunique.', ("aggregates",)
        )
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes)


@dataclass(frozen=True)
class GroupTable:
    """Aggregates of columns for each level of a key. The last entry is for unseen levels."""

    levels: Levels
    figures: dict[tuple[str, str], Array]

    @classmethod
    def learn(cls, key: pd.DataFrame, values: pd.DataFrame, aggregates: list[str]) -> Self:
        levels, codes = Levels.learn(key)
        seen = np.flatnonzero(np.bincount(codes))
        figures = {}
        for column in values:
            groups = pd.Series(measurable(values[column], aggregates)).groupby(codes)
            for name in aggregates:
                figure = np.full(len(levels) + 1, 0.0 if name in COUNTS else np.nan)
                figure[seen] = aggregate(groups, name)
                figures[column, name] = figure
        return cls(levels, figures)

    def look_up(self, key: pd.DataFrame) -> Iterator[tuple[str, str, Array]]:
        """Each column's name, an aggregate's name, and its value for each row of the key."""
        codes = self.levels.codes(key)
        for (column, name), figure in self.figures.items():
            yield column, name, figure[codes]
