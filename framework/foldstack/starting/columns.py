"""What each column is, beyond its type, and the steps that make it usable."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, as_text, kind_of
from foldstack.api.component import Array
from foldstack.api.target import Target

Explained = tuple[str, dict[str, Any]]
"""A part of a recipe, with the reason for it."""

SEPARATORS = "/_|:- "
NUMBER_WITH_UNIT = re.compile(r"[\s<>~$€£]*[-+]?\d[\d,.]*\s*\+?\s*([^\W\d]*|%)\.?\s*")
MANY_LEVELS = 50
FEWEST_CODES = 13
BINS = 12
SMOOTHING = 10
# Pure noise explains a share of about the root of the levels over the rows. This is well above it.
CHANCE = 6
LONG_TAIL = 1
DATE_PARTS = {"year": "year", "month": "month", "weekday": "day_of_week", "hour": "hour"}
TEXT_STEPS: dict[str, Explained] = {
    "to_number": ("These hold numbers as text.", {}),
    "tfidf": ("Free text, reduced to its main themes.", {"components": 8, "keep": True}),
    "count": (
        "These seldom repeat, so only how often they do tells anything.",
        {"include_test": True},
    ),
}


@dataclass
class Profile:
    """The columns as the cleaning steps leave them."""

    rows: int
    given: frozenset[str]
    """The table's own columns, whose names no step may make again."""
    steps: list[Explained] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    cycles: list[str] = field(default_factory=list)
    """Numbers such as the hour, with no steady effect."""
    categories: dict[str, int] = field(default_factory=dict)
    codes: dict[str, int] = field(default_factory=dict)
    """Whole numbers that name things instead of measuring them."""
    quantities: dict[str, int] = field(default_factory=dict)
    """The table's own numeric columns that are no codes, each with its count of values."""
    prose: list[str] = field(default_factory=list)
    """Text of several words. Where it repeats, it is among the categories too."""
    skewed_target: bool = False

    @property
    def width(self) -> int:
        return max(1, len(self.numbers) + len(self.categories))

    @property
    def many_levelled(self) -> list[str]:
        return [name for name, levels in self.categories.items() if levels > MANY_LEVELS]


def profile(frame: pd.DataFrame, id_name: str | None, truth: Array) -> Profile:
    """`truth` is `(rows, outputs)`, and serves only to tell codes from quantities."""
    found, by_step = Profile(len(frame), frozenset(frame)), dict[str, list[str]]()
    useful = {name: column for name, column in frame.items() if column.nunique(dropna=False) > 1}
    if constant := [name for name in frame if name not in useful]:
        found.steps.append(
            ("These are the same in every row.", {"use": "drop", "columns": constant})
        )
    for name, column in useful.items():
        if kind_of(column) == "date":
            _add_date(str(name), column, found)
        elif kind_of(column) == "text":
            _add_text(str(name), column, found, by_step, name == id_name)
        elif name != id_name:
            found.numbers.append(str(name))
    for use, columns in by_step.items():
        reason, fields = TEXT_STEPS[use]
        found.steps.append((reason, {"use": use, "columns": columns, **fields}))
    for keep in (False, True):
        if columns := [name for name in found.prose if keep == (name in found.categories)]:
            step = {"use": "text_prediction", "columns": columns, "folds": 4, "keep": keep}
            made = tuple(f"{name}_prediction" for name in columns)
            step |= {"prefix": "words_"} if any(n.startswith(made) for n in found.given) else {}
            found.steps.append(("What its words say about the target.", step))
    numeric = [
        name for name in found.numbers if name in frame and kind_of(frame[name]) == "numeric"
    ]
    counts = {name: frame[name].nunique() for name in numeric}
    found.codes = _codes(frame, counts, truth)
    found.quantities = {name: count for name, count in counts.items() if name not in found.codes}
    return found


def is_skewed(target: Target) -> bool:
    """Whether it is an amount with a long tail, such as a price."""
    if target.task != "regression" or target.values.min() < 0:
        return False
    return bool(pd.Series(target.values).skew() > LONG_TAIL)


def _add_date(name: str, column: pd.Series, found: Profile) -> None:
    parts = [part for part, field in DATE_PARTS.items() if getattr(column.dt, field).nunique() > 1]
    parts = [part for part in (*parts, "days") if f"{name}_{part}" not in found.given]
    if not parts:
        return
    step = {"use": "date_parts", "columns": [name], "parts": parts}
    found.steps.append(("The parts of the date that vary.", step))
    found.numbers += [f"{name}_{part}" for part in step["parts"]]
    found.cycles += [f"{name}_{part}" for part in parts if part not in ("year", "days")]


