"""What a run keeps in its folder so that it can predict new rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.api.target import Target
from foldstack.errors import InputError
from foldstack.files import replacing, seen_from
from foldstack.ledger.records import read_json
from foldstack.outputs import names
from foldstack.outputs.folder import drop_entries, link_entries
from foldstack.outputs.results import as_json
from foldstack.recipe.data import Data, Submission
from foldstack.recipe.schema import Recipe
from foldstack.running.checks import components_of
from foldstack.running.setup import Setup
from foldstack.running.voters import Voters
from foldstack.stacking.stack import FittedStack
from foldstack.store.entries import FORMAT, Store
from foldstack.store.keys import derived_key, file_key, key_of
from foldstack.store.provenance import (
    builds_of,
    environment,
    libraries_of,
    own_packages,
    package_digest,
)
from foldstack.tables.dataset import needs_whole_table
from foldstack.tables.frames import trimmed
from foldstack.tables.layout import Form, lay_out
from foldstack.tables.spellings import Spellings

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Predictor:
    voters: Voters
    stack: FittedStack
    libraries: list[str]
    data: Data
    submission: Submission
    folder: Path | None
    """The data's. It is stored in the manifest instead, where it can be read and edited."""
    test_key: str | None
    no_rows: pd.DataFrame
    """The training table's columns and their types."""
    needs_whole_table: bool
    target_name: str
    target: Target
    metric: Metric
    id_name: str | None
    """In the test file."""
    form: Form
    order: Array | None
    spellings: Spellings | None = None
    """None in a run that an earlier release stored."""
    builds: Mapping[str, str] | None = None
    """Likewise."""

    @classmethod
    def of(cls, setup: Setup, voters: Voters, stack: FittedStack) -> Self:
        recipe, problem, test = setup.recipe, setup.problem, setup.dataset.test
        data, id_name = recipe.data, test.id_name if test else setup.dataset.id_name
        target = problem.target.take(slice(0))
        layout = lay_out(
            None, [*filter(None, [id_name])], [], problem.target_name, target, problem.metric
        )
        form = problem.form or Form(layout, 0, None, recipe.submission.decimals)
        has_sample_ids = data.test and recipe.submission.sample
        return cls(
            voters,
            stack,
            libraries_used(recipe),
            data,
            recipe.submission,
            setup.sources.folder.resolve(),
            table_key(setup.sources.find(data.test or "").data) if has_sample_ids else None,
            trimmed(setup.dataset.train.frame.iloc[:0]),
            needs_whole_table(recipe),
            problem.target_name,
            target,
            problem.metric,
            id_name,
            # The ids are needed only to give the original test rows as the sample has them.
            form if has_sample_ids else replace(form, ids=None),
            test.order if test else None,
            setup.dataset.spellings,
            builds_used(recipe),
        )

    def edited_packages(self) -> list[str]:
        builds, own = self.builds or {}, own_packages()
        return [top for top in builds if top not in own and package_digest(top) != builds[top]]


def table_key(table: Path | pd.DataFrame) -> str:
    """A file's is the same in every release."""
    return file_key(table) if isinstance(table, Path) else key_of(table)


def libraries_used(recipe: Recipe) -> list[str]:
    return libraries_of(*(each for _, each in components_of(recipe)))


def builds_used(recipe: Recipe) -> dict[str, str]:
    return builds_of(*(each for _, each in components_of(recipe)))


def keep_models(predictor: Predictor, run: str, store: Store, root: Path) -> None:
    key, keys = derived_key(run, "predictor"), predictor.voters.entries()
    link_entries(keys, store, root)
    Store(root).save(key, replace(predictor, folder=None), sorted(keys))
    folders = [seen_from(root, data), str(data)] if (data := predictor.folder) else []
    manifest = {
        "format": FORMAT,
        "run": run,
        "predictor": key,
        "data_folders": folders,
        "versions": environment(predictor.libraries),
    }
    with replacing(root / MANIFEST) as draft:
        draft.write_text(as_json(manifest), encoding="utf-8")
    drop_entries(root, but=[key, *keys])


def forget_models(root: Path) -> None:
    """An earlier run's models must not pass for this one's."""
    if (root / MANIFEST).is_file():
        (root / MANIFEST).unlink()
        drop_entries(root, but=())


@dataclass(frozen=True)
class KeptModels:
    root: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, run_folder: Path) -> Self:
        root, results = run_folder / names.KEPT_MODELS, run_folder / names.RESULTS
        if not results.is_file():
            raise InputError(f"{run_folder} is not a finished run: it has no {names.RESULTS}.")
        keys, run = (
            ["run", "predictor", "data_folders", "versions"],
            read_json(results, ["run", "recipe"]),
        )
        manifest = read_json(root / MANIFEST, keys) if (root / MANIFEST).is_file() else {}
        if manifest.get("run") == run["run"]:
            return cls(root, manifest)
        fix = "Run its recipe again."
        if "models" not in run["recipe"]:
            fix = "It was made from stored predictions. Predict with the runs that went into it."
        elif not run["recipe"].get("keep_models", True):
            fix = "Run it without `keep_models: false`."
        raise InputError(f"The run in {run_folder} kept no models. {fix}")

    def inputs(self) -> set[Path]:
        """The files that the run has read, wherever they may lie."""
        recipe = read_json(self.root.parent / names.RESULTS)["recipe"]
        data, sample = recipe["data"], recipe.get("submission", {}).get("sample")
        files = [*data["train"], *data.get("extra", ()), data.get("test"), sample]
        files += [join["file"] for join in data.get("join", ())]
        folders = self.manifest["data_folders"]
        return {(self.root / at / file).resolve() for at in folders for file in files if file}

    def data_folder(self, files: list[str]) -> Path:
        """The run's folder may have moved with the data, or without it."""
        folders: list[Path] = [(self.root / f).resolve() for f in self.manifest["data_folders"]]
        for folder in folders:
            if all((folder / name).is_file() for name in files):
                return folder
        raise InputError(
            f"The recipe joins {', '.join(files)}, no longer in {folders[-1]}. "
            "Name the data folder with --data."
        )

    def changed_versions(self) -> dict[str, str]:
        """For Python and each library that differs here, both versions in words."""
        then = self.manifest["versions"]
        now = environment([name for name in then if name != "Python"])
        return {n: f"{n} {v} (here: {now[n] or 'none'})" for n, v in then.items() if now[n] != v}
