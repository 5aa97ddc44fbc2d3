"""One kind for each column name, and one meaning for each spelling, across all sources."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from foldstack.api import Array, Kind
from foldstack.errors import InputError
from foldstack.reading.column import PARSED, Column
from foldstack.reading.numbers import compact, within_range
from foldstack.reading.scan import Numbers, Words
from foldstack.reading.source import StrayNote
from foldstack.reading.spelling import matches

NOUNS = {"numeric": "numbers", "date": "dates"}
FEW_STRAYS = 0.1
"""Up to this share of text among numbers or dates looks like a slip, and is reported."""
SHORT_CODE = r"\d[-.]\d\d?[-.]\d\d|\d\d[-.]\d[-.]\d\d"
MOST_SHORT_CODES = 30
"""Among more versions or scores than this, some would likely be no date, as `2.0.1` is none."""


class Settlement:
    """Decides what columns are, from all of them together, and gathers the warnings."""

    def __init__(self, columns: Sequence[Column], stated: Mapping[str, Kind]) -> None:
        self.notes: dict[Column, list[str]] = defaultdict(list)
        self.namesakes: dict[str, list[Column]] = defaultdict(list)
        for column in columns:
            self.namesakes[column.name].append(column)
        self.dependent: set[Column] = set()
        """Columns that further files could give other values."""
        self.gather_proofs(columns)
        self.kinds = {name: stated.get(name) or self.common_kind(name) for name in self.namesakes}
        self.gather_proofs([column for column in columns if self.kinds[column.name] != "text"])

    def gather_proofs(self, columns: Sequence[Column]) -> None:
        self.proofs = {
            kind: {column: style for column in columns if (style := column.style(kind))}
            for kind in PARSED
        }
        self.proved_in: dict[tuple[int, Kind], set[str]] = defaultdict(set)
        for kind, proofs in self.proofs.items():
            for column, style in proofs.items():
                self.proved_in[id(column.source), kind].add(style)

    def common_kind(self, name: str) -> Kind:
        columns = self.namesakes[name]
        kinds = {column.kind for column in columns}
        if "text" in kinds or any(map(self.holds_lists, columns)):
            self.note_strays(columns)
            return "text"
        if "date" not in kinds:
            return "numeric"
        return (
            "text" if self.holds_short_codes([c for c in columns if c.kind == "date"]) else "date"
        )

    def holds_short_codes(self, columns: Sequence[Column]) -> bool:
        """Whether these may be versions or scores that pass for dates, as `1.2.10` does."""
        unstated = [column for column in columns if not column.source.options.date_format]
        doubtful = [column for column in unstated if matches(column.text, SHORT_CODE).any()]
        for column in doubtful[:1] if len(columns[0].text) > MOST_SHORT_CODES else ():
            self.advise(column, "date", "its values may be versions. To read dates")
        return bool(doubtful)

    def advise(self, column: Column, kind: Kind, words: str) -> None:
        key = column.source.type_key(column.name, kind)
        note = StrayNote(f"{where(column)} is read as text, because {words}, set {key}.")
        note.column, note.kind = column.name, kind
        self.notes[column].append(note)

    def holds_lists(self, column: Column) -> bool:
        """Whether `1,2` stands in a comma-separated file whose other numbers have points."""
        return (
            column.separator == ","
            and self.proofs["numeric"].get(column) == ","
            and "." in self.proved_in[id(column.source), "numeric"]
            and not (column.source.options.decimal or column.source.options.thousands)
        )

    def note_strays(self, columns: Sequence[Column]) -> None:
        """Warn if a few cells are all that makes a column text."""
        texts = [column for column in columns if column.kind == "text"]
        if not texts or not all(column.likely and not column.words.categorical for column in texts):
            return
        for column in texts:
            kind = column.likely or "numeric"
            strays = column.strays(kind)
            if 0 < column.counts[strays].sum() <= max(1, FEW_STRAYS * column.counts.sum()):
                advice = f"To read {NOUNS[kind]}, and such cells as missing"
                self.advise(column, kind, f"of {column.example(strays)}. {advice}")

    def needs_spellings(self, column: Column) -> bool:
        return isinstance(column.cells, Numbers) and self.kinds[column.name] != "numeric"

    def values(self, column: Column) -> Array | pd.Categorical:
        kind = self.kinds[column.name]
        if kind == "text":
            return column.as_text()
        if isinstance(column.cells, Words):
            values = self.parsed(column, kind)
            if values.dtype.kind != "f":
                return values
            values, beyond = within_range(values)
        else:
            values, beyond = column.cells.values(), column.cells.out_of_range
        if beyond:
            self.notes[column].append(
                f"{where(column)}: read {beyond} infinite or too large "
                f"{'value' if beyond == 1 else 'values'} as missing."
            )
        return compact(values)

    def parsed(self, column: Column, kind: Kind) -> Array:
        strays = column.strays(kind)
        count = int(column.counts[strays].sum())
        if 2 * count > column.counts.sum():
            fix = column.source.key('date_format: "..."') + " or " if kind == "date" else ""
            raise InputError(
                f"{where(column)} should hold {NOUNS[kind]}, but has {column.example(strays)}. "
                f"Correct the file, or set {fix}{column.source.type_key(column.name, 'text')}."
            )
        if count:
            self.notes[column].append(
                f"{where(column)}: read {count} of its cells as missing, because they are not "
                f"{NOUNS[kind]}. The first is {column.example(strays)}."
            )
        values = self.chosen_reading(column, kind)
        if kind == "date":
            return column.spread(values)
        exact = column.exact(values)
        if exact is None:
            raise InputError(
                f"{where(column)} has integers too long to keep exactly as numbers. "
                f"Set {column.source.type_key(column.name, 'text')}."
            )
        return column.spread(exact)

    def chosen_reading(self, column: Column, kind: Kind) -> Array:
        readings = column.readings(kind)
        first, *others = readings.values()
        differs = np.zeros(len(first), dtype=bool)
        for other in others:
            differs |= (other != first) & ~pd.isna(first)
        if not differs.any():
            return first
        if kind == "date" or column.separator != "," or matches(column.text, ".*,.*").any():
            self.dependent.add(column)
        if (style := self.proved_style(column, kind)) in readings:
            return readings[style]
        key = "decimal" if kind == "numeric" else "date_format"
        example = column.text[int(np.argmax(differs))].as_py()
        fixes = [column.source.key(f'{key}: "{like(example, style)}"') for style in readings]
        if kind == "date" and matches(column.text, SHORT_CODE).any():
            fixes.append(column.source.type_key(column.name, "text"))
        meanings = [str(values[differs][0]).split("T")[0] for values in readings.values()]
        raise InputError(
            f"{where(column)} is ambiguous: {column.example(differs)} may be "
            f"{' or '.join(meanings)}, and no other value settles it. Set {' or '.join(fixes)}."
        )

    def proved_style(self, column: Column, kind: Kind) -> str:
        """The style of the nearest columns that prove one and agree, or else ""."""
        proofs = self.proofs[kind]
        # Where one file has both styles, each column has its own.
        is_mixed = any(
            len(self.proved_in[id(other.source), kind]) > 1
            for other in self.namesakes[column.name]
            if other in proofs
        )
        if len(own := self.proved_in[id(column.source), kind]) == 1 and not is_mixed:
            return next(iter(own))
        if kind == "numeric":
            # Files with different separators come from different locales.
            proofs = {
                other: proofs[other] for other in proofs if other.separator == column.separator
            }
        for others in (self.namesakes[column.name], proofs):
            if len(styles := {proofs[other] for other in others if other in proofs}) == 1:
                return styles.pop()
        if kind == "numeric" and column.separator != ";":
            has_commas = any("," in text for text in column.text.to_pylist())
            return "." if column.separator == "," or not has_commas else ""
        return ""


def where(column: Column) -> str:
    return f'{column.source.name}: column "{column.name}"'


def like(example: str, style: str) -> str:
    """A date order with the example's punctuation and length of year. A decimal mark as it is."""
    day = example.split()[0]
    style = style.replace("/", next((mark for mark in "-." if mark in day), "/"))
    return style if day[-4:].isdigit() else style.replace("%Y", "%y")
