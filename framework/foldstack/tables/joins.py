"""Left joins that never add, lose or reorder a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldstack.api.columns import as_text, find_column, kind_of
from foldstack.api.component import Array
from foldstack.api.levels import Levels
from foldstack.errors import InputError, at
from foldstack.recipe.data import Join
from foldstack.tables.frames import as_column, matching, require, table_of, take
from foldstack.tables.shaping import derived, holds, mirrored, with_columns

COUNTING = ("count", "nunique")


@dataclass(frozen=True)
class Joiner:
    """A table with one row per key, ready to be joined to any rows."""

    join: Join
    as_words: tuple[bool, ...]
    """For each key, whether one side is text, so that both are compared as text."""
    levels: Levels
    row_of_level: Array
    columns: pd.DataFrame

    @classmethod
    def prepare(cls, join: Join, table: pd.DataFrame, left: pd.DataFrame, target: str) -> Self:
        # Joined back, a column of the target's name would hand every row its own answer.
        table = table.drop(columns=find_column(target, table) or [])
        table = mirrored(table, join.mirror, join.file) if join.mirror else table
        table = derived(table, join.derive)
        with at("on"):
            keys = [require(name, table, join.file) for name in join.on.values()]
            ours = [left[require(name, left, "The training table")] for name in join.on]
            words = tuple(_differ(a, table[b]) for a, b in zip(ours, keys, strict=True))
        usable = holds(table, join.where, "where") & table[keys].notna().all(axis=1).to_numpy()
        table = table if usable.all() else take(table, usable)
        levels, codes = Levels.learn(_comparable([table[key] for key in keys], words))
        if join.aggregate:
            with at("aggregate"):
                columns = _aggregated(table, codes, join)
            codes = columns.index.to_numpy()
        else:
            _refuse_repeats(table[keys], codes, join.file)
            with at("columns"):
                chosen = matching(join.columns, table, join.file) if join.columns else list(table)
            columns = table[[name for name in chosen if name not in keys]]
        row_of_level = np.full(len(levels) + 1, -1)
        row_of_level[codes] = np.arange(len(codes))
        return cls(join, words, levels, row_of_level, columns)

    def apply(self, rows: pd.DataFrame, table: str) -> tuple[pd.DataFrame, int]:
        """The rows with the joined columns, and how many found no match."""
        with at("on"):
            keys = [rows[require(name, rows, table)] for name in self.join.on]
        found = self.row_of_level[self.levels.codes(_comparable(keys, self.as_words))]
        unmatched, new = int((found < 0).sum()), {}
        for name, column in self.columns.items():
            if (renamed := self.join.prefix + name) in rows:
                raise InputError(
                    f'{table} and {self.join.file} both have a column "{renamed}". '
                    "Give the join a prefix, or list its columns."
                )
            values = column.array if kind_of(column) == "text" else column.to_numpy()
            if unmatched and values.dtype.kind in "iu" and values.dtype.itemsize <= 2:
                values = values.astype(np.float32)
            new[renamed] = pd.api.extensions.take(values, found, allow_fill=bool(unmatched))
        return with_columns(rows, new), unmatched


def _differ(ours: pd.Series, theirs: pd.Series) -> bool:
    kinds = {kind_of(ours), kind_of(theirs)}
    if "date" in kinds and len(kinds) > 1:
        raise InputError(
            f'Our "{ours.name}" is {kind_of(ours)}, but the file\'s "{theirs.name}" is '
            f"{kind_of(theirs)}. Settle that with `types` under data.read."
        )
    return len(kinds) > 1


def _comparable(keys: Sequence[pd.Series], as_words: Sequence[bool]) -> pd.DataFrame:
    columns = {}
    for place, (key, words) in enumerate(zip(keys, as_words, strict=True)):
        if words:
            # `007` and `7.0` in a text key are the number 7 of the other side.
            plain = as_text(key).astype(object).str.replace(r"^0*(\d+)(\.0*)?$", r"\1", regex=True)
            key = as_text(plain)
        elif key.dtype.kind in "iuf":
            key = key.astype(np.float64 if key.dtype.kind == "f" else np.int64)
        columns[str(place)] = key
    return table_of(columns, len(keys[0]))


def _refuse_repeats(keys: pd.DataFrame, codes: Array, file: str) -> None:
    if len(repeats := np.flatnonzero(np.bincount(codes)[codes] > 1)):
        first = take(keys, repeats[:1])
        example = ", ".join(f"{name} = {as_text(first[name])[0]}" for name in first)
        raise InputError(
            f"{file} has several rows for {example}, so the join would repeat rows. "
            "Add a key, a `where` or an `aggregate`.",
            ("on",),
        )


def _aggregated(table: pd.DataFrame, codes: Array, join: Join) -> pd.DataFrame:
    made, present = {}, np.unique(codes)
    for function, patterns in join.aggregate.items():
        for name in matching(patterns, table, join.file):
            kind, column = kind_of(table[name]), table[name]
            allowed = {"text": ("first", "last"), "date": ("first", "last", "min", "max")}
            if kind != "numeric" and function not in (*allowed[kind], *COUNTING):
                raise InputError(f'"{name}" is {kind}, so it has no {function}.', (function,))
            if kind == "numeric" and function in ("sum", "mean", "std", "median"):
                column = column.astype(np.float64)
            reduced = column.groupby(codes).agg(function)
            made[f"{name}_{function}"] = as_column(reduced, len(present))[0]
    return table_of(made, len(present)).set_axis(present)
