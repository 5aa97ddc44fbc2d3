"""Finds the columns that are known only after the event, and all that would give them away."""

from collections.abc import Sequence

from foldstack.api.columns import find_column
from foldstack.api.formula import Formula
from foldstack.api.step import AnyStep
from foldstack.errors import InputError, at
from foldstack.recipe.data import Data
from foldstack.recipe.schema import Recipe
from foldstack.tables.binding import named_columns
from foldstack.tables.dataset import Dataset
from foldstack.tables.frames import globbed, matching


def outcomes_named(steps: Sequence[AnyStep], columns: Sequence[str]) -> list[str]:
    written = [name for step in steps for name in named_columns(step, outcomes=True)]
    found = (
        hit for name in written for hit in [find_column(name, columns), *globbed(name, columns)]
    )
    return list(dict.fromkeys(filter(None, found)))


def outcomes_of(recipe: Recipe, dataset: Dataset) -> list[str]:
    data, columns = recipe.data, list(dataset.train.frame)
    if data.mirror and not dataset.test and data.outcomes is None:
        raise InputError(
            "Without test rows there is no telling which mirrored columns, such as the score, "
            "give the result away. List them under data.outcomes.",
            ("data", "mirror"),
        )
    with at("data", "outcomes"):
        found = matching(data.outcomes or [], columns, "The training table")
    steps = [step for steps in (recipe.features, *recipe.feature_sets.values()) for step in steps]
    found += outcomes_named(steps, columns)
    origins = _origins(data, columns, dataset.train.target_name)
    behind_target, beforehand = [dataset.train.target_name], _known_beforehand(dataset)
    for name, read in reversed(origins.items()):
        behind_target += [each for each in read if name in behind_target and each not in beforehand]
    found += behind_target
    for name, read in origins.items():
        found += [name] if set(read) & set(found) else []
    for position, join in enumerate(data.join):
        if keys := [key for key in join.on if find_column(key, found)]:
            raise InputError(
                f'"{keys[0]}" is an outcome, so what is looked up by it would give it away.',
                ("data", "join", position, "on"),
            )
    return list(dict.fromkeys(found))


def _known_beforehand(dataset: Dataset) -> list[str]:
    """The columns of test rows that lack the target, like the area behind a price per area."""
    if not dataset.test:
        return []
    columns = [name for name in dataset.test.rows.columns if name not in dataset.test.rows.blank]
    return [] if dataset.train.target_name in columns else columns


def _origins(data: Data, columns: list[str], target: str) -> dict[str, list[str]]:
    """For each derived column, in order, those that it is made from."""

    def named(name: str, prefix: str) -> str:
        return find_column(name, [target]) or find_column(prefix + name, columns) or prefix + name

    return {
        named(name, prefix): [named(read, prefix) for read in Formula(text).names]
        for prefix, derive in [("", data.derive), *((j.prefix, j.derive) for j in data.join)]
        for name, text in derive.items()
    }
