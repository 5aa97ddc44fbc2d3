"""One column, or one formula's values, in the training rows and in the test rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from foldstack.api.columns import find_column
from foldstack.api.formula import Formula


def quoted(name: object) -> str | None:
    """A column's name for a formula, which has no way to quote a backtick."""
    return None if "`" in str(name) else f"`{name}`"


@dataclass(frozen=True)
class Sides:
    train: pd.Series
    test: pd.Series
    """Without blanks."""
    formula: str | None = None

    @classmethod
    def of_columns(cls, train: pd.DataFrame, test: pd.DataFrame) -> Iterator[Self]:
        return (cls(train[name], test[name].dropna()) for name in train if name in test)

    @classmethod
    def of_formula(cls, name: str, formula: str, train: pd.DataFrame, test: pd.DataFrame) -> Self:
        while find_column(name, train):
            name += "2"
        ours, theirs = (Formula(formula).evaluate(rows).rename(name) for rows in (train, test))
        return cls(ours, theirs.dropna(), formula)

    def data_keys(self) -> dict[str, Any]:
        """What a recipe's `data` needs to have this column."""
        return {"derive": {self.train.name: self.formula}} if self.formula else {}
