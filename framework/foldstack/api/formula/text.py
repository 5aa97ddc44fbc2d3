"""Formula functions on text. Each works on the distinct values, not on every row."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from foldstack.api.columns import as_text
from foldstack.api.formula.values import DAY, Value, expect, numbers
from foldstack.errors import InputError

MAX_JOINED_TEXT = 100_000
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def text(value: Value) -> Value:
    if value.kind == "text":
        return value
    written = Value.of_column(as_text(value.column()))
    return written.relabel([level.removesuffix(" 00:00:00") for level in written.levels])


def part(value: Value, separator: Value, position: Value) -> Value:
    mark, place = _quoted(separator), numbers(position)
    if not position.literal or not float(place[0]).is_integer():
        raise InputError("needs a whole number for the position, as in part(id, '_', 0).")
    index, whole = int(place[0]), text(value)
    pieces = (level.split(mark) for level in whole.levels)
    return whole.relabel([p[index].strip() if -len(p) <= index < len(p) else None for p in pieces])


def number(value: Value, decimal: Value | None = None) -> Value:
    """The first number in a text; for a date, the days since 1970."""
    point = "." if decimal is None else _quoted(decimal)
    if point not in (".", ","):
        raise InputError("needs '.' or ',' for the decimal mark.")
    if value.kind != "text":
        return Value("number", value.data / DAY if value.kind == "date" else value.data)
    swap = str.maketrans(",.", ".," if point == "," else ",.")
    found = [_first_number(level.translate(swap)) for level in value.levels]
    return Value("number", value.per_level(found))


_NUMBER = re.compile(
    r"""
    (?P<minus>(?<![^\W_])[-\u2212][$€£¥₹]?)?  # after a letter, as in A-12, it is a hyphen
    (?P<digits>
        (?: \d{1,3} (?:,\d\d){0,8} (?:[,'\ \u00a0\u202f]\d{3}(?!\d))+ | \d+ ) (?:\.\d+)?
        | (?<![^\W_])\.\d+
    )
    (?P<exponent>[eE][-+]?\d+)?
    (?P<stray>[.,]\d)?
    """,
    re.VERBOSE,
)


def _first_number(level: str) -> float:
    found = _NUMBER.search(level)
    # A stray mark means another notation, as in 10,65: its first half would be a wrong answer.
    if found is None or found["stray"]:
        return np.nan
    size = float(re.sub(r"[^\d.]", "", found["digits"]) + (found["exponent"] or ""))
    return -size if found["minus"] else size


def join(left: Value, right: Value) -> Value:
    first, second = (expect(value, "text").levels for value in (left, right))
    if sum(max(map(len, levels), default=0) for levels in (first, second)) > MAX_JOINED_TEXT:
        raise InputError(f"joins text to more than {MAX_JOINED_TEXT:,} characters.")
    codes, pairs = pd.factorize(left.data * len(second) + right.data)
    places = (divmod(int(pair), len(second)) for pair in pairs)
    joined = Value("text", np.where(codes < 0, np.nan, codes))
    return joined.relabel([first[a] + second[b] for a, b in places])


def length(value: Value) -> Value:
    return Value("number", value.per_level([len(x) for x in expect(value, "text").levels]))


def month_number(value: Value) -> Value:
    """1 to 12 for a text that starts with a month's English name."""
    starts = (level[:3].lower() for level in expect(value, "text").levels)
    found = [MONTHS.index(start) + 1 if start in MONTHS else np.nan for start in starts]
    return Value("number", value.per_level(found))


def rewriting(change: Callable[[str], str]) -> Callable[[Value], Value]:
    return lambda value: value.relabel([change(x) for x in expect(value, "text").levels])


def searching(test: Callable[[str, str], bool]) -> Callable[[Value, Value], Value]:
    def search(value: Value, sought: Value) -> Value:
        piece, whole = _quoted(sought), text(value)
        return Value("condition", whole.per_level([test(x, piece) for x in whole.levels]))

    return search


def _quoted(value: Value) -> str:
    if value.kind != "text" or not value.literal or not value.levels[0]:
        raise InputError("needs some text in quotes as its second argument.")
    return value.levels[0]
