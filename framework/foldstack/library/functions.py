"""The commands as functions."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from foldstack.api.component import Component, Settings
from foldstack.ledger.records import LISTED, Ledger
from foldstack.library.finished import Run
from foldstack.recipe.components import as_written
from foldstack.recipe.schema import Recipe
from foldstack.recipe.source import RecipeSource
from foldstack.registry import Registry
from foldstack.running.mixing import blend_runs
from foldstack.running.options import DEFAULT_STORE, Options
from foldstack.running.progress import Progress, for_stderr
from foldstack.running.run import check_recipe, run_recipe

Location = str | PathLike[str]
AnyRecipe = Location | Mapping[str, Any] | Recipe
Data = Location | Mapping[str, pd.DataFrame] | None


def run(
    recipe: AnyRecipe,
    data: Data = None,
    *,
    out: Location | None = None,
    cache: Location = DEFAULT_STORE,
    jobs: int | None = None,
    time: float | None = None,
    cluster: str | None = None,
    plugins: Sequence[type[Component]] = (),
    quiet: bool = False,
) -> Run:
    """Run a recipe. `data` is a folder, or DataFrames under the names that the recipe uses."""
    folder, tables = _split(data)
    options = Options(
        folder,
        None if out is None else Path(out),
        Path(cache),
        jobs,
        time,
        cluster,
        tables,
        [*plugins, *classes_in(recipe)],
        Progress() if quiet else for_stderr(),
    )
    return Run(run_recipe(source_of(recipe), options).folder)


def check(
    recipe: AnyRecipe, data: Data = None, *, plugins: Sequence[type[Component]] = ()
) -> list[str]:
    """Raise InputError with every mistake that shows without training, or return the notes."""
    folder, tables = _split(data)
    options = Options(folder, tables=tables, plugins=[*plugins, *classes_in(recipe)])
    return check_recipe(source_of(recipe), options).notes


def init(
    folder: Location, out: Location = "recipe.yaml", *, force: bool = False, **hints: Any
) -> Path:
    """Write a first recipe. `hints` are the command's options, such as `metric="auc"`."""
    from foldstack.starting.init import write_recipe
    from foldstack.starting.survey import Hints

    write_recipe(Path(folder), Hints(**hints), Path(out), force)
    return Path(out)


def blend(
    runs: Sequence[Run | Location],
    meta: Any = None,
    *,
    postprocess: Sequence[Any] | None = None,
    out: Location | None = None,
    cache: Location = DEFAULT_STORE,
    plugins: Sequence[type[Component]] = (),
) -> Run:
    """Stack stored predictions. A run may be named `RUN:MODEL`, for one of its models."""
    names = [str(each.folder if isinstance(each, Run) else each) for each in runs]
    given = {k: v for k, v in {"meta": meta, "postprocess": postprocess}.items() if v is not None}
    registry = Registry([*plugins, *classes_in(given)])
    options = Options(out=None if out is None else Path(out), cache=Path(cache))
    return Run(blend_runs(names, as_written(given), registry, options).folder)


def runs(cache: Location = DEFAULT_STORE) -> pd.DataFrame:
    """The ledger, oldest first."""
    return pd.DataFrame(Ledger(Path(cache)).records(), columns=LISTED).set_index("run")


def source_of(recipe: AnyRecipe) -> RecipeSource:
    if isinstance(recipe, Recipe | Mapping):
        return RecipeSource(as_written(recipe))
    return RecipeSource.find(Path(recipe))


def classes_in(value: Any) -> Iterator[type[Component]]:
    """Components given as objects need no registering."""
    if isinstance(value, Component):
        yield type(value)
    elif isinstance(value, Settings | Mapping | list | tuple):
        named = vars(value) if isinstance(value, Settings) else value
        for item in named.values() if isinstance(named, Mapping) else named:
            yield from classes_in(item)


def _split(data: Data) -> tuple[Path | None, Mapping[str, pd.DataFrame]]:
    if isinstance(data, pd.DataFrame):
        raise TypeError('Name the table as the recipe does: data={"train.csv": frame}.')
    for name, table in data.items() if isinstance(data, Mapping) else ():
        if not isinstance(table, pd.DataFrame | Path):
            raise TypeError(f'data["{name}"] must be a DataFrame, not a {type(table).__name__}.')
    return (None, data) if isinstance(data, Mapping) else (Path(data) if data else None, {})
