"""A single split, for holdout blending."""

import math

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import InputError, Split, Splitter, Target
from foldstack_plugins.splitters.folds import splits_of


class Holdout(Splitter):
    """One fold: the rows of scikit-learn's `train_test_split`, stratified for classes.

    Base models learn from one part, and the meta-learner from their predictions for the other.
    A class of a single row only trains.
    """

    name = "holdout"

    share: float = Field(0.5, gt=0, lt=1, description="The share of the rows that is validated.")

    def split(self, rows: pd.DataFrame, target: Target, seed: int) -> list[list[Split]]:
        from sklearn.model_selection import train_test_split

        eligible, codes, needed = np.arange(len(target)), None, 1
        if target.task != "regression":
            eligible = np.flatnonzero(np.bincount(target.codes)[target.codes] > 1)
            codes = target.codes[eligible]
            needed = max(1, len(np.unique(codes)))
        size = math.ceil(self.share * len(eligible))
        if min(size, len(eligible) - size) < needed:
            raise InputError(
                f"A share of {self.share:g} validates {size:,} of {len(target):,} rows, and each "
                f"side needs at least {needed}. Use a share nearer to 0.5, or more rows.",
                ("share",),
            )
        _, validated = train_test_split(eligible, test_size=size, random_state=seed, stratify=codes)
        fold_of_row = np.full(len(target), -1)
        fold_of_row[validated] = 0
        return [splits_of(fold_of_row)]
