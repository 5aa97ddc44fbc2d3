"""What the splitters share: from a fold number per row to the rows of each fold."""

from abc import abstractmethod

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, Levels, Split, Splitter, Target

MAX_FOLDS = 1000
MAX_BINS = 10


class Repeated(Splitter):
    """Deals all rows into folds at random, once per repeat."""

    repeats: int = Field(1, ge=1, le=100, description="How often to split, each time afresh.")

    @abstractmethod
    def deal(self, rows: pd.DataFrame, target: Target, random: np.random.RandomState) -> Array:
        """Each row's fold."""

    def split(self, rows: pd.DataFrame, target: Target, seed: int) -> list[list[Split]]:
        # One legacy generator runs through all repeats, as in scikit-learn.
        random = np.random.RandomState(seed)
        return [splits_of(self.deal(rows, target, random)) for _ in range(self.repeats)]


def splits_of(fold_of_row: Array) -> list[Split]:
    """A split for each fold from 0 up. Rows of fold -1 only train."""
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in range(fold_of_row.max() + 1)
    ]


def strata(target: Target, folds: int) -> Array:
    """Class codes, or for regression quantile bins with a row or more for every fold."""
    if target.task != "regression":
        return target.codes
    bins = min(MAX_BINS, max(1, len(target) // folds))
    edges = np.quantile(target.values, np.arange(1, bins) / bins)
    # A value that is an edge gets a bin of its own: it can be most of the rows, as zero often is.
    return np.searchsorted(edges, target.values) + np.searchsorted(edges, target.values, "right")


def group_codes(rows: pd.DataFrame, column: str) -> Array:
    """Each row's group, from 0 up. The rows with no value form one group."""
    return Levels.learn(rows[[column]])[1]
