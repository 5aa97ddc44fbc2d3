"""Steps that remove columns without reading the target."""

import hashlib
from collections.abc import Iterable
from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Columns, Names, NewColumns, Picks, Step, distinct, kind_of, positions


class Drop(Step):
    """Remove columns."""

    name = "drop"
    learns: ClassVar[Literal["nothing", "overall"]] = "nothing"

    columns: Annotated[Names, Picks(needed=False)] = Field(
        description="Names, globs, or `text`, `numeric` or `date`."
    )

    def fit(self, rows: pd.DataFrame, seed: int) -> list[str]:
        return self.columns

    def transform(self, state: list[str], rows: pd.DataFrame) -> NewColumns:
        return {}

    def replaces(self, state: list[str]) -> Iterable[str]:
        return state


class DropRedundant(Drop):
    """Remove columns that are constant, or equal to an earlier one, in the training rows.

    A column with one value and some blanks is not constant.
    """

    name = "drop_redundant"
    learns = "overall"

    columns: Columns = Field(["*"], description="The columns to examine.")

    def fit(self, rows: pd.DataFrame, seed: int) -> list[str]:
        redundant, seen = [], set()
        for name in self.columns:
            values = distinct(rows[name])
            codes = positions(values, rows[name]).astype(np.int64)
            content = (kind_of(rows[name]), hashlib.sha256(codes.data).digest(), *values.tolist())
            if (codes == codes[:1]).all() or content in seen:
                redundant.append(name)
            seen.add(content)
        return redundant
