"""Works out a competition from its folder: the files, the target, the task and the metric."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from foldstack.api.columns import Kind
from foldstack.api.component import Settings, Task
from foldstack.api.metric import Metric
from foldstack.errors import InputError
from foldstack.reading import ReadOptions, StrayNote, Table
from foldstack.recipe.components import UsesMetric
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import validate_part
from foldstack.registry import Registry
from foldstack.starting.answers import foreign_labels, masked_outcomes
from foldstack.starting.files import file_for
from foldstack.starting.goal import id_of, metric_of, positive_of, target_of, task_of
from foldstack.starting.times import is_named_time
from foldstack.store.entries import Store
from foldstack.tables.sample import further_keys
from foldstack.tables.sources import Sources


@dataclass(frozen=True)
class Hints:
    """What the user has settled."""

    metric: str | dict[str, Any] | None = None
    train: str | None = None
    test: str | None = None
    sample: str | None = None
    target: str | None = None
    id: str | None = None
    task: Task | None = None
    read: dict[str, Any] | None = None
    positive: str | None = None


@dataclass(frozen=True)
class Survey:
    values: dict[str, Any]
    """The keys of a recipe that describe the competition."""
    guesses: dict[str, str]
    """For keys that the files leave open, the reason for the choice and how to change it."""
    sources: Sources


@dataclass(frozen=True)
class _Files:
    keys: dict[str, Any]
    """The recipe's `data` and `submission`."""
    train: Table
    test: Table | None
    sample: Table | None
    """Of several columns that name a row, it has only the first."""

    @classmethod
    def read(cls, folder: Path, hints: Hints, sources: Sources) -> Self:
        train_name, test_name, sample_name = (
            file_for(role, folder, getattr(hints, role)) for role in ("train", "test", "sample")
        )
        if train_name is None:
            raise InputError(f'No table in {folder} has "train" in its name. Name it with --train.')
        try:
            train, *tests = sources.read([train_name, *filter(None, [test_name])])
            sample = (
                sources.read_beside(sample_name, [train_name]) if sample_name and tests else None
            )
        except InputError as error:
            advice = "\nWith init, give the inner keys to --read, as in --read '{decimal: \",\"}'."
            raise InputError(f"{error}{advice * ('data.read' in str(error))}") from None
        if sample:
            first, last = sample.frame.columns[[0, -1]]
            further = further_keys(sample, first, tests[0], hints.target or last)
            sample = replace(sample, frame=sample.frame.drop(columns=[*further]))
        data: dict[str, Any] = {"train": train_name} | ({"test": test_name} if tests else {})
        keys = {"data": data} | ({"submission": {"sample": sample_name}} if sample else {})
        return cls(keys, train, next(iter(tests), None), sample)

    def times_read_as_text(self) -> dict[str, Kind]:
        """As text they could not order the folds, and the score would flatter."""
        notes = (note for table in (self.train, self.test) if table for note in table.notes)
        strays = (note for note in notes if isinstance(note, StrayNote))
        return {n.column: n.kind for n in strays if n.kind == "date" or is_named_time(n.column)}


def survey(folder: Path, hints: Hints, registry: Registry, store: Store) -> Survey:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")

    def sources_with(read: dict[str, Any]) -> Sources:
        options = {name: validate_part(ReadOptions, own, registry) for name, own in read.items()}
        return Sources(folder, options, store)

    given, guesses, reasons = hints.read or {}, dict[str, str](), []
    read = {"*": given} if given else {}
    files = _Files.read(folder, hints, sources := sources_with(read))
    if times := files.times_read_as_text():
        read = {
            glob.escape(files.train.name): given | {"types": given.get("types", {}) | times}
        } | read
        files = _Files.read(folder, hints, sources := sources_with(read))
        reasons.append("A guess: the few words among the times stand for missing ones.")
    values = _goal(files, hints, registry, guesses) | files.keys
    values["data"] |= {"read": read} if read else {}
    if files.test is None:
        reasons.append("No test file was found, so there is no submission. --test names one.")
    elif masked := masked_outcomes(
        files.train.frame.drop(columns=values["target"]), files.test.frame
    ):
        values["data"]["outcomes"] = masked
        reasons.append(
            "A guess: the outcomes have one placeholder in all test rows, so they are no features."
        )
    guesses |= {"data": " ".join(reasons)} if reasons else {}
    return Survey(values, guesses, sources)


def _goal(
    files: _Files, hints: Hints, registry: Registry, guesses: dict[str, str]
) -> dict[str, Any]:
    train, test, sample = files.train, files.test, files.sample
    target = target_of(hints.target, train, test, sample)
    column = train.frame[target].dropna()
    given = _metric(hints.metric, registry) if hints.metric else None
    task = hints.task or task_of(column, sample, given, guesses)
    metric = hints.metric or metric_of(task, column, sample, guesses)
    values: dict[str, Any] = {"task": task, "target": target, "metric": metric}
    if positive := hints.positive or positive_of(column, task, guesses):
        values["positive"] = positive
    names_rows = sample and len(sample.frame.columns) > 1
    if id_name := hints.id or (None if names_rows else id_of(test or train, target, guesses)):
        values["id"] = id_name
    takes_labels = task != "regression" and (given or _metric(metric, registry)).submits == "labels"
    if sample and takes_labels and (shown := foreign_labels(column, sample.frame.iloc[:, -1])):
        guesses["submission"] = (
            f"The sample shows the labels {shown}, but the submission spells them as {train.name} "
            "does. If the sample's are wanted, write those in the training file."
        )
    return values


class _Scored(Settings):
    metric: UsesMetric


def _metric(written: str | dict[str, Any], registry: Registry) -> Metric:
    with RecipeSource(values := {"metric": written}, "--metric").explaining():
        return validate_part(_Scored, values, registry).metric
