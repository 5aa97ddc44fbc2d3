"""Left joins that never add, lose or reorder a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldstack.api.columns import KINDS, Kind, Picks, as_text, find_column, kind_of
from foldstack.api.component import Array
from foldstack.api.formula import Formula
from foldstack.api.levels import Levels
from foldstack.errors import InputError, Place, at
from foldstack.recipe.data import Join
from foldstack.tables.binding import Offer
from foldstack.tables.frames import as_column, matching, require, table_of, take
from foldstack.tables.shaping import derived, holds, mirrored, with_columns

COUNTING = ("count", "nunique")
BEYOND_NUMBERS: dict[str, tuple[Kind, ...]] = {
    **dict.fromkeys(["min", "max"], ("numeric", "date")),
    **dict.fromkeys(["first", "last", *COUNTING], KINDS),
}


@dataclass(frozen=True)
class Joiner:
    """A table with one row per key, ready to be joined to any rows."""

    join: Join
    as_words: tuple[bool, ...]
    """For each key, whether one side is text, so that both are compared as text."""
    levels: Levels
    row_of_level: Array
    columns: pd.DataFrame
    unmatched_values: dict[str, int]
    """For columns in which a row without a match gets no blank."""
    answers: pd.Series | None
    """The file's column of the target's name, for rows that have none of their own."""

    @classmethod
    def prepare(cls, join: Join, table: pd.DataFrame, left: pd.DataFrame, target: str) -> Self:
        if find_column(target, table):
            _refuse_reading(target, join)
        table = mirrored(table, join.mirror, join.file) if join.mirror else table
        table = derived(table, join.derive)
        with at("on"):
            keys = [require(name, table, join.file) for name in join.on.values()]
            ours = [left[require(name, left, "The training table")] for name in join.on]
            words = tuple(_differ(a, table[b]) for a, b in zip(ours, keys, strict=True))
        usable = holds(table, join.where, "where") & table[keys].notna().all(axis=1).to_numpy()
        table = table if usable.all() else take(table, usable)
        answers, counts = None, []
        levels, codes = Levels.learn(_comparable([table[key] for key in keys], words))
        if join.aggregate:
            if join.columns:
                raise InputError(
                    "`aggregate` names the columns already. Remove this.", ("columns",)
                )
            columns = _aggregated(table, codes, join, [*keys, find_column(target, table) or target])
            codes = columns.index.to_numpy()
            counts = [name for name in columns if name.rpartition("_")[2] in COUNTING]
        else:
            _refuse_repeats(table[keys], codes, join.file)
            with at("columns"):
                chosen = matching(join.columns, table, join.file) if join.columns else list(table)
            # Under a prefix, it would be a feature that hands every row its own answer.
            if labels := find_column(target, chosen):
                answers = table[labels]
            columns = table[[name for name in chosen if name not in (*keys, labels)]]
        row_of_level = np.full(len(levels) + 1, -1)
        row_of_level[codes] = np.arange(len(codes))
        return cls(join, words, levels, row_of_level, columns, dict.fromkeys(counts, 0), answers)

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
            new[renamed] = _looked_up(column, found, self.unmatched_values.get(name))
        if self.answers is not None and not find_column(self.answers.name, rows):
            new[self.answers.name] = _looked_up(self.answers, found)
        return with_columns(rows, new), unmatched


def _looked_up(column: pd.Series, found: Array, otherwise: int | None = None) -> pd.Series:
    values = column.array if kind_of(column) == "text" else column.to_numpy()
    fills = bool((found < 0).any())
    if fills and values.dtype.kind in "iu" and values.dtype.itemsize <= 2:
        values = values.astype(np.float32)
    return pd.api.extensions.take(values, found, allow_fill=fills, fill_value=otherwise)


def _refuse_reading(target: str, join: Join) -> None:
    reads: dict[Place, list[str]] = {
        ("on",): list(join.on.values()),
        ("where",): list(Formula(join.where).names) if join.where else [],
    }
    reads |= {("derive", name): list(Formula(text).names) for name, text in join.derive.items()}
    reads |= {("aggregate", function): names for function, names in join.aggregate.items()}
    for place, names in reads.items():
        if find_column(target, names):
            raise InputError(
                f'A join cannot read "{target}": {join.file} may hold the training rows\' own '
                "answers. List the file under data.extra, and use a step such as target_mean.",
                place,
            )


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


def _aggregated(table: pd.DataFrame, codes: Array, join: Join, aside: list[str]) -> pd.DataFrame:
    made, present, offer = {}, np.unique(codes), Offer.of(table, by_name_only=aside)
    for function, patterns in join.aggregate.items():
        with at("aggregate", function):
            picks = Picks(BEYOND_NUMBERS.get(function, ("numeric",)))
            names = [name for written in patterns for name in offer.resolve(written, picks)]
        for name in names:
            column = table[name] if function in BEYOND_NUMBERS else table[name].astype(np.float64)
            reduced = column.groupby(codes).agg(function)
            made[f"{name}_{function}"] = as_column(reduced, len(present))[0]
    return table_of(made, len(present)).set_axis(present)
