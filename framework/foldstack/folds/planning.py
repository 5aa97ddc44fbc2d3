"""Makes the fold plan from the recipe's splitter, and verifies it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, find_column, kind_of
from foldstack.api.component import Array
from foldstack.api.splitter import Split, Splitter
from foldstack.api.target import Target
from foldstack.errors import InputError, PluginError, at, blame
from foldstack.folds.plan import Fold, FoldPlan, level_two_splits
from foldstack.folds.structure import Structure
from foldstack.tables.binding import Offer, bind
from foldstack.tables.dataset import Dataset
from foldstack.tables.frames import take
from foldstack.tables.shaping import with_columns
from foldstack.tables.sources import Sources
from foldstack.tables.training import TrainingRows

MAX_FOLDS = 1000


def plan_folds(
    splitter: Splitter, holdout: float | None, seed: int, dataset: Dataset, sources: Sources
) -> FoldPlan:
    train = dataset.train
    with at("cv"):
        frame = _with_side_file(splitter.side_file(), dataset, sources)
        splitter = bind(splitter, Offer.of(frame))
        structure = _structure(splitter, frame, train)
    # A mirrored row's copies go where the first of them goes.
    own = np.flatnonzero(~train.is_extra)
    _, firsts, unit_of_row = np.unique(train.positions[own], return_index=True, return_inverse=True)

    def with_copies(units: Array) -> Array:
        chosen = np.zeros(len(firsts), dtype=bool)
        chosen[units] = True
        return np.asarray(own[chosen[unit_of_row]])

    with at("holdout"):
        by_units = Structure(len(firsts)) if _has_no_columns(splitter) else structure.take(firsts)
        open_units, sealed = _seal(holdout, by_units, train.target.take(firsts), seed)
    open_rows = firsts[open_units]
    with at("cv"), blame(f'splitter "{splitter.name}"'):
        repeats = splitter.split(take(frame, open_rows), train.target.take(open_rows), seed)
        _verify(repeats, len(open_rows))
    splits = [
        [(with_copies(open_units[fit]), with_copies(open_units[valid])) for fit, valid in repeat]
        for repeat in repeats
    ]
    holdout_rows = with_copies(sealed)
    make = _fold_maker(train, structure, holdout_rows)
    folds = [
        [
            make(f"fold {number}" + (f" of repeat {turn}" if turn else ""), fit, valid)
            for number, (fit, valid) in enumerate(repeat)
        ]
        for turn, repeat in enumerate(splits)
    ]
    everything = make("the refit", with_copies(open_units), own[:0])
    level_two = level_two_splits(splits[0], structure, seed)
    return FoldPlan(folds, everything, holdout_rows, level_two, structure, seed)


def _has_no_columns(splitter: Splitter) -> bool:
    return not (splitter.group_column() or splitter.time_column())


def _structure(splitter: Splitter, frame: pd.DataFrame, train: TrainingRows) -> Structure:
    groups = times = None
    if group := splitter.group_column():
        groups, seen = pd.factorize(frame[group])
        alone = np.flatnonzero(groups < 0)
        groups[alone] = len(seen) + np.unique(train.positions[alone], return_inverse=True)[1]
    elif len(np.unique(train.positions)) < len(frame):
        groups = train.positions
    if time := splitter.time_column():
        if kind_of(frame[time]) == "text":
            raise InputError(f'"{time}" is text, so it has no order. Name a date or a number.')
        times = as_number(frame[time])
        if np.isnan(times).any():
            raise InputError(
                f'"{time}" is missing in {np.isnan(times).sum():,} rows. Each needs one.'
            )
    own = ~train.is_extra
    for name, values in ((group, groups), (time, times)):
        if name and (pd.Series(values)[own].groupby(train.positions[own]).nunique() > 1).any():
            raise InputError(
                f'"{name}" differs between the two copies of a mirrored row, which must share a '
                "fold. Name a column that both share, such as the season."
            )
    return Structure(len(frame), groups, times)


def _seal(share: float | None, structure: Structure, target: Target, seed: int) -> Split:
    rows = np.arange(structure.rows)
    if share is None:
        return rows, rows[:0]
    if structure.groups is not None or structure.times is not None:
        sealed = structure.places(seed) > 1 - share
        if sealed.all():
            raise InputError("This share leaves no whole group or time to learn from. Lower it.")
        if not sealed.any():
            raise InputError("No whole group or time fits into this share. Raise it.")
        return rows[~sealed], rows[sealed]
    from sklearn.model_selection import train_test_split

    strata = None
    if target.task != "regression":
        counts = np.bincount(target.codes)
        # scikit-learn cannot stratify a class of one row.
        strata = np.where(counts[target.codes] < 2, counts.argmax(), target.codes)
    try:
        kept, sealed = train_test_split(rows, test_size=share, random_state=seed, stratify=strata)
    except ValueError as error:
        raise InputError(f"Cannot set this share of {len(rows):,} rows aside: {error}") from None
    return kept, sealed


def _verify(repeats: list[list[Split]], rows: int) -> None:
    if not 0 < sum(map(len, repeats)) <= MAX_FOLDS:
        raise InputError(
            f"This gives {sum(map(len, repeats)):,} folds. Ask for 1 to {MAX_FOLDS:,}."
        )
    for repeat in repeats:
        validated = np.zeros(rows, dtype=bool)
        for fit, valid in repeat:
            if not (len(fit) and len(valid)) or validated[valid].any() or np.isin(valid, fit).any():
                raise PluginError(
                    "each fold needs training and validation rows, none on both sides, "
                    "and a repeat validates a row at most once"
                )
            validated[valid] = True


def _fold_maker(
    train: TrainingRows, structure: Structure, holdout: Array
) -> Callable[[str, Array, Array], Fold]:
    def make(label: str, fit: Array, valid: Array) -> Fold:
        extra, unseen = np.flatnonzero(train.is_extra), np.concatenate([valid, holdout])
        # Outside data stays out where it would show a fold its own group or its future.
        if structure.groups is not None:
            extra = extra[~np.isin(structure.groups[extra], structure.groups[unseen])]
        if structure.times is not None and len(unseen):
            extra = extra[structure.times[extra] <= structure.times[fit].max()]
        rows = np.concatenate([fit, extra])
        if train.learnable[rows].sum() < 2:
            raise InputError(f"This leaves {label} fewer than two rows to learn from.", ("cv",))
        for what, own in (
            (f"that {label} learns from", rows[train.learnable[rows]]),
            (f"that {label} is scored on", valid),
            ("of the holdout", holdout),
        ):
            if (
                (weights := train.target.weights) is not None
                and len(own)
                and not weights[own].any()
            ):
                message = f"All rows {what} have weight 0. Leave such rows out with data.where."
                raise InputError(message, ("data", "weight"))
        return Fold(label, rows[train.learnable[rows]].astype(np.int32), valid.astype(np.int32))

    return make


def _with_side_file(name: str | None, dataset: Dataset, sources: Sources) -> pd.DataFrame:
    train = dataset.train
    if name is None:
        return train.frame
    with at("file"):
        [table] = sources.read([name], [dataset.id_name or "id", "id"])
        own = np.flatnonzero(~train.is_extra)
        id_column = find_column(dataset.id_name or "id", table.spelled) or find_column(
            "id", table.spelled
        )
        if id_column and train.ids is not None and table.spelled[id_column].is_unique:
            key, theirs, ours = id_column, table.spelled[id_column], train.ids
        elif key := find_column("row", table.frame) or "":
            theirs, ours = table.frame[key], pd.Series(train.positions[own])
        else:
            raise InputError(f"{name} needs the id column, or a column `row` of positions from 0.")
        firsts = np.flatnonzero(~theirs.duplicated())
        found = pd.Index(theirs.iloc[firsts]).get_indexer(ours)
        if (found < 0).any():
            raise InputError(f'{name} has no line for the {key} "{ours[found < 0].iloc[0]}".')
    side = take(table.frame.drop(columns=key), firsts[found]).reindex(range(len(train.frame)))
    return with_columns(train.frame, dict(side.items()))
