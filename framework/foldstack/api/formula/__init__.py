"""Formulas over columns, parsed against an allow-list."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator

from foldstack.api.columns import find_column
from foldstack.api.formula.slips import refuse_slips
from foldstack.api.formula.syntax import MAX_LENGTH, Apply, parse, quote
from foldstack.api.formula.values import Value
from foldstack.errors import InputError, did_you_mean


class Formula:
    """Raises InputError for text that is not an allowed formula."""

    names: tuple[str, ...]
    """The columns that it reads, as written."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"The formula is longer than {MAX_LENGTH:,} characters. Split it up.")
        self.text = text
        self._source = text.encode(errors="replace")
        self._program = parse(self._source)
        self.names = tuple(dict.fromkeys(item for item in self._program if isinstance(item, str)))

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.text,)

    def evaluate(
        self, rows: pd.DataFrame, defined: Mapping[str, pd.Series] | None = None
    ) -> pd.Series:
        """One value per row; a condition gives 1, 0 or missing. `defined` adds further columns."""
        return self._run(rows, defined or {}).column().set_axis(rows.index)

    def holds(self, rows: pd.DataFrame) -> pd.Series:
        """Where the condition is true. It is not where it depends on a missing value."""
        result = self._run(rows, {})
        if result.kind != "condition":
            raise InputError(f"{quote(self._source)} is no condition. Write one such as x > 0.")
        return pd.Series(result.data == 1, index=rows.index)

    def _run(self, rows: pd.DataFrame, defined: Mapping[str, pd.Series]) -> Value:
        columns = {name: _read(name, rows, defined) for name in self.names}
        stack: list[Value] = []
        for item in self._program:
            if isinstance(item, Apply):
                stack[-item.operands :] = [self._apply(item, stack[-item.operands :])]
            else:
                stack.append(columns[item] if isinstance(item, str) else item)
        (result,) = stack
        return replace(result, data=np.broadcast_to(result.data, len(rows)).copy())

    def _apply(self, item: Apply, operands: list[Value]) -> Value:
        try:
            with np.errstate(all="ignore"):
                return item.operation(*operands)
        except InputError as error:
            raise InputError(f"{quote(self._source, item.span)} {error}") from None


def _read(name: str, rows: pd.DataFrame, defined: Mapping[str, pd.Series]) -> Value:
    known = [name] if name in defined or name in rows else [*rows.columns, *defined]
    if (found := find_column(name, known)) is None:
        raise InputError(f'There is no column "{name}".{did_you_mean(name, known)}')
    return Value.of_column(defined[found] if found in defined else rows[found])


def _parses(text: str) -> str:
    try:
        Formula(text)
        refuse_slips(text)
    except InputError as error:
        raise ValueError(error.message) from None
    return text


FormulaText = Annotated[str, AfterValidator(_parses)]
"""A field that holds a formula, which is checked when the recipe is read."""
