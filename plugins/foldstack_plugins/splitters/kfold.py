"""Shuffled K-fold, row for row as in scikit-learn, whose import would double a rerun's time."""

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, InputError, Target
from foldstack_plugins.splitters.folds import MAX_FOLDS, Repeated, strata


class RowFolds(Repeated):
    folds: int = Field(5, ge=2, le=MAX_FOLDS, description="The number of folds.")

    def turns(self, rows: int) -> Array:
        """The fold of each row if they were dealt in turn."""
        if rows < self.folds:
            raise InputError(
                f"{self.folds} folds need as many training rows, and there are {rows}. "
                "Use fewer folds.",
                ("folds",),
            )
        return np.arange(rows) % self.folds


class KFold(RowFolds):
    """Random folds of equal size: the rows of scikit-learn's shuffled `KFold`."""

    name = "kfold"

    def deal(self, rows: pd.DataFrame, target: Target, random: np.random.RandomState) -> Array:
        fold_of_row = np.empty(len(target), dtype=np.intp)
        fold_of_row[random.permutation(len(target))] = np.sort(self.turns(len(target)))
        return fold_of_row


class StratifiedKFold(RowFolds):
    """Random folds with equal shares of each class: the rows of shuffled `StratifiedKFold`.

    A regression target is stratified by its deciles.
    """

    name = "stratified_kfold"

    def deal(self, rows: pd.DataFrame, target: Target, random: np.random.RandomState) -> Array:
        turns = self.turns(len(target))
        # scikit-learn takes the classes in order of first appearance.
        codes, _ = pd.factorize(strata(target, self.folds))
        by_class = np.split(turns, np.cumsum(np.bincount(codes))[:-1])
        dealt = [random.permutation(np.sort(folds)) for folds in by_class]
        fold_of_row = np.empty_like(turns)
        fold_of_row[np.argsort(codes, kind="stable")] = np.concatenate(dealt)
        return fold_of_row
