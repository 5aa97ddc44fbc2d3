"""A finished run's predictions for new rows, with no training."""

import glob
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from foldstack.api.columns import find_column, kind_of
from foldstack.api.component import Array
from foldstack.errors import DISK_FULL, InputError, RunError
from foldstack.fitting.dispatch import Dispatcher, Tally
from foldstack.outputs.submission import submission_table
from foldstack.reading import ReadOptions, Table, stores_times
from foldstack.running.keeping import KeptModels, Predictor, table_key
from foldstack.running.options import Options
from foldstack.stacking.stack import Stacked
from foldstack.store.entries import Store
from foldstack.store.migration import migrate
from foldstack.tables.chunks import RowsToPredict, chunk_rows
from foldstack.tables.joins import Joiner
from foldstack.tables.layout import Form, Layout
from foldstack.tables.sample import with_joined_id
from foldstack.tables.sources import Sources
from foldstack.tables.spellings import respelled
from foldstack.workers.waiting import finish

ROWS_WORTH_WORKERS = 20_000
FRAME_NAME = "the rows to predict"


def predict_rows(
    run_folder: Path, rows: Path | pd.DataFrame, options: Options
) -> tuple[pa.Table, dict[str, Stacked]]:
    """The submission for these rows, and for each scenario the predictions behind it."""
    kept = KeptModels.open(run_folder)
    with tempfile.TemporaryDirectory(prefix="foldstack-", ignore_cleanup_errors=True) as scratch:
        store = Store(Path(scratch), fallback=kept.root)
        store.careful = True
        if not store.has(key := kept.manifest["predictor"]):
            raise InputError(f"The models in {kept.root} are damaged. Run the recipe again.")
        store.careful = False
        changed = kept.changed_versions()
        changes = ", ".join(changed.values())
        try:
            if changes:
                migrate([key, *store.facts(key)["parts"]], store, changed)
            predictor = store.load(key)
            joined = [join.file for join in predictor.data.join if join.file not in options.tables]
            folder = options.data or kept.data_folder(joined)
            predicted = _predict(replace(predictor, folder=folder), rows, store, options)
        except InputError, MemoryError:
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                message = f"The disk of {Path(scratch).parent} is full. Free some, or set TMPDIR."
                raise RunError(message) from None
            if changes:
                raise RunError(
                    f"The models in {run_folder} do not load under these library versions. They "
                    f"were made with {changes}. Install those, or run the recipe again. ({error})"
                ) from None
            raise
    if changes:
        options.progress.note(f"Warning: these models were made with {changes}.")
    return predicted


def _predict(
    predictor: Predictor, given: Path | pd.DataFrame, store: Store, options: Options
) -> tuple[pa.Table, dict[str, Stacked]]:
    rows, form, order = _read(predictor, given, store, options)
    for note in rows.notes:
        options.progress.note(note)
    few = options.jobs is None and rows.count <= ROWS_WORTH_WORKERS
    workers = (replace(options, jobs=1) if few else options).workers(store)
    workers.libraries = predictor.libraries
    if edited := ", ".join(predictor.edited_packages()):
        options.progress.note(
            f"Warning: the code of {edited} has changed since this run, so its predictions may "
            "differ. Restore that code, or run the recipe again."
        )
    try:
        test = finish(predictor.voters.for_test(rows, form, order, Dispatcher(workers, Tally())))
    finally:
        workers.close()
    stacked = {scenario: test.stacked(scenario, predictor.stack) for scenario in test.scenarios}
    finals = {scenario: each.final for scenario, each in stacked.items()}
    return submission_table(test.form, finals, predictor.target, predictor.metric), stacked


def _read(
    predictor: Predictor, given: Path | pd.DataFrame, store: Store, options: Options
) -> tuple[RowsToPredict, Form, Array | None]:
    data, id_name, form = predictor.data, predictor.id_name, predictor.form
    name = str(given.absolute()) if isinstance(given, Path) else FRAME_NAME
    sources = Sources(predictor.folder or Path(), data.read, store)
    like_test = sources.options_for(data.test or predictor.submission.sample or Path(name).name)
    read: dict[str, ReadOptions] = {glob.escape(name): like_test, **data.read}
    sources = replace(sources, options=read, given={**options.tables, name: given})
    kinds = {column: kind_of(values) for column, values in predictor.no_rows.items()}
    ids = [*filter(None, [id_name, form.layout.id_column])]
    spell = [*ids, *form.layout.further_keys]
    training = [file for file in data.train if (sources.folder / file).is_file()]
    if any(stores_times(sources.folder / file) for file in training):
        table = sources.read([*training, name], spell, kinds)[-1]  # Refuses them in other forms.
    else:
        table = sources.read_beside(name, training, spell, kinds)
    found = next(filter(None, (find_column(each, table.spelled) for each in ids)), None)
    frame = (
        table.frame.rename(columns={found: id_name})
        if found and id_name not in table.frame
        else table.frame
    )
    frame, joiners = respelled(frame, predictor.spellings or {}), []
    for join in data.join:
        [joined] = sources.read([join.file])
        joiners.append(Joiner.prepare(join, joined.frame, predictor.no_rows, predictor.target_name))
    settings, whole = predictor.submission.columns, predictor.needs_whole_table
    rows = chunk_rows(frame, table.name, data, joiners, settings, kinds, whole, store)
    needed = {
        c
        for fit in predictor.voters.fits()
        for c in store.load(fit.features.shared.steps_key).columns
    }
    if lacking := sorted(needed - set(rows.columns)):
        raise InputError(
            f"{table.name} lacks columns that the models need: {', '.join(lacking[:12])}."
        )
    if predictor.test_key and table_key(given) == predictor.test_key:
        return rows, form, predictor.order
    return rows, _form_for(table, found, replace(form, rows=rows.count)), None


def _form_for(table: Table, id_name: str | None, form: Form) -> Form:
    """With the table's ids, or without any if it lacks one of the keys."""
    layout = form.layout
    keys = [id_name, *(find_column(name, table.spelled) for name in layout.further_keys)]
    if id_name and all(keys):
        return replace(form, ids=with_joined_id(table, [*filter(None, keys)]).spelled[id_name])
    return replace(form, ids=None, layout=Layout([*layout.cells], None, layout.cells))
