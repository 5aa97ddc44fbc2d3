"""One pass over a source, which keeps each column in little more than its final size.

Numbers that can be read in only one way are stored as they arrive. Any other column is kept as
codes into its distinct spellings, and what those mean is decided once all sources are in.
"""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldstack.api import Array
from foldstack.reading.numbers import EXACT, MISSING_CELLS, compact, within_range
from foldstack.reading.source import Cells
from foldstack.reading.spelling import (
    blank_as_null,
    canonical,
    is_text,
    matches,
    spell_exactly,
    spell_periods,
    spell_values,
)

PROBE = 64
MAYBE_GROUPED = r"[-+]?(\d+|[1-9]\d{0,2}\.\d{3})"


@dataclass(frozen=True)
class Words:
    """A column as codes into its distinct, trimmed spellings. A blank cell has the code -1."""

    codes: Array
    levels: pa.Array
    categorical: bool
    """Whether the source itself declares the column to be categories."""


class Numbers:
    """A column of plain numbers, growing in one buffer of the smallest type that holds them."""

    def __init__(self, localised: bool) -> None:
        self.buffer = bytearray()
        self.dtype: np.dtype[Any] = np.dtype(np.int8)
        self.localised = localised
        self.has_point = False
        self.has_markers = False
        self.out_of_range = 0

    def values(self) -> Array:
        return np.frombuffer(self.buffer, self.dtype)

    def add(self, cells: pa.Array) -> bool:
        """Append the cells, or return False if they need a closer look."""
        numbers = self.parse(cells)
        if numbers is None:
            return False
        if max(np.fmax.reduce(numbers), -np.fmin.reduce(numbers)) >= EXACT:
            numbers, count = within_range(numbers)
            stored_as_float = pa.types.is_floating(cells.type) and not self.localised
            if not stored_as_float and (np.abs(numbers) >= EXACT).any():
                return False
            self.out_of_range += count
        numbers = compact(numbers)
        wider = np.promote_types(self.dtype, numbers.dtype)
        if wider != self.dtype:
            self.buffer, self.dtype = bytearray(self.values().astype(wider).data), wider
        self.buffer += numbers.astype(wider, copy=False).data
        return True

    def parse(self, cells: pa.Array) -> Array | None:
        if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
            return as_floats(cells)
        if not is_text(cells):
            return None
        numbers = None if self.has_markers else as_floats(cells)
        if numbers is None:
            self.has_markers = True
            cells = pc.if_else(pc.is_in(cells, MISSING_CELLS), None, cells)
            numbers = as_floats(cells)
        return None if numbers is None or self.in_doubt(cells) else numbers

    def in_doubt(self, cells: pa.Array) -> bool:
        """Whether a cell is padded, like `007`, or all points may group thousands, like `1.234`."""
        if self.has_point or cells.null_count == len(cells):
            return False
        _, offsets, data = cells.buffers()
        width = np.int32 if pa.types.is_string(cells.type) else np.int64
        edges: Array = np.frombuffer(offsets, width)[cells.offset : cells.offset + len(cells) + 1]
        text = np.frombuffer(data, np.uint8)
        starts = edges[:-1][edges[1:] - edges[:-1] > 1]
        zeros = starts[text[starts] == ord("0")]
        if (text[zeros + 1] - ord("0") < 10).any():
            return True
        if self.localised and (text[edges[0] : edges[-1]] == ord(".")).any():
            written = cells.drop_null()
            if all(matches(part, MAYBE_GROUPED).all() for part in (written[:PROBE], written)):
                return True
            self.has_point = True
        return False


def as_floats(cells: pa.Array) -> Array | None:
    try:
        if len(cells) > 16 * PROBE:
            cells[:PROBE].cast(pa.float64(), safe=False)  # Arrow is slow to fail on many cells.
        return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


class Spellings:
    """The cells of one column, encoded batch by batch."""

    def __init__(self) -> None:
        self.parts: list[pa.DictionaryArray] = []
        self.categorical = False

    def add(self, cells: pa.Array) -> bool:
        self.categorical = pa.types.is_dictionary(cells.type)
        self.parts.append(cells.dictionary_encode())
        return True

    def words(self) -> Words:
        spelled = spell_values(pa.chunked_array([part.dictionary for part in self.parts]))
        trimmed = blank_as_null(pc.utf8_trim_whitespace(spelled)).combine_chunks()
        merged = canonical(trimmed).dictionary_encode()
        lookup = merged.indices.fill_null(-1).to_numpy()
        lookup = lookup.astype(np.min_scalar_type(-len(merged.dictionary) - 1))
        codes, done = [], 0
        for part in self.parts:
            own = lookup[done : (done := done + len(part.dictionary))]
            codes.append(np.append(own, own.dtype.type(-1))[part.indices.fill_null(-1).to_numpy()])
        return Words(np.concatenate(codes), merged.dictionary, self.categorical)


@dataclass
class Scan:
    columns: dict[int, Numbers | Words]
    spelled: dict[int, pa.ChunkedArray]
    rows: int


def scan(cells: Cells, wanted: Collection[int], spell: Collection[int]) -> Scan:
    """Read the columns at the `wanted` positions, and the exact text of those in `spell`."""
    growing: dict[int, Numbers | Spellings] = {at: Numbers(at in cells.localised) for at in wanted}
    exact: dict[int, list[pa.Array]] = {at: [] for at in spell}
    decimals: set[int] = set()
    rows = 0
    for batch in read_ahead(cells.batches(decimals)):
        if not len(batch[0]):
            continue
        for at, column in list(growing.items()):
            if column.add(batch[at]):
                plain = isinstance(column, Numbers) and column.has_point and not column.has_markers
                (decimals.add if plain and at not in exact else decimals.discard)(at)
            elif rows:
                del growing[at]  # Its earlier spellings are gone: read it again below.
            else:
                growing[at] = Spellings()
                growing[at].add(batch[at])
        for at, parts in exact.items():
            parts.append(spell_periods(batch[at], cells.periods.get(at)))
        rows += len(batch[0])
    if not rows:
        return Scan({}, {}, 0)
    columns: dict[int, Numbers | Words] = {}
    columns.update(scan_words(cells, [at for at in wanted if at not in growing]))
    while growing:
        at, column = growing.popitem()
        columns[at] = column.words() if isinstance(column, Spellings) else column
    spelled = {at: spell_exactly(pa.chunked_array(exact[at])) for at in exact}
    return Scan(columns, spelled, rows)


def read_ahead(batches: Iterable[list[pa.Array]]) -> Iterator[list[pa.Array]]:
    """The batches, each parsed while the one before it is being stored."""
    remaining = iter(batches)
    with ThreadPoolExecutor(1) as thread:
        coming: Future[list[pa.Array]] = thread.submit(next, remaining, [])
        while batch := coming.result():
            coming = thread.submit(next, remaining, [])
            yield batch


def scan_words(cells: Cells, wanted: Collection[int]) -> dict[int, Words]:
    """Read columns again, for their spellings."""
    columns = {at: Spellings() for at in wanted}
    for batch in cells.batches(()) if wanted else ():
        for at, column in columns.items():
            column.add(batch[at])
    return {at: columns.pop(at).words() for at in wanted}
