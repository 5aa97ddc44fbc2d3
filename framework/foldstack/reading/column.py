"""One scanned column: what it could be, and its values once that is settled."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldstack.api import Array, Kind
from foldstack.reading.dates import read_dates
from foldstack.reading.numbers import (
    GROUPING,
    MISSING_CELLS,
    compact,
    exact_integers,
    padding_matters,
    read_numbers,
)
from foldstack.reading.scan import Numbers, Words
from foldstack.reading.source import Source
from foldstack.reading.spelling import matches

PROBE = 200
PARSED: tuple[Kind, ...] = ("numeric", "date")

Readings = dict[str, Array]
"""A column's levels as numbers or dates, by the decimal mark or date order assumed."""


@dataclass(eq=False)
class Column:
    source: Source
    name: str
    separator: str | None
    cells: Numbers | Words
    has_stored_fractions: bool = False
    known: dict[Kind, Readings] = field(default_factory=dict)

    @property
    def words(self) -> Words:
        assert isinstance(self.cells, Words)
        return self.cells

    @cached_property
    def written(self) -> Array:
        """Which levels are more than a mark for a missing value."""
        return ~np.asarray(pc.is_in(self.words.levels, MISSING_CELLS))

    @cached_property
    def text(self) -> pa.Array:
        """The written levels."""
        return self.words.levels.filter(pa.array(self.written))

    @cached_property
    def counts(self) -> Array:
        """How many cells have each written level."""
        codes = self.words.codes
        return np.bincount(codes[codes >= 0], minlength=len(self.written))[self.written]

    @cached_property
    def kind(self) -> Kind | None:
        """What the column is, taken alone. None if it is empty."""
        if isinstance(self.cells, Numbers):
            values = self.cells.values()
            empty = np.isnan(values[0]) and np.isnan(values).all() and not self.cells.out_of_range
            return None if empty else "numeric"
        if not len(self.text):
            return None
        if self.cells.categorical or self.likely is None or self.strays(self.likely).any():
            return "text"
        return "text" if self.likely == "numeric" and self.is_code() else self.likely

    @cached_property
    def likely(self) -> Kind | None:
        """The kind that half of the first levels fit. It spares free text a full parse."""
        probe = self.text[:PROBE]
        if 2 * matches(probe, r".{0,40}\d.{0,40}|[-+]?(?i:inf(inity)?)").sum() < len(probe):
            return None
        for kind in PARSED:
            failures = min(pd.isna(values).sum() for values in self.parse(kind, probe).values())
            if 2 * failures <= len(probe):
                return kind
        return None

    def is_code(self) -> bool:
        """Whether reading the column as numbers would merge or round its values."""
        numbers = self.exact(next(iter(self.readings("numeric").values())))
        return numbers is None or padding_matters(self.text, numbers)

    def exact(self, numbers: Array) -> Array | None:
        exact = exact_integers(self.text, numbers)
        complete = self.written.all() and self.words.codes.min() >= 0
        return exact if complete or exact is numbers else None

    def parse(self, kind: Kind, text: pa.Array) -> Readings:
        options = self.source.options
        if kind == "date":
            return read_dates(text, options.date_format)
        stated = options.decimal or GROUPING.get(options.thousands or "")
        stated = "." if self.has_stored_fractions else stated
        if not matches(text, ".*[.,].*").any():
            return {"": read_numbers(text, ".")}
        return {mark: read_numbers(text, mark) for mark in stated or GROUPING}

    def readings(self, kind: Kind) -> Readings:
        """The readings that make sense of the most levels."""
        if kind not in self.known:
            every = self.parse(kind, self.text)
            failures = {style: pd.isna(values).sum() for style, values in every.items()}
            fewest = min(failures.values())
            self.known[kind] = {style: every[style] for style in every if failures[style] == fewest}
        return self.known[kind]

    def strays(self, kind: Kind) -> Array:
        """Which written levels are not of this kind."""
        return np.asarray(pd.isna(next(iter(self.readings(kind).values()))))

    def style(self, kind: Kind) -> str | None:
        """The decimal mark or date order that this column proves, if it proves one."""
        if self.kind != kind or (self.has_stored_fractions and kind == "numeric"):
            return None
        if isinstance(self.cells, Numbers):
            return "." if self.cells.has_point else None
        first, *others = self.readings(kind)
        return None if others else first or None

    def example(self, among: Array) -> str:
        """The first of these written levels, and where it stands."""
        level = int(np.argmax(among))
        row = np.argmax(self.words.codes == np.flatnonzero(self.written)[level]) + 1
        return f'"{self.text[level].as_py()[:60]}" in data row {row}'

    def spread(self, values: Array) -> Array:
        """A value for each row, from a value for each written level."""
        if values.dtype.kind == "i":
            return compact(values)[self.words.codes]
        levels = np.full(len(self.written) + 1, None, values.dtype)
        levels[:-1][self.written] = values
        return levels[self.words.codes]

    def as_text(self) -> pd.Categorical:
        levels = self.words.levels
        # Spreadsheets write TRUE, pandas True and Arrow true, also within one competition.
        if 0 < len(self.text) <= 6 and matches(self.text, "(?i:true|false)").all():
            levels = pc.if_else(self.written, pc.utf8_capitalize(levels), levels)
        ordered = levels.unique().sort()
        lookup = np.append(pc.index_in(levels, ordered).to_numpy(), -1)
        codes = lookup.astype(self.words.codes.dtype)[self.words.codes]
        return pd.Categorical.from_codes(codes, pd.Index(ordered.to_pandas(), dtype=str))
