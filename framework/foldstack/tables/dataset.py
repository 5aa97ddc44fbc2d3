"""Everything that a run needs from the recipe's files, assembled once and then stored."""

from dataclasses import dataclass, replace

import pandas as pd

from foldstack.api.columns import Kind, find_column, kind_of
from foldstack.api.component import Array
from foldstack.api.step import Step
from foldstack.errors import InputError, Mistakes, at
from foldstack.memory import release_freed_memory
from foldstack.recipe.schema import Recipe
from foldstack.store.keys import key_of
from foldstack.tables.chunks import RowsToPredict, chunk_rows
from foldstack.tables.frames import require
from foldstack.tables.given import GivenTables
from foldstack.tables.sources import Sources
from foldstack.tables.spellings import Spellings, respelled, spellings_in
from foldstack.tables.training import TrainingRows, assemble_training

# A sparse column can be blank in all test rows by chance, but not if this many values are due.
BEYOND_CHANCE = 10


@dataclass(frozen=True)
class TestRows:
    rows: RowsToPredict
    ids: pd.Series | None
    """Exactly as written, in the submission's order."""
    order: Array | None
    """For each row of the submission, its test row. None if both are in one order."""
    header: list[str] | None
    """The sample's, if there is one."""
    keys: list[str]
    """The submission's columns that name a row, with the id first."""
    id_name: str | None
    """The id's name in the test file."""


@dataclass(frozen=True)
class Dataset:
    key: str
    train: TrainingRows
    test: TestRows | None
    id_name: str | None
    notes: list[str]
    spellings: Spellings

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: kind_of(column) for name, column in self.train.frame.items()}

    def parts(self) -> set[str]:
        scenarios = self.test.rows.scenarios.values() if self.test else ()
        return {chunk.rows_key for chunks in scenarios for chunk in chunks}


def load_dataset(recipe: Recipe, sources: Sources) -> Dataset:
    key = dataset_key(recipe, sources)
    dataset = sources.store.cached(key, lambda: _assemble(key, recipe, sources), Dataset.parts)
    release_freed_memory()
    return dataset


def dataset_key(recipe: Recipe, sources: Sources) -> str:
    data = recipe.data
    return key_of(
        "dataset",
        _file_keys(recipe, sources),
        data.model_copy(update=dict.fromkeys(["folder", "train", "test", "extra", "read", "join"])),
        [join.model_copy(update={"file": None}) for join in data.join],
        [recipe.task, recipe.target, recipe.positive, recipe.id, recipe.submission.columns],
        recipe.task == "regression" and recipe.scores_labels,
        needs_whole_table(recipe),
    )


def needs_whole_table(recipe: Recipe) -> bool:
    lists = (recipe.features, *recipe.feature_sets.values())
    return any(isinstance(step, Step) and step.looks_back for steps in lists for step in steps)


def _file_keys(recipe: Recipe, sources: Sources) -> dict[tuple[str | int, ...], str]:
    data, mistakes, keys = recipe.data, Mistakes(), {}
    files: dict[tuple[str | int, ...], str | None] = {
        **{("data", "train", n): name for n, name in enumerate(data.train)},
        **{("data", "extra", n): name for n, name in enumerate(data.extra)},
        **{("data", "join", n, "file"): join.file for n, join in enumerate(data.join)},
        ("data", "test"): data.test,
        ("submission", "sample"): recipe.submission.sample,
    }
    for place, name in files.items():
        if name is not None:
            with mistakes.at(*place[: 2 if place[1] != "join" else None]):
                keys[place] = sources.key(name)
    mistakes.raise_any()
    training = [key for place, key in keys.items() if place[1] == "train"]
    if len(set(training)) < len(training):
        message = "Two of these are the same table, so models would be scored on rows they learned."
        raise InputError(f"{message} Keep one.", ("data", "train"))
    for place, key in keys.items():
        if place[1] in ("join", "extra") and key in training:
            raise InputError(
                "This is the training table itself, and would bring each row its own answer. "
                "Statistics of the training rows are feature steps.",
                place,
            )
    return keys


def _assemble(key: str, recipe: Recipe, sources: Sources) -> Dataset:
    data = recipe.data
    if recipe.id and find_column(recipe.id, [recipe.target]):
        raise InputError("The target cannot be the id. Name the column that names rows.", ("id",))
    given = GivenTables.read(recipe, sources)
    # One of several keys, such as a store, names no row and is a feature like any other.
    id_name = recipe.id or (given.test_id if len(given.keys) < 2 else None)
    train, joiners = assemble_training(recipe, given.training, id_name, sources)
    id_name = find_column(id_name, train.frame) if id_name else None
    spellings = spellings_in([table.frame for table in given.training])
    dataset = Dataset(key, train, None, id_name, [*given.notes, *train.notes], spellings)
    if (test := given.test) is None:
        return dataset

    settings = recipe.submission.columns
    for scenario, values in settings.items():
        for name in values:
            with at("submission", "columns", scenario, name):
                require(name, train.frame, "The training table")
        if set(values) != set(next(iter(settings.values()))):
            raise InputError("Set the same columns in each.", ("submission", "columns", scenario))
    whole = needs_whole_table(recipe)
    frame = respelled(test.frame, spellings)
    rows = chunk_rows(
        frame, test.name, data, joiners, settings, dataset.kinds, whole, sources.store
    )
    rows = _without_unknowns(rows, train)
    header = list(given.sample.frame) if given.sample else None
    found = TestRows(rows, given.ids(), given.order, header, given.keys, given.test_id)
    return replace(dataset, test=found, notes=[*dataset.notes, *rows.notes])


def _without_unknowns(rows: RowsToPredict, train: TrainingRows) -> RowsToPredict:
    """What only training rows have values for may well be a leak."""
    blank = (name for name in rows.blank if name in train.frame)
    expected = {name: train.frame[name].notna().mean() * rows.count for name in blank}
    unknown = {*rows.unjoined, *(name for name in expected if expected[name] >= BEYOND_CHANCE)}
    return replace(rows, columns=[name for name in rows.columns if name not in unknown])
