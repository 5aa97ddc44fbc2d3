"""What a text column holds: numbers, several parts, prose, or categories."""

import re
from dataclasses import dataclass, field

import pandas as pd

from foldstack.api.columns import as_text
from foldstack.starting.profile import MANY_LEVELS, Explained, Profile
from foldstack.starting.units import (
    JUDGED_VALUES,
    are_bare,
    numbers_in,
    share_a_unit,
    with_magnitudes,
)

SEPARATORS = "/_|:- "
BETWEEN_WORDS = r"[ ,;|]+"
TEXT_STEPS: dict[str, Explained] = {
    "drop": ("The test rows have other values of these, so models must do without them.", {}),
    "to_number": ("These hold numbers as text.", {}),
    "tfidf": ("Free text, reduced to its main themes.", {"components": 8, "keep": True}),
    "count": (
        "These seldom repeat, so only how often they do tells anything.",
        {"include_test": True},
    ),
}


@dataclass
class Texts:
    """Sorts a table's text columns into a profile. Those that need the same step share one."""

    found: Profile
    unseen: set[str]
    by_step: dict[str, list[str]] = field(default_factory=dict)

    def add(self, column: pd.Series, whole: pd.Series, is_id: bool) -> None:
        """`column` is a sample of `whole`, in which values repeat less."""
        name, values, levels = str(column.name), column.dropna().astype(str), column.nunique()
        separator = separator_of(column)
        pieces = _pieces(name, column, separator) if levels > MANY_LEVELS and separator else {}
        repeat = any(1 < piece.nunique() < levels for piece in pieces.values())
        coordinates = not is_id and sum(map(_holds_numbers, pieces.values())) > 1
        numbers = numbers_in(column)
        if not is_id and (formula := with_magnitudes(name, numbers)):
            step = {"use": "formula", "define": {name: formula}}
            self.found.steps.append(("Its numbers come in thousands, millions or the like.", step))
            self.found.numbers.append(name)
        elif not is_id and share_a_unit(numbers):
            # The numbers alone would merge `< 1 year` with `1 year`.
            merges = levels <= MANY_LEVELS and not numbers["number"].dropna().is_unique
            # Digits that repeat among words may be codes, as `428` is beside `V57`.
            repeats = MANY_LEVELS < levels <= len(values) / 3 and name not in self.unseen
            if not (merges or (repeats and are_bare(numbers))):
                self._add_number(name)
            else:
                self._add_number_beside_levels(name, levels)
        elif (repeat or coordinates) and self.found.given.isdisjoint(pieces):
            split = {"use": "split_text", "columns": [name], "separator": separator}
            reason = f"Values such as {values.iloc[0][:30]!r} have several parts."
            self.found.steps.append((reason, split | {"names": list(range(len(pieces)))}))
            for own_name, piece in pieces.items():
                self._add_piece(own_name, piece, is_id)
        elif not is_id:
            self._add_levels(name, values, whole)

    def drop(self, name: str) -> None:
        self.by_step.setdefault("drop", []).append(name)

    def steps(self) -> list[Explained]:
        found, steps = self.found, list[Explained]()
        for use, columns in self.by_step.items():
            reason, fields = TEXT_STEPS[use]
            steps.append((reason, {"use": use, "columns": columns, **fields}))
        for keep in (False, True):
            if columns := [name for name in found.prose if keep == (name in found.categories)]:
                step = {"use": "text_prediction", "columns": columns, "folds": 4, "keep": keep}
                steps.append(("What its words say about the target.", step))
        return steps

    def _add_number(self, name: str) -> None:
        self.by_step.setdefault("to_number", []).append(name)
        self.found.numbers.append(name)

    def _add_number_beside_levels(self, name: str, levels: int) -> None:
        self.found.categories[name] = levels
        if (made := f"{name}_number") not in self.found.given:
            step = {"use": "to_number", "columns": [name], "keep": True}
            self.found.steps.append(("Its number, beside the text, which says more.", step))
            self.found.numbers.append(made)

    def _add_piece(self, name: str, piece: pd.Series, of_id: bool) -> None:
        values = piece.dropna().astype(str)
        if of_id and not 1 < piece.nunique() <= MANY_LEVELS:
            self.by_step.setdefault("count", []).append(name)
        elif values.str.isdecimal().all() or _holds_numbers(piece):
            self._add_number(name)
        else:
            self._add_levels(name, values, piece)

    def _add_levels(self, name: str, values: pd.Series, whole: pd.Series) -> None:
        levels = whole.nunique()
        if is_prose := levels > MANY_LEVELS and values.str.count(BETWEEN_WORDS).mean() >= 2:
            self.found.prose.append(name)
        if name in self.unseen and not is_prose:
            self.drop(name)
        elif levels <= max(MANY_LEVELS, whole.count() / 2):
            self.found.categories[name] = levels
        elif not is_prose:
            self.by_step.setdefault("count", []).append(name)
        elif values.str.contains(r"\w\w").mean() > 0.5:  # tfidf skips words of one letter.
            self.by_step.setdefault("tfidf", []).append(name)


def _holds_numbers(column: pd.Series) -> bool:
    return share_a_unit(numbers_in(column))


def _pieces(name: str, column: pd.Series, separator: str) -> dict[str, pd.Series]:
    parts = column.astype(object).str.split(separator, expand=True, regex=False)
    usual = parts.notna().sum(axis=1)[column.notna()].mode()[0]
    stripped = {f"{name}_{number}": parts[number].str.strip() for number in range(usual)}
    return {own: as_text(piece.mask(piece == "")) for own, piece in stripped.items()}


def separator_of(column: pd.Series) -> str | None:
    """The mark that nearly all of these texts have equally often."""
    values = column.dropna().head(JUDGED_VALUES).astype(str)
    return next((mark for mark in SEPARATORS if _always_has(values, mark)), None)


def _always_has(values: pd.Series, separator: str) -> bool:
    counts = values.str.count(re.escape(separator))
    return bool(
        len(counts) and 1 <= (usual := counts.mode()[0]) <= 4 and (counts == usual).mean() > 0.95
    )
