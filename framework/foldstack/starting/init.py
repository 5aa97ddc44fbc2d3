"""Writes a short, commented first recipe for a competition folder."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from foldstack.api.columns import kind_of
from foldstack.api.splitter import Splitter
from foldstack.errors import InputError, Mistakes
from foldstack.features.scope import scope_of
from foldstack.files import replacing, seen_from
from foldstack.outputs.folder import check_writable
from foldstack.reading import StrayNote
from foldstack.recipe.schema import Recipe
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import validate_part
from foldstack.registry import Registry
from foldstack.running.checks import check_target
from foldstack.running.options import Options
from foldstack.running.run import check_recipe
from foldstack.starting.columns import add_even_steps, is_skewed, profile
from foldstack.starting.deciding import postprocessing
from foldstack.starting.features import feature_sets
from foldstack.starting.files import passed_over
from foldstack.starting.folds import choose_folds, unseen_columns
from foldstack.starting.matrices import matrix_in
from foldstack.starting.panels import panel_in, recurring_in
from foldstack.starting.peers import add_peer_stats
from foldstack.starting.portfolio import Portfolio, refitting
from foldstack.starting.profile import PROFILED_ROWS, Explained, Profile
from foldstack.starting.sides import Sides, quoted
from foldstack.starting.survey import Hints, Survey, survey
from foldstack.starting.times import is_named_time
from foldstack.starting.totals import add_totals
from foldstack.store.entries import Store
from foldstack.tables.dataset import Dataset, load_dataset
from foldstack.tables.frames import stacked, take
from foldstack.tables.layout import lay_out


def write_recipe(folder: Path, hints: Hints, out: Path, force: bool) -> list[str]:
    """Returns what the user should check."""
    check_writable(out.parent, "--out")
    registry = Registry()
    with tempfile.TemporaryDirectory(prefix="foldstack-") as scratch:
        found = survey(folder, hints, registry, Store(Path(scratch)))
        with RecipeSource(found.values, str(folder)).explaining():
            draft = _Draft(found, registry)
            text = "\n".join(draft.lines(seen_from(out.parent, folder))) + "\n"
        _write(text.encode(), out, force)
        try:
            check_recipe(RecipeSource.read(out), Options(cache=Path(scratch)))
        except InputError as error:
            raise InputError(f"Wrote {out}, but it cannot run as it is:\n{error}") from None
    guesses = [f"{key}: {_flow(found.values[key])}. {why}" for key, why in found.guesses.items()]
    warnings: list[str] = [note for note in draft.dataset.notes if isinstance(note, StrayNote)]
    warnings += [
        f"Took {name}, and not {', '.join(others)}. --{role} names another."
        for role in ("train", "test")
        if not getattr(hints, role) and (name := found.values["data"].get(role))
        if (others := passed_over(role, folder, name))
    ]
    return [*warnings, *guesses, f"cv: {_flow(draft.folds.cv)}. {draft.folds.reason}"]


def _write(recipe: bytes, out: Path, force: bool) -> None:
    if out.is_dir() or (out.exists() and not force and out.read_bytes() != recipe):
        raise InputError(f"{out} exists. Name another file with --out, or replace it with --force.")
    with replacing(out) as draft:
        draft.write_bytes(recipe)


class _Draft:
    def __init__(self, found: Survey, registry: Registry) -> None:
        self.found, self.registry = found, registry
        test = self._load(dict(found.values["data"]))
        if test is not None and (copy := _id_as_feature(self.frame, test, self.scope.id_name)):
            test = self._load(self.data | copy.data_keys())
        unseen = unseen_columns(self.frame, test)
        self.unseen = set() if unseen >= set(self.scope.features) else unseen
        self.folds = choose_folds(self.frame, test, self.scope.id_name, self.recipe.task)
        self.test = test

    def _load(self, data: dict[str, Any]) -> pd.DataFrame | None:
        """Returns some of the test rows."""
        values = {**self.found.values, "data": data, "cv": "kfold", "models": {"any": "ridge"}}
        self.data, self.recipe = data, validate_part(Recipe, values, self.registry)
        self.dataset = dataset = load_dataset(self.recipe, sources := self.found.sources)
        _check(self.recipe, dataset)
        assert isinstance(self.recipe.cv, Splitter)
        self.scope = scope = scope_of(self.recipe, self.recipe.cv, dataset)
        self.frame = dataset.train.frame[[*scope.features, *filter(None, [scope.id_name])]]
        chunks = dataset.test.rows.some_chunks() if dataset.test else []
        return stacked([chunk.load(sources.store) for chunk in chunks]) if chunks else None

    def lines(self, folder: str) -> Iterator[str]:
        recipe, columns, outputs = self.recipe, self._profile(), self.dataset.train.target.outputs
        sets = feature_sets(columns, recipe.task, outputs)
        yield from self._head(folder)
        yield ""
        yield from _entries([(self.folds.reason, self.folds.cv)], "cv: ")
        if columns.steps:
            yield "\nfeatures:"
            yield from self._steps(columns.steps, "  ")
        if sets:
            yield "\nfeature_sets:"
        for name, steps in sets.items():
            yield f"  {name}:"
            yield from self._steps(steps, "    ")
        yield "\n# Under --time these run in order. Spare time goes to variants of the best."
        reason, refit = refitting(columns)
        yield from [f"# {reason}"] * bool(refit)
        yield "models:"
        models = Portfolio(columns, recipe.task, outputs, recipe.metric, list(sets)).models()
        for name, model in models.items():
            yield from _entries([("", model | refit)], f"{name}: ", "  ")
        if last := postprocessing(recipe):
            reason, step = last
            yield ""
            if self.folds.can_score_postprocessing:
                yield from _entries([(reason, [step])], "postprocess: ")
            else:
                yield f"# There are too few periods to score `postprocess: {_flow([step])}`."

    def _steps(self, steps: list[Explained], indent: str) -> Iterator[str]:
        """Rows that are predicted later on cannot be counted, so neither may validation rows."""
        unwanted = () if self.dataset.test else ("include_test",)
        kept = ((why, {k: v for k, v in step.items() if k not in unwanted}) for why, step in steps)
        return _entries(kept, "- ", indent)

    def _head(self, folder: str) -> Iterator[str]:
        values, dataset = self.found.values, self.dataset
        test = dataset.test
        id_name = test.id_name if test and len(test.keys) < 2 else dataset.id_name
        head: dict[str, Any] = {
            key: values[key] for key in ("task", "target", "positive", "metric") if key in values
        }
        head |= {"id": id_name} if id_name else {}
        head["data"] = {"folder": folder, **self.data, **self.folds.data}
        if derived := self.data.get("derive", {}) | self.folds.data.get("derive", {}):
            head["data"]["derive"] = derived
        head |= {"submission": values["submission"]} if "submission" in values else {}
        for key, value in head.items():
            yield from _entries([(self.found.guesses.get(key, ""), value)], f"{key}: ")
        yield from (f"# {' '.join(note.split())}" for note in self.scope.notes)

    def _profile(self) -> Profile:
        target = self.dataset.train.target
        rows = np.sort(np.random.default_rng(0).permutation(len(self.frame))[:PROFILED_ROWS])
        some, truth = take(self.frame, rows), target.take(rows).matrix[:, :20]
        truth = pd.DataFrame(truth).rank().to_numpy() if target.task == "regression" else truth
        columns = profile(
            some, self.frame, self.scope.id_name, truth, self.unseen, self.folds.in_time
        )
        add_totals(some, columns)
        if (time := self.folds.time) and (time.formula or time.train.name in columns.numbers):
            add_even_steps(time.train, columns)
        if group := self.folds.group:
            add_peer_stats(self.frame, group, columns)
        if spent := self.folds.only_for_folds:
            columns.steps.append(("It only defines the folds.", {"use": "drop", "columns": spent}))
        is_raw = target.task == "regression" and self.recipe.metric.scale() is None
        columns.skewed_target = is_raw and is_skewed(target)
        columns.can_log_target = is_raw and bool(target.values.min() > 0)
        if self.test is not None and not self.folds.group:
            columns.recurring = recurring_in(self.frame, self.test, columns)
            columns.panel = panel_in(self.frame, self.test, self.folds.time, columns)
            if not (columns.panel and self.folds.in_time):
                columns.matrix = matrix_in(self.frame, columns.recurring)
        return columns


def _id_as_feature(train: pd.DataFrame, test: pd.DataFrame, id_name: str | None) -> Sides | None:
    """A sample may have a row for each store or year. Models get no id, so they get its copy."""
    if id_name not in test or not (name := quoted(id_name)) or kind_of(train[id_name]) == "date":
        return None
    ids = train[id_name]
    comes_back = ids.duplicated().mean() >= 0.5 and test[id_name].isin(ids).mean() >= 0.5
    is_time = kind_of(ids) == "numeric" and is_named_time(id_name)
    return Sides.of_formula(f"{id_name}_key", name, train, test) if comes_back or is_time else None


def _check(recipe: Recipe, dataset: Dataset) -> None:
    train, test, mistakes = dataset.train, dataset.test, Mistakes()
    if recipe.task not in recipe.metric.tasks:
        message = (
            f'{recipe.metric.name} cannot score the {recipe.task} target "{train.target_name}".'
        )
        raise InputError(f"{message} Set --metric, --task or --target.")
    check_target(recipe, train.target, mistakes)
    if mistakes.found:
        raise InputError(f"{mistakes.found[0].message} With init, --metric sets the metric.")
    if test:
        lay_out(test.header, test.keys, [], train.target_name, train.target, recipe.metric)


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
