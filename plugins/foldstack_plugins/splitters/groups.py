"""Folds that keep each group of rows together."""

from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from foldstack.api import Array, Column, InputError, Target
from foldstack_plugins.splitters.folds import MAX_FOLDS, Repeated, group_codes, strata


class GroupKFold(Repeated):
    """Random folds of about equal size, with all rows of a group in one fold."""

    name = "group_kfold"

    group: Column = Field(description="The column of groups. Missing values form one group.")
    folds: Annotated[int, Field(ge=2, le=MAX_FOLDS)] | Literal["all"] = Field(
        5, description="The number of folds, or `all` to leave out one group at a time."
    )

    @model_validator(mode="after")
    def _repeats_can_differ(self) -> Self:
        if self.folds == "all" and self.repeats > 1:
            raise ValueError("With folds: all, every repeat would be the same. Remove repeats.")
        return self

    def group_column(self) -> str:
        return self.group

    def deal(self, rows: pd.DataFrame, target: Target, random: np.random.RandomState) -> Array:
        groups = group_codes(rows, self.group)
        count = int(groups.max()) + 1
        folds = count if self.folds == "all" else self.folds
        has = f'"{self.group}" has {count:,}'
        if count < 2:
            raise InputError(f"Folds need two groups, and {has}. Name another column.", ("group",))
        if folds > count:
            raise InputError(
                f"{folds} folds need as many groups, and {has}. Use at most {count} folds.",
                ("folds",),
            )
        if folds > MAX_FOLDS:
            raise InputError(
                f"There can be {MAX_FOLDS:,} folds, and {has} groups. Give a number, such as 5.",
                ("folds",),
            )
        if folds == count:
            return groups
        return np.asarray(_balance(self.loads(groups, target, folds), folds, random)[groups])

    def loads(self, groups: Array, target: Target, folds: int) -> Array:
        """`(groups, quantities)`: each group's share of what the folds should have equally."""
        return np.bincount(groups)[:, None] / len(groups)


class StratifiedGroupKFold(GroupKFold):
    """Like `group_kfold`, with each class spread over the folds as evenly as the groups allow.

    A regression target is stratified by its deciles.
    """

    name = "stratified_group_kfold"

    def loads(self, groups: Array, target: Target, folds: int) -> Array:
        codes, classes = pd.factorize(strata(target, folds))
        counts = np.zeros((groups.max() + 1, len(classes)))
        np.add.at(counts, (groups, codes), 1)
        return np.hstack([super().loads(groups, target, folds), counts / counts.sum(axis=0)])


def _balance(loads: Array, folds: int, random: np.random.RandomState) -> Array:
    """Each group's fold: heavy groups first, each to the fold that has least of what it brings.

    scikit-learn's shuffled splitters ignore the groups' sizes, or can leave a fold empty.
    """
    # Without the jitter, groups of distinct sizes would give the same folds in every repeat.
    heaviness = loads.max(axis=1) * random.uniform(1, 3, len(loads))
    held = np.zeros((folds, loads.shape[1]))
    fold_of_group = np.empty(len(loads), dtype=np.intp)
    for group in np.argsort(-heaviness, kind="stable"):
        fold_of_group[group] = fold = (held @ loads[group]).argmin()
        held[fold] += loads[group]
    return fold_of_group
