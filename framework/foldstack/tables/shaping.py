"""Mirroring, derived columns and row filters, for the main tables and for joined ones."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from foldstack.api.columns import find_column, kind_of
from foldstack.api.component import Array
from foldstack.api.formula import Formula
from foldstack.errors import InputError, at
from foldstack.recipe.data import Mirror
from foldstack.tables.frames import as_column, stacked, table_of, take


def mirrored(frame: pd.DataFrame, mirror: Mirror, table: str) -> pd.DataFrame:
    """Each row twice in a row: with the winner as side `a`, then as side `b`."""
    winners, losers = (_sides(frame, pattern) for pattern in (mirror.winner, mirror.loser))
    pairs = {stem: (winners[stem], losers[stem]) for stem in winners if stem in losers}
    if not pairs:
        raise InputError(
            f'{table} has no pair of columns like "{mirror.winner}" and "{mirror.loser}".',
            ("mirror",),
        )
    paired = {name for pair in pairs.values() for name in pair}
    copies = []
    for order in (1, -1):
        columns = {name: frame[name] for name in frame if name not in paired}
        for stem, pair in pairs.items():
            for side, name in zip("ab", pair[::order], strict=True):
                columns[f"{side}_{stem}" if stem else side] = frame[name]
        copies.append(table_of(columns, len(frame)))
    return take(stacked(copies), np.arange(2 * len(frame)).reshape(2, -1).T.ravel())


def _sides(frame: pd.DataFrame, pattern: str) -> dict[str, str]:
    start, star, end = pattern.casefold().partition("*")
    return {
        name[len(start) : len(name) - len(end)].strip("_ ").casefold(): name
        for name in frame
        if name.casefold().startswith(start) and name.casefold().endswith(end)
        if star or name.casefold() == start
    }


def derived(
    frame: pd.DataFrame, formulas: Mapping[str, str], may_lack: Collection[str] = ()
) -> pd.DataFrame:
    """With the columns that it lacks. Those in `may_lack` are skipped if inputs are absent."""
    for name, text in formulas.items():
        formula = Formula(text)
        if find_column(name, formula.names):
            raise InputError(
                f'Only a table that lacks "{name}" derives it. Give the result a new name.',
                ("derive", name),
            )
        if find_column(name, frame) or (name in may_lack and not can_evaluate(formula, frame)):
            continue
        with at("derive", name):
            frame = with_columns(frame, {name: as_column(formula.evaluate(frame), len(frame))[0]})
    return frame


def completed(frame: pd.DataFrame, name: str, text: str, lacking: Array) -> pd.DataFrame:
    """For stacked tables of which only some have a derived column: the others' rows get it."""
    formula, own = Formula(text), find_column(name, frame)
    if not (own and lacking.any() and can_evaluate(formula, frame)):
        return frame
    with at("derive", name):
        made = as_column(formula.evaluate(frame), len(frame))[0]
        if (kind := kind_of(frame[own])) != kind_of(made):
            raise InputError(f'This gives {kind_of(made)} values, but "{own}" is {kind} in a file.')
    both = stacked([frame[[own]], table_of({own: made}, len(frame))])
    return with_columns(frame, {own: take(both, np.arange(len(frame)) + len(frame) * lacking)[own]})


def can_evaluate(formula: Formula, columns: Collection[str]) -> bool:
    return all(find_column(name, columns) for name in formula.names)


def holds(frame: pd.DataFrame, condition: str | None, key: str) -> Array:
    if condition is None:
        return np.ones(len(frame), dtype=bool)
    with at(key):
        kept = np.asarray(Formula(condition).holds(frame), dtype=bool)
        if not kept.any():
            raise InputError(f"This holds for none of the {len(frame):,} rows.")
    return kept


def with_columns(frame: pd.DataFrame, new: Mapping[str, pd.Series]) -> pd.DataFrame:
    return table_of({**dict(frame.items()), **new}, len(frame))
