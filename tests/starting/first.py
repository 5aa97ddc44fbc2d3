"""Runs `init`, and looks into the recipe that it writes."""

from pathlib import Path

from foldstack.recipe.source import RecipeSource
from support import cli, save


def init(tables, *options):
    save(Path("data"), tables)
    answer = cli("init", "data", "--out", "recipes/first.yaml", *options)
    assert answer.status == 0, answer.err
    return RecipeSource.read(Path("recipes/first.yaml")).values


def with_column(tables, name, make):
    return tables | {
        f: tables[f].assign(**{name: make(tables[f])}) for f in ("train.csv", "test.csv")
    }


def steps(values, use):
    every = [
        *values.get("features", []),
        *(s for own in values["feature_sets"].values() for s in own),
    ]
    return [step for step in every if step["use"] == use]


def split(table, is_test):
    return {"train.csv": table[~is_test], "test.csv": table[is_test].drop(columns="y")}
