"""The pieces of the page, and the limits on text that keep it small."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from foldstack.report.data import known

NAME_LENGTH = 100
TEXT_LENGTH = 400


@dataclass(frozen=True)
class Figure:
    title: str
    explanation: str
    traces: list[dict[str, Any]]
    layout: dict[str, Any]


@dataclass(frozen=True)
class Table:
    """Cells that are strings are shown as text, and all others as numbers."""

    title: str
    explanation: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    folded: bool = False


@dataclass
class Section:
    """A section without parts is left out."""

    title: str
    explanation: str
    parts: list[Figure | Table] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def first[T](self, limit: int, items: Sequence[T], what: str) -> Sequence[T]:
        """At most `limit` of the items, with a remark if some are left out."""
        if len(items) > limit:
            self.remarks.append(f"Showing {limit:,} of {len(items):,} {what}.")
        return items[:limit]


def clip(text: object, length: int = NAME_LENGTH) -> str:
    """Shortened in the middle, since generated names differ at their ends."""
    whole, half = str(text), (length - 1) // 2
    return whole if len(whole) <= length else f"{whole[:half]}…{whole[-half:]}"


def number(value: float | None) -> str:
    if value is None or not known(value):
        return "\N{EN DASH}"
    if isinstance(value, Integral) or 1e4 <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value:#.5g}"


def settings(params: Mapping[str, Any]) -> str:
    def spelled(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:g}"
        return json.dumps(value, ensure_ascii=False, default=str)

    return ", ".join(f"{name}: {spelled(value)}" for name, value in params.items())


def largest_first(amounts: Mapping[str, float | None]) -> list[tuple[str, float]]:
    """By size whatever the sign, without those that are zero or unknown."""
    present = [(name, amount) for name, amount in amounts.items() if amount and known(amount)]
    return sorted(present, key=lambda named: -abs(named[1]))
