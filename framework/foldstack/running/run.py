"""Checks a recipe, rehearses it, or runs it."""

from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from foldstack.errors import DISK_FULL, InputError, RunError
from foldstack.fitting.dispatch import Dispatcher, Tally
from foldstack.ledger.filing import Filing
from foldstack.ledger.housekeeping import mark_finished
from foldstack.outputs.folder import check_out, check_writable
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import plugin_files, validate
from foldstack.running.budget import within_budget
from foldstack.running.concluding import Concluder, Stopwatch
from foldstack.running.developing import TRAINING_ROWS_SCORED, Developer
from foldstack.running.drift import measure_drift
from foldstack.running.dry_run import Rehearsal
from foldstack.running.keeping import builds_used, libraries_used
from foldstack.running.options import Options
from foldstack.running.setup import Setup, set_up
from foldstack.store.entries import MissingEntry, Store
from foldstack.store.keys import key_of
from foldstack.store.provenance import provenance
from foldstack.tables.dataset import dataset_key
from foldstack.tables.sources import Sources
from foldstack.workers.waiting import all_of, finish

RESTARTS_PER_ENTRY = 3


@dataclass(frozen=True)
class Finished:
    folder: Path
    results: dict[str, Any]


def run_recipe(source: RecipeSource, options: Options) -> Finished:
    progress, watch = options.progress, Stopwatch(options.began)
    filing = Filing(Path(source.name).name, Store(options.cache), options.began, options.out)

    async def work(setup: Setup, dispatcher: Dispatcher) -> Finished:
        check_out(filing.folder, setup.sources.paths())
        watch.lap("reading and checking")
        concluder = Concluder(source, setup, dispatcher, filing, progress, watch)
        if options.seconds is not None:
            return Finished(filing.folder, await within_budget(concluder, options))
        developer = Developer(setup, dispatcher, progress, TRAINING_ROWS_SCORED)
        both: list[Any] = [developer.every_model(), measure_drift(setup, dispatcher.workers)]
        models, concluder.drift = await all_of(both)
        return Finished(filing.folder, await concluder.conclude(models, setup.design))

    check_writable(filing.folder, "--out")
    return _with_setup(source, options, filing.store, work)


def check_recipe(source: RecipeSource, options: Options) -> Setup:
    async def work(setup: Setup, dispatcher: Dispatcher) -> Setup:
        return setup

    # Workers would take longer to start than one fold's features take to build.
    return _with_setup(source, replace(options, jobs=1), Store(options.cache), work)


def rehearse_recipe(source: RecipeSource, options: Options) -> list[str]:
    async def work(setup: Setup, dispatcher: Dispatcher) -> list[str]:
        rehearsal = Rehearsal(dispatcher.store)
        await rehearsal.rehearse(setup)
        return rehearsal.verdicts(setup)

    return _with_setup(source, options, Store(options.cache), work)


def _with_setup[T](
    source: RecipeSource,
    options: Options,
    store: Store,
    work: Callable[[Setup, Dispatcher], Coroutine[Any, Any, T]],
) -> T:
    progress, restarts = options.progress, Counter[str]()
    provenance.cache_clear()
    tally = Tally(on_fit=lambda fit: progress.fitted(fit.name, fit.label))
    for file in plugin_files(source):
        progress.loading(source.folder / file)

    async def attempt() -> T:
        dispatcher = Dispatcher(workers, tally)
        setup = await set_up(validated, sources, dispatcher, options.hurried)
        for note in setup.notes:
            progress.note(note)
        return await work(setup, dispatcher)

    with source.explaining(), closing(progress), _minding_the_disk(store):
        check_writable(store.root, "--cache")
        validated = validate(source, options.plugins)
        recipe = validated.recipe
        folder = options.data or source.folder / recipe.data.folder
        sources = Sources(folder, recipe.data.read, store, options.tables)
        with closing(options.workers(store)) as workers:
            workers.libraries, done_before = libraries_used(recipe), None
            workers.builds = builds_used(recipe) if options.cluster else {}
            with suppress(InputError):  # It comes again, with the other mistakes.
                fitted = (
                    recipe.models,
                    recipe.features,
                    recipe.feature_sets,
                    recipe.cv,
                    recipe.seed,
                )
                done_before = key_of("fitted", dataset_key(recipe, sources), fitted)
            # Workers load their libraries while the tables are read, unless they will have no work.
            if options.cluster or options.seconds or not (done_before and store.has(done_before)):
                workers.warm_up()
            while True:
                try:
                    result = finish(attempt())
                    break
                except MissingEntry as error:
                    restarts[str(error)] += 1
                    if restarts[str(error)] > RESTARTS_PER_ENTRY:
                        raise
                    progress.note(f"{error} It is computed again.")
                    store.careful = True
                    workers.reset()
        if isinstance(result, Finished) and done_before:
            store.save(done_before, None)
            mark_finished(store.root)
        for fit in () if recipe.keep_models else tally.computed:
            store.discard(fit.model_key)
        return result


@contextmanager
def _minding_the_disk(store: Store) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in DISK_FULL:
            raise
        raise RunError(
            f"The disk is full: {error}. Finished fits are kept in {store.root}. Free some space, "
            "for example with `foldstack store --keep 1`, and run the same command again."
        ) from None
