"""Runs the checks that fit a component's kind, for each of its tasks."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from foldstack.api.component import Component
from foldstack.api.space import Space
from foldstack.recipe.components import Reading, as_written, build
from foldstack.recipe.source import RecipeSource, to_yaml
from foldstack.registry import Registry
from foldstack.testing.examples import Example, example_rows, examples_for
from foldstack.testing.models import check_model
from foldstack.testing.promises import promise, require
from foldstack.testing.scoring import check_metric, check_transform
from foldstack.testing.splitters import check_splitter
from foldstack.testing.stacking import check_meta_learner, check_postprocessor
from foldstack.testing.steps import check_step

CHECKS: dict[str, Callable[[Any, Example, Example], None]] = {
    "step": check_step,
    "model": check_model,
    "meta": check_meta_learner,
    "postprocess": check_postprocessor,
    "metric": check_metric,
    "transform": check_transform,
    "splitter": check_splitter,
}


def check_component(component: Component, rows: pd.DataFrame | None = None) -> None:
    """Raise ContractError, naming the broken promise, unless the component keeps them all.

    Column fields name columns of `rows`, by default `example_rows()`. Targets are generated.
    An `Outcomes` field can name `target` and `margin`. The models below a meta-learner are
    called `first`, `second` and `third`.
    """
    if isinstance(component, type):
        raise TypeError(f"Give an instance, as in {component.__name__}(...), not the class.")
    label = type(component).__name__
    with promise(f"{label} can be used in a recipe"):
        reading = Reading(Registry([type(component)]))
        written = RecipeSource.parse(to_yaml(as_written(component))).values
        require(build(written, reading, component.kind) == component)
        require(len(component.tasks) > 0, "`tasks` is empty.")
        TypeAdapter(Space).validate_python(dict(getattr(component, "space", {})))
    for task in component.tasks:
        train, test = examples_for(example_rows() if rows is None else rows, task)
        with promise(f"{label}, {task}"):
            CHECKS[component.kind](component, train, test)
