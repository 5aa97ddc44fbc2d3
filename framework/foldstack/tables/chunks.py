"""The rows to predict, stored in chunks so that no process holds all of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldstack.api.columns import Kind, find_column
from foldstack.api.formula import Formula
from foldstack.errors import at
from foldstack.recipe.data import Data
from foldstack.store.entries import Store
from foldstack.store.keys import key_of
from foldstack.tables.frames import as_column, as_kind, take, trimmed
from foldstack.tables.joins import Joiner
from foldstack.tables.shaping import derived, with_columns

CHUNK_ROWS = 100_000
CHUNK_CELLS = 10_000_000


@dataclass(frozen=True)
class Chunk:
    """Some rows to predict, under one setting of `submission.columns`."""

    key: str
    rows_key: str
    constants: pd.DataFrame
    """One row of values to set in all of them."""

    @classmethod
    def of(cls, rows_key: str, constants: pd.DataFrame | None = None) -> Self:
        constants = pd.DataFrame(index=[0]) if constants is None else constants
        return cls(key_of(rows_key, constants), rows_key, constants)

    def load(self, store: Store, shared: bool = True) -> pd.DataFrame:
        return with_constants(store.load(self.rows_key, shared), self.constants)


@dataclass(frozen=True)
class RowsToPredict:
    scenarios: dict[str, list[Chunk]]
    """Without `submission.columns` there is one, named with the empty string."""
    count: int
    columns: list[str]
    notes: list[str]
    unjoined: list[str]
    """The columns of joins in which no row found a match."""
    blank: list[str]
    """The columns in which no row has a value."""

    def some_chunks(self) -> list[Chunk]:
        """Up to three chunks of one scenario, to stand for all rows."""
        chunks = next(iter(self.scenarios.values()))
        return chunks[:: math.ceil(len(chunks) / 3)]


def with_constants(frame: pd.DataFrame, constants: pd.DataFrame) -> pd.DataFrame:
    repeated = take(constants, np.zeros(len(frame), dtype=np.intp))
    return with_columns(frame, dict(repeated.items()))


def save_chunk(frame: pd.DataFrame, store: Store) -> str:
    """Keyed by content, so that scenarios that come to the same features are predicted once."""
    key = key_of("chunk", frame := trimmed(frame))
    if not store.has(key):
        store.save(key, frame)
    return key


def chunk_rows(
    frame: pd.DataFrame,
    name: str,
    data: Data,
    joiners: Sequence[Joiner],
    settings: Mapping[str, Mapping[str, Any]],
    kinds: Mapping[str, Kind],
    whole: bool,
    store: Store,
) -> RowsToPredict:
    """Derive, join and store the rows. `kinds` are those of the training columns."""
    read_early = [key for join in data.join for key in join.on]
    read_early += [read for text in data.derive.values() for read in Formula(text).names]
    height = len(frame) if whole else max(1, min(CHUNK_ROWS, CHUNK_CELLS // len(kinds)))
    unmatched = [0] * len(joiners)
    matched: set[int] = set()
    columns: dict[str, None] = {}
    filled: set[str] = set()

    def assemble(early: pd.DataFrame) -> Iterator[str]:
        unmatched[:] = [0] * len(joiners)
        for start in range(0, len(frame), height):
            rows = with_constants(trimmed(take(frame, slice(start, start + height))), early)
            with at("data"):
                rows = _like_training(derived(rows, data.derive, may_lack=data.derive), kinds)
                for position, joiner in enumerate(joiners):
                    with at("join", position):
                        rows, missed = joiner.apply(rows, name)
                    unmatched[position] += missed
                    matched.update([position] if missed < len(rows) else [])
            columns.update(dict.fromkeys(rows))
            filled.update(n for n in rows if n not in filled and rows[n].notna().any())
            yield save_chunk(rows[[column for column in kinds if column in rows]], store)

    scenarios, assembled = {}, {}
    for scenario, values in (settings or {"": {}}).items():
        with at("submission", "columns", scenario):
            given = {
                column: as_column([value], 1)[0].rename(column) for column, value in values.items()
            }
            constants = _like_training(pd.DataFrame(given, index=[0]), kinds)
        # Values that no key depends on are set later, so that scenarios share their chunks.
        early = constants[[column for column in constants if find_column(column, read_early)]]
        if (key := key_of(early)) not in assembled:
            assembled[key] = tuple(assemble(early))
        scenarios[scenario] = [Chunk.of(rows, constants) for rows in assembled[key]]
        columns.update(dict.fromkeys(constants))
        filled.update(constants)
    notes = [
        f"{count:,} of {len(frame):,} rows of {name} have no match in {joiner.join.file}."
        for joiner, count in zip(joiners, unmatched, strict=True)
        if count
    ]
    idle = (joiner for position, joiner in enumerate(joiners) if position not in matched)
    unjoined = [joiner.join.prefix + column for joiner in idle for column in joiner.columns]
    blank = [column for column in columns if column not in filled]
    return RowsToPredict(scenarios, len(frame), list(columns), notes, unjoined, blank)


def _like_training(rows: pd.DataFrame, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    lacking = [name for name in kinds if name not in rows]
    names = {name: find_column(name, lacking) or name for name in rows if name not in kinds}
    rows = rows.rename(columns=names)
    return with_columns(rows, {n: as_kind(rows[n], kinds[n]) for n in rows if n in kinds})
