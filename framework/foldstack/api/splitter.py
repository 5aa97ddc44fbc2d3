"""Validation schemes."""

from abc import abstractmethod
from typing import ClassVar

import pandas as pd

from foldstack.api.component import Array, Component
from foldstack.api.target import Target

Split = tuple[Array, Array]


class Splitter(Component):
    """Divides the training rows into folds. Fields of type `Column` get exact names first."""

    kind: ClassVar[str] = "splitter"

    @abstractmethod
    def split(self, rows: pd.DataFrame, target: Target, seed: int) -> list[list[Split]]:
        """For each repeat, the (training, validation) row positions of each fold.

        Within a repeat a row is validated at most once. Raise InputError for an impossible plan.
        """

    def group_column(self) -> str | None:
        """The column whose groups inner folds, the holdout and extra rows must keep apart."""
        return None

    def time_column(self) -> str | None:
        """The column whose order inner folds, the holdout and level two must follow."""
        return None

    def side_file(self) -> str | None:
        """A data file whose columns the core matches to the rows, by id, before `split`."""
        return None

    def bookkeeping(self) -> list[str]:
        """Columns that exist only to define the folds, and so are not features."""
        return []
