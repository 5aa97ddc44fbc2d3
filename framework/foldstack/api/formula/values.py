"""What a formula computes with: arrays of numbers that stand for one kind of value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, kind_of
from foldstack.api.component import Array
from foldstack.api.levels import distinct, positions
from foldstack.errors import InputError

ValueKind = Literal["number", "condition", "text", "date", "None"]
NUMERIC = ("number", "condition")
DAY = 86_400e6
# The years 1 to 9999, in microseconds since 1970.
FIRST_DATE, LAST_DATE = -719_162 * DAY, 2_932_897 * DAY


@dataclass(frozen=True)
class Value:
    """One entry per row, or a single one for all rows. NaN is missing.

    A condition is 0 or 1, a date counts microseconds, and text is a position in sorted `levels`.
    Integers stay integers until arithmetic needs them, so that long ids compare exactly.
    """

    kind: ValueKind
    data: Array
    levels: tuple[str, ...] = ()
    literal: bool = False

    @classmethod
    def of_column(cls, column: pd.Series) -> Self:
        if kind_of(column) == "text":
            levels = distinct(column)
            codes = positions(levels, column)
            return cls("text", np.where(codes < 0, np.nan, codes), tuple(levels.tolist()))
        if kind_of(column) == "date":
            stamps = column.to_numpy("datetime64[us]")
            return cls("date", np.where(np.isnat(stamps), np.nan, stamps.view(np.int64)))
        if column.dtype.kind in "iu":
            return cls("number", column.to_numpy())
        return cls("condition" if column.dtype.kind == "b" else "number", as_number(column))

    @classmethod
    def of_literal(cls, literal: float | str | None) -> Self:
        if literal is None:
            return cls("None", np.array([np.nan]), literal=True)
        if isinstance(literal, str):
            return cls("text", np.zeros(1), (literal,), literal=True)
        exact = type(literal) is int and abs(literal) < 2**63
        data = np.array([literal], dtype=np.int64 if exact else np.float64)
        return cls("condition" if isinstance(literal, bool) else "number", data, literal=True)

    @property
    def floats(self) -> Array:
        return self.data.astype(np.float64, copy=False)

    @property
    def missing(self) -> Array:
        return np.asarray(~np.isfinite(self.data))

    @property
    def codes(self) -> Array:
        """For text: the position in `levels`, or -1."""
        return np.where(self.missing, -1, self.data).astype(np.intp)

    def per_level(self, results: Any) -> Array:
        """For text: each row's entry among these numbers, which are one per level."""
        return np.append(np.asarray(results, dtype=np.float64), np.nan)[self.codes]

    def relabel(self, labels: Sequence[str | None]) -> Value:
        """For text: each level swapped for its label. An empty label is missing."""
        levels = tuple(sorted({label for label in labels if label}))
        place = {level: code for code, level in enumerate(levels)}
        return Value("text", self.per_level([place.get(x or "", np.nan) for x in labels]), levels)

    def column(self) -> pd.Series:
        if self.kind == "text":
            levels = pd.Index(self.levels, dtype=str)
            return pd.Series(pd.Categorical.from_codes(self.codes, levels))
        if self.kind == "date":
            valid = (self.data >= FIRST_DATE) & (self.data < LAST_DATE)
            stamps = np.where(valid, self.data, 0).round().astype(np.int64).view("datetime64[us]")
            return pd.Series(stamps).where(valid)
        return pd.Series(self.data.astype(np.float32) if self.kind == "condition" else self.data)


def expect(value: Value, *kinds: str) -> Value:
    if value.kind not in kinds:
        fix = {"number": "number", "text": "text", "date": "date"}.get(kinds[0])
        advice = f" Convert it with {fix}(...)." if fix and value.kind != "None" else ""
        raise InputError(f"needs {_a(kinds[0])}, but got {_a(value.kind)}.{advice}")
    return value


def numbers(value: Value) -> Array:
    return expect(value, *NUMERIC).floats


def condition(truth: Array, missing: Array) -> Value:
    return Value("condition", np.where(missing, np.nan, truth))


def to_date(value: Value) -> Value:
    if expect(value, "text", "date").kind == "date":
        return value
    # pandas reads the words "now" and "today" from the clock.
    levels = pd.Series([x if x[:1].isdigit() else None for x in value.levels], dtype=object)
    parsed = pd.to_datetime(levels, format="ISO8601", errors="coerce", utc=True)
    if value.literal and parsed.isna().any():
        raise InputError(f"has '{value.levels[0]}' for a date. Write it as in '2016-10-01'.")
    return Value("date", value.per_level(Value.of_column(parsed.dt.tz_localize(None)).data))


def alike(*values: Value) -> list[Value]:
    """The values as one kind and on one scale, so that they can be compared or swapped."""
    if any(value.kind == "date" for value in values):
        values = tuple(to_date(v) if v.kind == "text" and v.literal else v for v in values)
    kinds: set[ValueKind] = {value.kind for value in values if value.kind != "None"}
    if kinds in (set(), set(NUMERIC)):
        kinds = {"number"}
    if len(kinds) > 1:
        raise InputError(
            f"mixes {' and '.join(map(_a, sorted(kinds)))}. Put text and dates in quotes, as in "
            "'2016-10-01', or convert with number(...), text(...) or date(...)."
        )
    if (kind := kinds.pop()) != "text":
        return [Value(kind, value.data) for value in values]
    levels = tuple(sorted({level for value in values for level in value.levels}))
    place = {level: code for code, level in enumerate(levels)}
    return [Value(kind, v.per_level([place[x] for x in v.levels]), levels) for v in values]


def _a(kind: str) -> str:
    return kind if kind in ("text", "None") else f"a {kind}"
