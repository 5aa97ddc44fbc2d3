"""Matches a teammate's tables of predictions to the rows of a run."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number, as_text, find_column, kind_of, loose
from foldstack.api.component import Array
from foldstack.api.target import Target
from foldstack.errors import InputError, PluginError
from foldstack.fitting.trained import checked
from foldstack.ledger.blending import Ingredient
from foldstack.ledger.matching import check_folds, lines_of
from foldstack.ledger.stored import StoredPredictions
from foldstack.outputs import names
from foldstack.reading import Source, Table, read_tables
from foldstack.scoring.judge import spread_out
from foldstack.stacking.stack import STACK
from foldstack.tables.frames import require
from foldstack.tables.labels import find_label
from foldstack.tables.layout import Form
from foldstack.tables.sample import with_joined_id


def import_predictions(
    like: StoredPredictions, oof: Path, test: Path | None
) -> dict[str, Ingredient]:
    form, target, results = like.form, like.target, like.run.results
    in_sample = form.layout.id_column if form else None
    id_names = ["id", *filter(None, [results["recipe"].get("id"), in_sample])]
    table = _read(oof, id_names)
    validated = like.rows["fold"].to_numpy() >= 0
    lines = _training_lines(like, table, id_names, validated)
    folds = table.frame[_fold_column(table)]
    # By custom, -1 marks a row that was in no fold.
    theirs = pd.factorize(folds.mask(folds < 0) if kind_of(folds) == "numeric" else folds)[0]
    check_folds(like.rows["fold"].to_numpy(), np.where(lines < 0, -1, theirs[lines]), table.name)
    models = _models(
        table, [*id_names, "row", _fold_column(table), results["target"]], target, oof.stem
    )
    on_test = None
    if test and form:
        named = [*id_names, *form.layout.further_keys]
        on_test = _test_predictions(_read_test(test, named, form), named, form, models, target)
    elif test:
        raise InputError(f"The run {like.run.label} has no test rows to match {test} to.")
    rows = np.flatnonzero(validated)
    return {
        f"{oof.stem}/{model}" if model in (STACK, *names.RESERVED_COLUMNS) else model: Ingredient(
            {"use": "imported", "params": {}},
            spread_out(_values(table, columns, lines[rows], target), rows, len(validated)),
            None,
            None if on_test is None else on_test[model].__getitem__,
        )
        for model, columns in models.items()
    }


def _read(path: Path, exact: list[str]) -> Table:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    return read_tables([Source(str(path), path)], exact)[0]


def _read_test(path: Path, id_names: list[str], form: Form) -> Table:
    table = _read(path, [*id_names, "scenario"])
    keys = [find_column(name, table.spelled) for name in form.layout.keys]
    return with_joined_id(table, [*filter(None, keys)]) if keys and all(keys) else table


def _matched(
    ours: pd.Series, theirs: pd.Series, table: Table, lines: Array, needed: Array | None = None
) -> Array:
    """For each of our keys, one of the table's `lines` or -1. `theirs` has all of its keys."""
    if column := find_column(names.COPY, table.frame):
        lines = lines[np.argsort(as_number(table.frame[column])[lines], stable=True)]
    found = lines_of(ours, theirs.iloc[lines].reset_index(drop=True), table.name, needed)
    if not (column or ours.is_unique or (np.diff(found[found >= 0]) > 0).all()):
        raise InputError(
            f'Some rows share their {ours.name}, so {table.name} needs the column "{names.COPY}" '
            "or the order of rows that `foldstack export` writes."
        )
    return np.where(found < 0, -1, lines[found])


def _first_of(wanted: Iterable[str], among: Iterable[str]) -> str | None:
    columns = list(among)
    return next(filter(None, (find_column(name, columns) for name in wanted)), None)


def _all_but(others: list[str], table: Table) -> list[str]:
    return [name for name in table.frame if loose(name) not in map(loose, [*others, names.COPY])]


def _ids(table: Table, column: str, ours: pd.Series) -> pd.Series:
    """As written, unless a spreadsheet has turned `1000` into `1,000` or `1000.0`."""
    ids = table.spelled[column].astype(ours.dtype)
    if kind_of(table.frame[column]) != "numeric" or ids.equals(ours):
        return ids
    known, plain = pd.Index(ours.unique()), as_text(table.frame[column]).astype(ours.dtype)
    return max(ids, plain, key=lambda each: np.count_nonzero(known.get_indexer(each) >= 0))


