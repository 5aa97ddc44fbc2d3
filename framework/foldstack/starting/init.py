"""Writes a short, commented first recipe for a competition folder."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from foldstack.api.splitter import Splitter
from foldstack.errors import InputError, Mistakes
from foldstack.features.scope import scope_of
from foldstack.files import replacing, seen_from
from foldstack.outputs.folder import check_writable
from foldstack.recipe.schema import Recipe
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import validate_part
from foldstack.registry import Registry
from foldstack.running.checks import check_target
from foldstack.running.options import Options
from foldstack.running.run import check_recipe
from foldstack.starting.columns import is_skewed, profile
from foldstack.starting.features import feature_sets
from foldstack.starting.folds import choose_folds
from foldstack.starting.portfolio import Portfolio, refitting
from foldstack.starting.survey import Hints, Survey, survey
from foldstack.starting.totals import add_totals
from foldstack.store.entries import Store
from foldstack.tables.dataset import Dataset, load_dataset
from foldstack.tables.frames import stacked, take
from foldstack.tables.layout import lay_out

PROFILED_ROWS = 100_000
THRESHOLD_METRICS = ("f1", "macro_f1", "mcc", "balanced_accuracy", "qwk")


def write_recipe(folder: Path, hints: Hints, out: Path, force: bool) -> list[str]:
    """Returns what the user should check."""
    check_writable(out.parent, "--out")
    registry = Registry()
    with tempfile.TemporaryDirectory(prefix="foldstack-") as scratch:
        found = survey(folder, hints, registry, Store(Path(scratch)))
        with RecipeSource(found.values, str(folder)).explaining():
            text = "\n".join(_lines(found, registry, seen_from(out.parent, folder))) + "\n"
        _write(text.encode(), out, force)
        try:
            check_recipe(RecipeSource.read(out), Options(cache=Path(scratch), jobs=1))
        except InputError as error:
            raise InputError(f"Wrote {out}, but it cannot run as it is:\n{error}") from None
    return [f"{key}: {_flow(found.values[key])}. {why}" for key, why in found.guesses.items()]


def _write(recipe: bytes, out: Path, force: bool) -> None:
    if out.is_dir() or (out.exists() and not force and out.read_bytes() != recipe):
        raise InputError(f"{out} exists. Name another file with --out, or replace it with --force.")
    with replacing(out) as draft:
        draft.write_bytes(recipe)


def _lines(found: Survey, registry: Registry, folder: str) -> Iterator[str]:
    values = found.values
    recipe = validate_part(Recipe, {**values, "cv": "kfold", "models": {"any": "ridge"}}, registry)
    dataset = load_dataset(recipe, found.sources)
    _check(recipe, dataset)
    assert isinstance(recipe.cv, Splitter)
    scope, train = scope_of(recipe, recipe.cv, dataset), dataset.train
    frame = train.frame[[*scope.features, *filter(None, [scope.id_name])]]
    test = None
    if dataset.test:
        chunks = dataset.test.rows.some_chunks()
        test = stacked([chunk.load(found.sources.store) for chunk in chunks])
    rows = np.random.default_rng(0).permutation(len(frame))[:PROFILED_ROWS]
    truth = train.target.take(rows).matrix[:, :20]
    truth = pd.DataFrame(truth).rank().to_numpy() if recipe.task == "regression" else truth
    columns = profile(some := take(frame, np.sort(rows)), scope.id_name, truth[np.argsort(rows)])
    add_totals(some, columns)
    columns.rows = len(frame)
    columns.skewed_target = is_skewed(train.target) and recipe.metric.scale() is None
    sets = feature_sets(columns, recipe.task, outputs := train.target.outputs)

    id_name = dataset.test.id_name if dataset.test else dataset.id_name
    head = {key: values[key] for key in ("task", "target", "metric")} | (
        {"id": id_name} if id_name else {}
    )
    head["data"] = {"folder": folder, **values["data"]}
    head |= {"submission": values["submission"]} if "submission" in values else {}
    for key, value in head.items():
        yield from _entries([(found.guesses.get(key, ""), value)], f"{key}: ")
    yield from (f"# {' '.join(note.split())}" for note in scope.notes)
    yield ""
    reason, cv = choose_folds(frame, test, scope.id_name, recipe.task)
    yield from _entries([(reason, cv)], "cv: ")
    if columns.steps:
        yield "\nfeatures:"
        yield from _entries(columns.steps, "- ", "  ")
    if sets:
        yield "\nfeature_sets:"
    for name, steps in sets.items():
        yield f"  {name}:"
        yield from _entries(steps, "- ", "    ")
    yield "\n# Under --time these run in order. Spare time goes to variants of the best."
    reason, refit = refitting(columns, in_time="time" in cv)
    yield from [f"# {reason}"] * bool(refit)
    yield "models:"
    models = Portfolio(columns, recipe.task, outputs, recipe.metric.name, list(sets)).models()
    for name, model in models.items():
        yield from _entries([("", model | refit)], f"{name}: ", "  ")
    if decider := _decider(recipe):
        yield "\n# The metric scores labels, so where to cut between them is fitted too."
        yield f"postprocess: [{decider}]"
    elif recipe.metric.name == "log_loss":
        yield "\n# A mean of probabilities can be too timid. If it clearly is, this corrects it."
        yield "postprocess: [{use: calibrate, method: auto}]"


def _check(recipe: Recipe, dataset: Dataset) -> None:
    train, test, mistakes = dataset.train, dataset.test, Mistakes()
    if recipe.task not in recipe.metric.tasks:
        message = (
            f'{recipe.metric.name} cannot score the {recipe.task} target "{train.target_name}".'
        )
        raise InputError(f"{message} Set --metric, --task or --target.")
    check_target(recipe, train.target, mistakes)
    mistakes.raise_any()
    if test:
        lay_out(test.header, test.id_column, [], train.target_name, train.target, recipe.metric)


def _decider(recipe: Recipe) -> str | None:
    if recipe.task == "regression" and recipe.metric.submits == "labels":
        return "cut_points"
    return (
        "threshold" if recipe.task == "binary" and recipe.metric.name in THRESHOLD_METRICS else None
    )


def _entries(entries: Iterable[tuple[str, Any]], lead: str, indent: str = "") -> Iterator[str]:
    for reason, value in entries:
        if reason:
            yield f"{indent}# {reason}"
        yield f"{indent}{lead}{_flow(value)}"


def _flow(value: Any) -> str:
    """On one line, quoted as YAML needs it."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 10**9
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump({"key": value}, text)
    return text.getvalue().strip().removeprefix("{key: ").removesuffix("}")
