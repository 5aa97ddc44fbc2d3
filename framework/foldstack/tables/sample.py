"""Which columns of a sample submission name its rows, and which test rows those are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from foldstack.api.columns import as_text, find_column, loose
from foldstack.api.component import Array
from foldstack.api.levels import distinct
from foldstack.errors import InputError
from foldstack.reading import Table
from foldstack.tables.layout import KEY_JOINT

PEEK_ROWS = 100_000
# A second target may stand like this in both files.
PLACEHOLDERS: tuple[list[str], ...] = ([], ["0"], ["-1"])


def without_index(sample: Table) -> Table:
    """An unnamed first column is the id, unless the sample has another that could be."""
    first, *others = sample.frame
    columns = (sample.frame[name] for name in others)
    if first or len(others) < 2 or not any(c.dtype.kind != "f" and c.is_unique for c in columns):
        return sample
    return replace(sample, frame=sample.frame[others])


def sample_id_column(sample: Table, id_name: str | None, target: str) -> str | None:
    """The named column, or else the first that is neither the target nor a placeholder."""
    names: list[str] = list(sample.frame)
    if named := find_column(id_name, names) if id_name else None:
        return named
    if len(names) == 1:
        return None
    others = [name for name in names if name != find_column(target, names)]
    varying = (name for name in others if sample.frame[name].head(PEEK_ROWS).nunique() > 1)
    return next(varying, others[0])


def order_of_sample(
    sample: Table, sample_id: str | None, test: Table, test_id: str | None
) -> Array | None:
    """For each row of the sample, its test row. None if both are in one order."""
    place = ("submission", "sample")
    if sample_id is None or test_id is None:
        if len(sample.frame) != len(test.frame):
            raise InputError(
                f"{sample.name} has {len(sample.frame):,} rows and {test.name} has "
                f"{len(test.frame):,}, and they share no id column. Name it with `id`.",
                place,
            )
        return None
    wanted, given = sample.spelled[sample_id], test.spelled[test_id]
    if len(wanted) == len(given) and wanted.equals(given):
        return None
    # The same id may be spelled 1 and 1.0, or as a date in two ways.
    for ours, theirs in ((wanted, given), (sample.frame[sample_id], test.frame[test_id])):
        known = pd.Index(np.asarray(theirs))
        if len(ours) == len(known) and known.is_unique and ours.is_unique:
            order = np.asarray(known.get_indexer(np.asarray(ours)))
            if (order >= 0).all():
                return order
    raise InputError(_id_mismatch(wanted, sample.name, given, test.name), place)


def _id_mismatch(wanted: pd.Series, sample: str, given: pd.Series, test: str) -> str:
    for ids, table, others, other in ((wanted, sample, given, test), (given, test, wanted, sample)):
        if len(absent := ids[~ids.isin(others)]):
            return (
                f'{len(absent):,} ids of {table}, such as "{absent.iloc[0]}", are not in {other}. '
                "Are both files from the same competition, and is `id` the right column?"
            )
    repeated = pd.concat([wanted[wanted.duplicated()], given[given.duplicated()]]).iloc[0]
    return f'The id "{repeated}" repeats, so {sample} and {test} must list their rows in one order.'


def column_with_same_values(test: Table, ids: pd.Series) -> str | None:
    """The test column that holds the sample's ids under another name."""
    alike = [
        name
        for name, column in test.frame.items()
        if len(column) == len(ids) and column.head(100).isin(ids).all() and ids.isin(column).all()
    ]
    return min(alike, key=lambda name: "id" not in loose(name), default=None)


def further_keys(sample: Table, sample_id: str, test: Table, target: str) -> dict[str, str]:
    """Columns that name a row together with the id, each with its name in the test file."""

    def values(column: pd.Series) -> list[str]:
        return list(distinct(as_text(column)))

    others = [name for name in sample.frame if name != sample_id]
    keys = {
        name: own
        for name in (others if len(others) > 1 else ())
        if (own := find_column(name, test.frame)) and not find_column(name, [target])
        if (shown := values(sample.frame[name])) not in PLACEHOLDERS
        if not sample.frame[sample_id].is_unique or shown == values(test.frame[own])
    }
    return keys if len(keys) < len(others) else {}


def with_joined_id(table: Table, keys: Sequence[str]) -> Table:
    """The first of these columns, all of them spelled, gets the values of the others too."""

    def joined(columns: list[pd.Series]) -> pd.Series:
        first, *others = texts = [column.astype("str").fillna("") for column in columns]
        for name, text in zip(keys, texts, strict=True):
            if text.str.contains(KEY_JOINT.rstrip(), regex=False).any():
                raise InputError(
                    f'"{name}" in {table.name} is one of several keys, so its values cannot hold '
                    f'"{KEY_JOINT.rstrip()}". Give both files one id column instead.'
                )
        return first.str.cat(others, sep=KEY_JOINT)

    if len(keys) == 1:
        return table
    frame = table.frame.assign(**{keys[0]: joined([as_text(table.frame[key]) for key in keys])})
    spelled = {**table.spelled, keys[0]: joined([table.spelled[key] for key in keys])}
    return replace(table, frame=frame, spelled=spelled)
