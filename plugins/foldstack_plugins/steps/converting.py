"""From text to numbers, and back."""

import re
from typing import Literal

import pandas as pd
from pydantic import Field

from foldstack.api import Formula, as_text, distinct, kind_of
from foldstack_plugins.steps.making import Rewriting

# A mark is decimal for certain if it is the last, and does not set off a group of thousands.
DECIMAL_MARK = re.compile(r"\d([.,])(?:\d\d?|\d{4,})(?![.,]?\d)|(?<![\d.,])0([.,])\d")


class ToNumber(Rewriting):
    """Take the first number in a text, such as `10.65%`, `W01`, `$1,200` or `36 months`.

    Text without a number becomes missing. A date becomes the days since 1970.
    """

    name = "to_number"
    suffix = "number"

    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark. By default a point, unless the values show a comma."
    )

    def learn(self, column: pd.Series) -> str:
        if self.decimal or kind_of(column) != "text":
            return self.decimal or "."
        found = map(DECIMAL_MARK.search, distinct(column).tolist())
        marks = [mark[1] or mark[2] for mark in found if mark]
        return "," if marks.count(",") > marks.count(".") else "."

    def rewrite(self, learned: str, column: pd.Series) -> pd.Series:
        return Formula(f"number(x, '{learned}')").evaluate(column.to_frame("x"))


class ToText(Rewriting):
    """Turn numbers or dates into text, so that models take them as categories."""

    name = "to_text"
    suffix = "text"

    def rewrite(self, learned: None, column: pd.Series) -> pd.Series:
        return as_text(column)
