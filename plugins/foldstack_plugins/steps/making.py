"""What several steps share: how they name, limit and gather the columns that they make."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import (
    MAX_COLUMNS,
    Array,
    Encoder,
    InputError,
    NewColumns,
    Step,
    Target,
    as_number,
)

NUMERIC_COLUMNS = "Names or globs of numeric columns, or `numeric`."


def key_name(key: list[str]) -> str:
    return "__".join(key)


def limit_columns(count: int, field: str = "columns") -> None:
    if count > MAX_COLUMNS:
        # A count of combinations can have thousands of digits.
        asked = f"{count:,}" if count < 10**12 else "over a trillion"
        raise InputError(
            f"This would make {asked} columns, and the limit is {MAX_COLUMNS:,}. Ask for fewer.",
            (field,),
        )


def gather(columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Named columns as a mapping, in which none silently takes the place of another."""
    made: dict[str, Any] = {}
    for name, column in columns:
        if name in made:
            raise InputError(f'This would make two columns called "{name}".')
        made[name] = column
    return made


def output_names(stem: str, target: Target) -> list[str]:
    """For a prediction's columns. Many classes get one each, with the class as a suffix."""
    return [f"{stem}_{label}" for label in target.classes] if target.outputs > 1 else [stem]


def by_output(names: list[str], predicted: Array) -> Iterable[tuple[str, Array]]:
    return zip(names, predicted.reshape(-1, len(names)).T, strict=True)


def matrix(rows: pd.DataFrame, columns: list[str]) -> Array:
    """Numeric or date columns as `(rows, columns)` float64."""
    return np.array([as_number(rows[name]) for name in columns]).reshape(len(columns), len(rows)).T


def text_column(codes: Array, labels: Iterable[str]) -> pd.Categorical:
    """Each row's label, where a code of -1 is missing. Labels may repeat."""
    merged, levels = pd.factorize(pd.Index(list(labels), dtype=str), sort=True)
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], levels)


class MaySeeTest(Step):
    """Mix in to let the recipe say whether a step learns from the test rows."""

    include_test: bool = Field(False, description="Learn from the rows to be predicted as well.")

    def sees_test(self) -> bool:
        return self.include_test


class Rewriting(Encoder):
    """Makes one column from each. It takes the original's name, or beside it gets a suffix."""

    suffix: ClassVar[str]

    def learn(self, column: pd.Series) -> Any:
        return None

    @abstractmethod
    def rewrite(self, learned: Any, column: pd.Series) -> Any: ...

    def fit(self, rows: pd.DataFrame, seed: int) -> dict[str, Any]:
        return {name: self.learn(rows[name]) for name in self.columns}

    def transform(self, state: dict[str, Any], rows: pd.DataFrame) -> NewColumns:
        return {
            f"{name}_{self.suffix}" if self.keep else name: self.rewrite(learned, rows[name])
            for name, learned in state.items()
        }
