"""The run's folds and its sealed holdout."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldstack.api.component import Array
from foldstack.api.splitter import Split
from foldstack.folds.structure import Structure

INNER_FOLDS = 5
NESTED_FOLDS = 3


@dataclass(frozen=True, eq=False)
class Fold:
    label: str
    train: Array
    """The rows to learn from: with extra rows, and without those that `fit_where` excludes."""
    valid: Array


@dataclass(frozen=True)
class FoldPlan:
    repeats: list[list[Fold]]
    everything: Fold
    """All rows that may be learned from, and none to validate: for a refit."""
    holdout: Array
    level_two: list[Split]
    """Splits of the validated rows, on which all that follows the base models is scored."""
    structure: Structure
    seed: int

    @property
    def folds(self) -> list[Fold]:
        return [fold for repeat in self.repeats for fold in repeat]

    @property
    def in_time(self) -> bool:
        return self.structure.times is not None

    @cached_property
    def fold_of_row(self) -> Array:
        """In the first repeat; -1 for a row that is never validated."""
        numbers = np.full(self.structure.rows, -1)
        for number, fold in enumerate(self.repeats[0]):
            numbers[fold.valid] = number
        return numbers

    def advisers(self, fold: Fold) -> list[Fold]:
        """The folds whose learning curves may set this fold's tree count.

        They were validated on rows that this fold may learn from. Where there is no such fold,
        one is cut from its own training rows.
        """
        siblings = next((repeat for repeat in self.repeats if fold in repeat), self.repeats[0])
        if fold is self.everything:
            return siblings[-2:] if self.in_time else siblings
        if not len(fold.valid) or fold not in siblings:
            return [fold]
        if (times := self.structure.times) is not None:
            last = times[fold.train].max()
            siblings = [other for other in siblings if times[other.valid].max() <= last]
        return [other for other in siblings if other is not fold] or self._probe(fold)

    def within(self, fold: Fold, rows: Array) -> list[Fold]:
        """Folds that validate `rows` between them, and learn only from what this fold may."""
        both = np.union1d(fold.train, rows)
        splits = self.structure.take(both).splits(NESTED_FOLDS, self.seed)
        sides = [
            (np.intersect1d(both[train], fold.train), np.intersect1d(both[valid], rows))
            for train, valid in splits
        ]
        return [
            Fold(f"part {number} within {fold.label}", train, valid)
            for number, (train, valid) in enumerate(sides)
            if len(valid)
        ]

    def _probe(self, fold: Fold) -> list[Fold]:
        splits = self.structure.take(fold.train).splits(INNER_FOLDS, self.seed)
        train, valid = splits[-1] if splits else (slice(None), slice(None))
        return [Fold(f"a probe within {fold.label}", fold.train[train], fold.train[valid])]


def level_two_splits(splits: list[Split], structure: Structure, seed: int) -> list[Split]:
    """The first repeat's folds among the rows that have out-of-fold predictions."""
    covered = np.zeros(structure.rows, dtype=bool)
    for _, valid in splits:
        covered[valid] = True
    usable = [(train[covered[train]], valid) for train, valid in splits if covered[train].any()]
    if usable:
        return usable
    rows = np.flatnonzero(covered)
    inner = structure.take(rows).splits(INNER_FOLDS, seed)
    return [(rows[train], rows[valid]) for train, valid in inner]
