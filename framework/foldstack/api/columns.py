"""Column kinds, and the field types through which a recipe names columns.

Every table has three kinds of column: `numeric` (any NumPy integer or float type, NaN for
missing), `text` (a pandas categorical of strings) and `date` (`datetime64[us]`, no time zone).
Two tables need not share a categorical's codes: match levels by value, with `positions`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from foldstack.api.component import Array

Kind = Literal["numeric", "text", "date"]
KINDS: tuple[Kind, ...] = ("numeric", "text", "date")
MAX_COLUMNS = 20_000


@dataclass(frozen=True)
class Picks:
    """Marks a field that names columns. The core swaps in exact names before the step runs.

    A column of another kind than `kinds` is an error if named, and skipped by a glob.
    The field may hold a name, a list, or lists and mappings of those (the values are resolved).
    """

    kinds: tuple[Kind, ...] = KINDS
    outcomes: bool = False
    patterns: bool = True
    """Whether globs and the words `text`, `numeric` and `date` apply."""
    needed: bool = True
    """If not, a column that is no feature anyway, such as an outcome, is skipped when named."""


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[list[str], BeforeValidator(as_list)]
Columns = Annotated[Names, Picks()]
NumericColumns = Annotated[Names, Picks(("numeric",))]
TextColumns = Annotated[Names, Picks(("text",))]
DateColumns = Annotated[Names, Picks(("date",))]
Outcomes = Annotated[Names, Picks(("numeric",), outcomes=True)]
Column = Annotated[str, Picks(patterns=False)]


def kind_of(column: pd.Series) -> Kind:
    if column.dtype.kind == "M":
        return "date"
    return "numeric" if column.dtype.kind in "biuf" else "text"


@lru_cache(maxsize=2 * MAX_COLUMNS)
def loose(name: str) -> str:
    """A column name without the differences of letter case and spacing that people type."""
    return re.sub(r"[\s_]+", "", name).casefold()


def find_column(name: str, among: Iterable[str]) -> str | None:
    """The column of this exact name, or else the only one that is spelled loosely alike."""
    names = among if isinstance(among, Mapping) else dict.fromkeys(among)
    if name in names:
        return name
    wanted = loose(name)
    alike = [other for other in names if loose(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def as_number(column: pd.Series) -> Array:
    """A numeric or date column as float64; a date counts days since 1970."""
    if kind_of(column) == "date":
        column = (column - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))


def as_text(column: pd.Series) -> pd.Series:
    """Any column as a text column. Whole numbers read `1`, not `1.0`."""
    codes, values = pd.factorize(column)
    names = [str(int(v)) if isinstance(v, float) and v.is_integer() else str(v) for v in values]
    merged, levels = pd.factorize(pd.Index(names, dtype=str), sort=True)
    text = pd.Categorical.from_codes(np.append(merged, -1)[codes], levels)
    return pd.Series(text, index=column.index, name=column.name)
