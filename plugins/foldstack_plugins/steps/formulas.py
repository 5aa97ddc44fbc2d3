"""Columns defined by formulas."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Formula, FormulaText, InputError, NewColumns, Step, find_column
from foldstack_plugins.steps.making import limit_columns


class Formulas(Step):
    """Define columns by formulas. Each may use those above it, or redefine an existing column."""

    name = "formula"
    learns = "nothing"

    define: dict[str, FormulaText] = Field(description="Each new column's name and its formula.")

    def reads(self) -> Iterable[str]:
        return list(self._first_readers())

    def place_of(self, column: str) -> tuple[str, ...]:
        return ("define", self._first_readers()[column])

    def _first_readers(self) -> dict[str, str]:
        """For each column taken from the table, the first definition that reads it."""
        readers: dict[str, str] = {}
        defined: dict[str, None] = {}
        for name, text in self.define.items():
            for read in Formula(text).names:
                if find_column(read, defined) is None:
                    readers.setdefault(read, name)
            defined[name] = None
        return readers

    def fit(self, rows: pd.DataFrame, seed: int) -> list[str]:
        limit_columns(len(self.define), "define")
        # With a prefix, the new column has another name and so redefines nothing.
        return [name for name in self.define if name in rows and not self.prefix]

    def replaces(self, state: list[str]) -> Iterable[str]:
        return state

    def transform(self, state: list[str], rows: pd.DataFrame) -> NewColumns:
        made: dict[str, pd.Series] = {}
        finite: dict[str, pd.Series] = {}
        for name, text in self.define.items():
            try:
                column = made[name] = Formula(text).evaluate(rows, finite)
            except InputError as error:
                raise error.under("define", name) from None
            # Later formulas see what later steps will: infinity as missing.
            overflows = column.dtype.kind == "f" and np.isinf(column).any()
            finite[name] = column.mask(np.isinf(column)) if overflows else column
        return made
