"""Out-of-fold predictions of a model that may have been picked from several trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldstack.api.component import Array
from foldstack.api.splitter import Split
from foldstack.scoring.judge import Judge


@dataclass(frozen=True)
class Contender:
    """The best trial's own score flatters, so each split picks its trial without its own rows."""

    honest: Array
    """Each row as predicted by the trial that the other rows picked."""
    by_split: list[Array]
    """The trial that each split's training rows picked."""
    final: Array
    """The trial that all rows picked, and that predicts the test rows."""
    choice: int = 0
    is_nested: bool = False
    """Whether no fit behind a split's predictions has learned from its validation rows."""

    @property
    def is_settled(self) -> bool:
        """Whether no split has picked anything but the final choice."""
        return all(picked is self.final for picked in self.by_split)

    def nested_as(self, trial: Self, splits: Sequence[Split]) -> Self:
        """With each split's training rows as this nested trial has them."""
        by_split = [each.copy() for each in self.by_split]
        for own, theirs, (train, _) in zip(by_split, trial.by_split, splits, strict=True):
            own[train] = theirs[train]
        return replace(self, by_split=by_split, is_nested=True)

    @classmethod
    def alone(cls, out_of_fold: Array, splits: Sequence[Split]) -> Self:
        return cls(out_of_fold, [out_of_fold] * len(splits), out_of_fold)

    @classmethod
    def best_of(
        cls, trials: Sequence[Array], keep: int, splits: Sequence[Split], judge: Judge
    ) -> list[Self]:
        """The best `keep` trials, the very best first."""

        def ranking(rows: Array | None) -> Array:
            return np.argsort([judge.loss(trial, rows) for trial in trials], kind="stable")

        overall, by_split = ranking(None), [ranking(train) for train, _ in splits]
        contenders = []
        for rank, choice in enumerate(overall[:keep]):
            picked = [trials[own[rank]] for own in by_split]
            # The first rows in time have none before them to pick by, and take trials as they came.
            honest = trials[rank].copy()
            for (_, valid), trial in zip(splits, picked, strict=True):
                honest[valid] = trial[valid]
            contenders.append(cls(honest, picked, trials[choice], int(choice)))
        return contenders