def _fold_column(table: Table) -> str:
    if found := _first_of(["fold", "kfold"], table.frame):
        return found
    raise InputError(
        f'{table.name} needs a column "fold", to show that it was made on the same folds. '
        "`foldstack export` writes them."
    )


def _training_lines(
    like: StoredPredictions, table: Table, id_names: list[str], needed: Array
) -> Array:
    rows, theirs = like.rows, _first_of(id_names, table.spelled)
    lines = np.arange(len(table.frame))
    if theirs and "id" in rows and rows["id"].is_unique:
        return _matched(rows["id"], _ids(table, theirs, rows["id"]), table, lines, needed)
    if row := find_column("row", table.frame):
        return _matched(rows["row"], table.frame[row], table, lines, needed)
    raise InputError(
        f'{table.name} needs a column of unique ids, or "row" as `foldstack export` writes it.'
    )


def _models(table: Table, others: list[str], target: Target, default: str) -> dict[str, list[str]]:
    """Each model's columns, in the order of the classes."""
    columns = _all_but(others, table)
    if not columns:
        raise InputError(
            f"{table.name} has no column of predictions. Name it after the model, not the target."
        )
    # Bare columns `no` and `yes` are one model's classes, not two models.
    labels = [find_label(column, target.classes) for column in columns]
    are_classes = target.outputs > 1 or (target.task == "binary" and None not in labels)
    by_model: dict[str, dict[str, str]] = {}
    for column in columns:
        model, colon, label = column.partition(":")
        if not colon and are_classes:
            model, label = default, column
        by_model.setdefault(model, {})[label] = column
    models = {}
    for model, own in by_model.items():
        if target.outputs == 1 and list(own) == [""]:
            models[model] = [own[""]]
            continue
        places = {find_label(label, target.classes): column for label, column in own.items()}
        if target.task == "binary" and len(own) == 1 and 1 in places:
            models[model] = [places[1]]
            continue
        if len(own) != len(target.classes) or set(places) != set(range(len(target.classes))):
            raise InputError(
                f'{table.name} has other classes for "{model}" ({", ".join(own)}) than the run '
                f"({', '.join(target.classes) or 'none'}). Name the columns MODEL:CLASS."
            )
        models[model] = [places[place] for place in range(len(places))][-target.outputs :]
    return models


def _test_predictions(
    table: Table, id_names: list[str], form: Form, models: dict[str, list[str]], target: Target
) -> dict[str, dict[str, Array]]:
    found: dict[str, dict[str, Array]] = {model: {} for model in models}
    for scenario in {cell.scenario and name for name, cell in form.layout.cells.items()}:
        lines = np.arange(len(table.frame))
        if scenario and (column := find_column("scenario", table.spelled)):
            lines = lines[(table.spelled[column] == scenario).to_numpy(bool, na_value=False)]
        if form.ids is not None:
            named = _first_of(id_names, table.spelled) or require("id", table.frame, table.name)
            lines = _matched(form.ids, _ids(table, named, form.ids), table, lines)
        elif len(lines) != form.rows:
            raise InputError(f"{table.name} has {len(lines):,} rows instead of {form.rows:,}.")
        rest = _all_but([*id_names, "scenario"], table)
        for model, columns in models.items():
            # One model's two files may well call their one column `oof` and `prediction`.
            own = rest if len(models) == len(columns) == len(rest) == 1 else columns
            found[model][scenario] = _values(table, own, lines, target)
    return found


def _values(table: Table, columns: list[str], lines: Array, target: Target) -> Array:
    found = [table.frame[require(name, table.frame, table.name)] for name in columns]
    if words := [column.name for column in found if kind_of(column) != "numeric"]:
        raise InputError(f'"{words[0]}" in {table.name} must hold predictions, but is not numeric.')
    values = np.column_stack([as_number(column) for column in found])[lines]
    try:
        return checked(values, len(lines), target.outputs, target.task != "regression")
    except PluginError as error:
        raise InputError(
            f'{table.name}: "{columns[0]}" cannot be used: its model {error}.'
        ) from None
