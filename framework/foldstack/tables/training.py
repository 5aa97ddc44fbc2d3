"""The training rows: read, mirrored, joined and filtered, with their target set apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, as_text, find_column, kind_of
from foldstack.api.component import Array
from foldstack.api.formula import Formula
from foldstack.api.target import Target
from foldstack.errors import InputError, at
from foldstack.reading import Table
from foldstack.recipe.schema import Recipe
from foldstack.tables.frames import require, stacked, take, trimmed
from foldstack.tables.joins import Joiner
from foldstack.tables.labels import class_codes, regression_values
from foldstack.tables.shaping import completed, derived, holds, mirrored, with_columns
from foldstack.tables.sources import Sources


@dataclass(frozen=True)
class TrainingRows:
    """Row i of every array is row i of `frame`. Extra rows come last."""

    frame: pd.DataFrame
    """Every column but the target."""
    target_name: str
    target: Target
    positions: Array
    """Each row's position in the training files, one after the other. Mirrored copies share one."""
    is_extra: Array
    learnable: Array
    ids: pd.Series | None
    notes: list[str]

    @property
    def own_rows(self) -> int:
        """How many are not extra. Only those are ever predicted."""
        return int((~self.is_extra).sum())


def assemble_training(
    recipe: Recipe, tables: Sequence[Table], id_name: str | None, sources: Sources
) -> tuple[TrainingRows, list[Joiner]]:
    data, first = recipe.data, tables[0]
    _check_headers(recipe, tables)
    frame, notes = stacked([table.frame for table in tables]), []
    everything = len(frame)
    positions = np.arange(everything)
    if data.drop_duplicates:
        positions = positions[~frame.duplicated().to_numpy()]
        frame = take(frame, positions)
        notes.append(f"Dropped {everything - len(frame):,} duplicate rows.")
    elif repeats := _repeats_across(
        [len(table.frame) for table in tables[: len(data.train)]], frame
    ):
        notes.append(
            f"Warning: {repeats:,} training rows also stand in an earlier training file. Unless "
            "that is chance, models are scored on rows that they learned: set data.drop_duplicates."
        )
    with at("data"):
        if data.mirror:
            frame, positions = _both_ways(frame, recipe, first.name), positions.repeat(2)
        frame = _derive(frame, recipe, tables, positions)
        joiners = []
        for position, join in enumerate(data.join):
            with at("join", position):
                [table] = sources.read([join.file])
                joiners.append(Joiner.prepare(join, table.frame, frame, recipe.target))
                frame, unmatched = joiners[-1].apply(frame, first.name)
                notes += [*table.notes, *_unmatched_note(unmatched, len(frame), join.file)]
    with at("target"):
        name = require(recipe.target, frame, first.name)
    labelled = frame[name].notna().to_numpy()
    if not labelled.all():
        notes.append(f'Left out {(~labelled).sum():,} training rows that have no "{name}".')
    with at("data"):
        kept = labelled & holds(frame, data.where, "where")
        frame, positions = trimmed(take(frame, kept)), positions[kept]
        learnable = holds(frame, data.fit_where, "fit_where")
    is_extra = positions >= sum(len(table.frame) for table in tables[: len(data.train)])
    if frame[name][~is_extra].nunique() < 2:
        problem = "is the same in every row" if (~is_extra).any() else "has no values"
        raise InputError(
            f'"{name}" in {first.name} {problem}: there is nothing to learn.', ("target",)
        )

    target = _target(recipe, frame, name, _spelling(tables, name, positions), first.name)
    if data.fit_where and len(np.unique(target.values[learnable])) < 2:
        raise InputError(
            "This leaves one value of the target to learn from.", ("data", "fit_where")
        )
    ids = _spelling(tables[: len(data.train)], id_name, positions[~is_extra]) if id_name else None
    rows = TrainingRows(
        frame.drop(columns=name), name, target, positions, is_extra, learnable, ids, notes
    )
    return rows, joiners


