"""Folds that the user brings."""

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, Column, InputError, Split, Splitter, Target, distinct, positions
from foldstack_plugins.splitters.folds import MAX_FOLDS, group_codes, splits_of


class Given(Splitter):
    """Folds from a column of the training table, or of a file that is matched to it by id.

    Each distinct value is a fold, in sorted order. A row with no value only trains.
    """

    name = "given"

    column: Column = Field("fold", description="The column that holds each row's fold.")
    file: str | None = Field(None, description="A data file with the id and that column.")
    group: Column | None = Field(
        None, description="The groups that the folds keep together; by default, the folds."
    )
    feature: bool | None = Field(
        None,
        description="Whether models may use the column. By default they may, "
        "unless it comes from `file` or has `fold` in its name.",
    )

    def side_file(self) -> str | None:
        return self.file

    def group_column(self) -> str:
        return self.group or self.column

    def bookkeeping(self) -> list[str]:
        only_numbers_folds = self.file is not None or "fold" in self.column.casefold()
        is_feature = not only_numbers_folds if self.feature is None else self.feature
        return [] if is_feature else [self.column]

    def split(self, rows: pd.DataFrame, target: Target, seed: int) -> list[list[Split]]:
        folds = distinct(rows[self.column])
        if len(folds) > MAX_FOLDS:
            raise InputError(
                f'There can be {MAX_FOLDS:,} folds, and "{self.column}" has {len(folds):,} '
                "values. If those are groups, use group_kfold.",
                ("column",),
            )
        fold_of_row = positions(folds, rows[self.column])
        if len(np.unique(fold_of_row)) < 2:
            raise InputError(
                f'"{self.column}" is {folds[0] if len(folds) else "missing"} in all '
                f"{len(rows):,} rows. Give two folds or more, or one beside rows with no value.",
                ("column",),
            )
        if self.group is not None:
            self._check_groups(rows, self.group, fold_of_row)
        return [splits_of(fold_of_row)]

    def _check_groups(self, rows: pd.DataFrame, group: str, fold_of_row: Array) -> None:
        folds_met = pd.Series(fold_of_row).groupby(group_codes(rows, group)).transform("nunique")
        divided = rows[group][folds_met.to_numpy() > 1].unique()
        if len(divided):
            raise InputError(
                f'The folds in "{self.column}" divide {len(divided):,} of the groups in "{group}", '
                f"such as {divided[0]}. Give each group one fold, or remove group.",
                ("group",),
            )
