"""The recipe with every choice fixed, which gives the same submission with no search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foldstack.files import seen_from
from foldstack.fitting.candidates import Candidate
from foldstack.recipe.components import as_written
from foldstack.recipe.source import RecipeSource
from foldstack.running.setup import Setup
from foldstack.stacking.fitting import Stacking
from foldstack.stacking.stack import STACK


def tuned_recipe(
    source: RecipeSource, setup: Setup, models: Sequence[Candidate], stacking: Stacking, out: Path
) -> dict[str, Any]:
    recipe = setup.recipe
    values: dict[str, Any] = as_written(recipe)
    values["data"]["folder"] = seen_from(out, setup.sources.folder)
    if recipe.plugins:
        values["plugins"] = [seen_from(out, source.folder / file) for file in recipe.plugins]
    values["models"] = {each.name: each.entry.fixed() for each in models}
    if recipe.device != "cpu":
        del values["device"]  # Each model states its own.
    if recipe.layers:
        layers = stacking.chosen[: len(recipe.layers)]
        values["layers"] = [
            {name: each.fixed() for name, each in layer.items()} for layer in layers
        ]
    if recipe.meta:
        values["meta"] = stacking.chosen[-1][STACK].fixed()
    return values