def _repeats_across(sizes: list[int], frame: pd.DataFrame) -> int:
    if len(sizes) == 1:
        return 0
    file = pd.Series(np.repeat(np.arange(len(sizes)), sizes))
    digests = pd.util.hash_pandas_object(frame.iloc[: len(file)], index=False)
    return int((file > file.groupby(digests.to_numpy()).transform("min")).sum())


def _check_headers(recipe: Recipe, tables: Sequence[Table]) -> None:
    first, count = tables[0], len(recipe.data.train)
    for table in tables[1:count]:
        if odd := set(table.frame) ^ set(first.frame):
            raise InputError(
                f'Only one of {first.name} and {table.name} has the column "{min(odd)}". '
                "List a file with other columns under data.extra.",
                ("data", "train"),
            )
    for table in tables[count:] if find_column(recipe.target, first.frame) else ():
        with at("data", "extra"):
            require(recipe.target, table.frame, table.name)


def _both_ways(frame: pd.DataFrame, recipe: Recipe, table: str) -> pd.DataFrame:
    assert recipe.data.mirror
    if find_column(recipe.target, frame):
        raise InputError(
            f'The file\'s own "{recipe.target}" cannot be turned round. Name a new target, which '
            "is 1 where side a won, or derive one from the mirrored columns.",
            ("mirror",),
        )
    frame = mirrored(frame, recipe.data.mirror, table)
    if find_column(recipe.target, [*frame, *recipe.data.derive]):
        return frame
    return with_columns(frame, {recipe.target: pd.Series(1 - np.arange(len(frame)) % 2)})


def _derive(
    frame: pd.DataFrame, recipe: Recipe, tables: Sequence[Table], positions: Array
) -> pd.DataFrame:
    for name, text in recipe.data.derive.items():
        if any(find_column(read, [recipe.target]) for read in Formula(text).names):
            raise InputError("A derived column cannot read the target.", ("derive", name))
    for position, join in enumerate(recipe.data.join):
        if any(find_column(key, [recipe.target]) for key in join.on):
            raise InputError("The target cannot be a key.", ("join", position, "on"))
    sizes = [len(table.frame) for table in tables]
    for name, text in recipe.data.derive.items():
        lacks = [find_column(name, table.frame) is None for table in tables]
        frame = derived(frame, {name: text})
        if not all(lacks):
            frame = completed(frame, name, text, np.repeat(lacks, sizes)[positions])
    return frame


def _unmatched_note(unmatched: int, rows: int, file: str) -> list[str]:
    if unmatched == rows:
        raise InputError(f"No training row has a match in {file}. Are these its keys?", ("on",))
    return (
        [f"{unmatched:,} of {rows:,} training rows have no match in {file}."] if unmatched else []
    )


def _spelling(tables: Sequence[Table], name: str, positions: Array) -> pd.Series | None:
    found = [table.spelled.get(find_column(name, table.spelled) or "") for table in tables]
    if any(column is None for column in found):
        return None
    return pd.concat(found, ignore_index=True).iloc[positions].reset_index(drop=True)


def _target(
    recipe: Recipe, frame: pd.DataFrame, name: str, spelled: pd.Series | None, table: str
) -> Target:
    weights = None
    if recipe.data.weight:
        with at("data", "weight"):
            weights = _weights(frame[require(recipe.data.weight, frame.columns.drop(name), table)])
    if recipe.task != "regression":
        codes, classes = class_codes(frame[name], spelled, recipe.task, recipe.positive)
        return Target(codes.astype(float), recipe.task, classes, weights)
    target = Target(regression_values(frame[name], table), "regression", (), weights)
    if not recipe.scores_labels:
        return target
    return replace(target, classes=class_codes(frame[name], spelled, "regression", None)[1])


def _weights(column: pd.Series) -> Array:
    if kind_of(column) != "numeric":
        raise InputError(f'"{column.name}" is {kind_of(column)}, but weights are numbers.')
    weights = as_number(column)
    if len(bad := np.flatnonzero(~(weights >= 0))) or not weights.any():
        example = as_text(column).iloc[bad[0]] if len(bad) else 0
        raise InputError(
            f'"{column.name}" holds {example}. Every row needs a weight of 0 or more, and some '
            "of more. `data.derive` can fill in the gaps."
        )
    return weights