def _add_text(
    name: str, column: pd.Series, found: Profile, by_step: dict[str, list[str]], is_id: bool = False
) -> None:
    values, levels = column.dropna().astype(str), column.nunique()
    separator = next((s for s in SEPARATORS if _always_has(values, s)), None)
    units = values.head(2000).str.extract(f"^(?:{NUMBER_WITH_UNIT.pattern})$")[0]
    # `5 kg` beside `5 g`, or the seats `1A` and `1B`, are more than their numbers.
    is_number = units.notna().mean() > 0.9 and len(set(units.dropna().str.rstrip("s")) - {""}) <= 1
    pieces = _pieces(name, column, separator) if levels > MANY_LEVELS and separator else {}
    repeat = any(1 < piece.nunique() < levels for piece in pieces.values())
    if is_number and levels > 2 and not is_id:
        by_step.setdefault("to_number", []).append(name)
        found.numbers.append(name)
    elif repeat and found.given.isdisjoint(pieces):
        step = {"use": "split_text", "columns": [name], "separator": separator}
        reason = f"Values such as {values.iloc[0][:30]!r} have several parts."
        found.steps.append((reason, step | {"names": list(range(len(pieces)))}))
        for own_name, piece in pieces.items():
            if not is_id or 1 < piece.nunique() <= MANY_LEVELS:
                _add_piece(own_name, piece, found, by_step)
            else:
                by_step.setdefault("count", []).append(own_name)
    elif not is_id:
        _add_levels(name, values, found, by_step)


def _pieces(name: str, column: pd.Series, separator: str) -> dict[str, pd.Series]:
    parts = column.astype(object).str.split(separator, expand=True, regex=False)
    usual = parts.notna().sum(axis=1)[column.notna()].mode()[0]
    stripped = {f"{name}_{number}": parts[number].str.strip() for number in range(usual)}
    return {own: as_text(piece.mask(piece == "")) for own, piece in stripped.items()}


def _add_piece(name: str, column: pd.Series, found: Profile, by_step: dict[str, list[str]]) -> None:
    values = column.dropna().astype(str)
    if values.str.isdecimal().all():
        by_step.setdefault("to_number", []).append(name)
        found.numbers.append(name)
    else:
        _add_levels(name, values, found, by_step)


def _add_levels(
    name: str, values: pd.Series, found: Profile, by_step: dict[str, list[str]]
) -> None:
    levels = values.nunique()
    if is_prose := levels > MANY_LEVELS and values.str.count(" ").mean() >= 2:
        found.prose.append(name)
    if levels <= max(MANY_LEVELS, len(values) / 2):
        found.categories[name] = levels
    else:
        by_step.setdefault("tfidf" if is_prose else "count", []).append(name)


def _always_has(values: pd.Series, separator: str) -> bool:
    counts = values.head(2000).str.count(re.escape(separator))
    return bool(
        len(counts) and 1 <= (usual := counts.mode()[0]) <= 4 and (counts == usual).mean() > 0.95
    )


def _codes(frame: pd.DataFrame, counts: dict[str, int], truth: Array) -> dict[str, int]:
    """A code's exact value says much more about the target than its size does."""
    repeating = [
        name
        for name, count in counts.items()
        if FEWEST_CODES <= count <= len(frame) / 3 and (frame[name].dropna() % 1 == 0).all()
    ]

    def is_code(name: str) -> bool:
        numbers = as_number(frame[name])
        bins = np.searchsorted(np.sort(numbers), numbers) * BINS // len(numbers)
        exact = _explained(pd.factorize(numbers, use_na_sentinel=False)[0], truth)
        chance = CHANCE * np.sqrt(counts[name]) / len(truth)
        return bool(exact > 1.5 * max(_explained(bins, truth), 0) + chance)

    codes = [name for name in repeating if is_code(name)]
    # Where most are codes, the rest are too, only with less to say.
    return {name: counts[name] for name in (repeating if 2 * len(codes) > len(counts) else codes)}


def _explained(levels: Array, truth: Array) -> float:
    """The share of variance that each level's other rows explain."""
    centred = truth - truth.mean(axis=0)
    sums = np.column_stack([np.bincount(levels, each) for each in centred.T])[levels] - centred
    guesses = sums / (np.bincount(levels)[levels, None] - 1 + SMOOTHING)
    return float(1 - ((centred - guesses) ** 2).sum() / (centred**2).sum())
