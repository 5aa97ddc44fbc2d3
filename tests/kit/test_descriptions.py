"""The catalogue, the JSON Schema and the reference."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from pydantic import ConfigDict, Field, ValidationError

from foldstack.api import Step
from foldstack.kit.catalog import catalog
from foldstack.kit.reference import PAGE, reference
from foldstack.kit.schema import recipe_schema
from foldstack.recipe.components import Reading, as_written
from foldstack.recipe.schema import Recipe
from foldstack.recipe.source import RecipeSource
from foldstack.registry import Registry
from kit.built_in import REGISTRY, configured

ROOT = Path(__file__).parents[2]
LEAST = """
task: regression
target: y
metric: rmse
data: {train: train.csv}
models: {one: ridge}
"""


class Shift(Step):
    """Adds a
    constant.

    More words.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)
    name = "shift"

    by: float = Field(gt=0, description="How | much.")
    within: slice | None = None

    def transform(self, state, rows):
        return rows + self.by


def validator_for(registry):
    schema = json.loads(json.dumps(recipe_schema(registry)))
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


@pytest.fixture(scope="module")
def validator():
    return validator_for(REGISTRY)


def values_of(text):
    return RecipeSource.parse(LEAST).values | RecipeSource.parse(text).values


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("features: [date_parts, {use: target_mean, columns: 2016, combine: all}]", True),
        ("features: [{use: outcome_stats, columns: y, by: a, aggregates: max}]", True),
        ("feature_sets: {few: [{use: transformer, columns: [a], class: a.B}]}", True),
        (
            "models: {a: {use: knn, seeds: 2, search: {space: {p: [1], k: {low: 1, high: 3}}}}}",
            True,
        ),
        ("models: {a: {use: ridge, target_transform: {use: power, exponent: 2}}}", True),
        ("meta: {use: ridge, alpha: 2}", True),
        ("meta: {use: ridge, params: {alpha: 2}, passthrough: true}", True),
        ("layers: [{a: mean, b: {use: lightgbm}}]", True),
        ("postprocess: [{use: clip, quantile: 0.01}]", True),
        ("data: {train: [a, b], join: [{file: c, on: [k]}], read: {a: {separator: tab}}}", True),
        ("submission: {columns: {201610: {day: 2016-10-01}}}", True),
        ("feautres: []", False),
        ("task: regresion", False),
        ("metric: rsme", False),
        ("also_report: [kfold]", False),
        ("features: [one_hot]", False),
        ("features: [{columns: a}]", False),
        ("features: [{use: one_hott, columns: a}]", False),
        ("features: [{use: one_hot, columns: a, drop_frist: true}]", False),
        ("features: [{use: date_parts, parts: mnth}]", False),
        ("feature_sets: {few: [{use: drop, colums: a}]}", False),
        ("cv: {use: kfold, folds: 1}", False),
        ("models: {}", False),
        ("models: {a: mean}", False),
        ("models: {a: {use: ridge, parms: {}}}", False),
        ("models: {a: {use: ridge, target_transform: lg}}", False),
        ("models: {a: {use: ridge, search: {space: {alpha: {lo: 1, high: 2}}}}}", False),
        ("meta: {use: ridge, alpha: 2, params: {}}", False),
        ("layers: [{a: {use: mean, seeds: 2}}]", False),
        ("data: {train: a, join: [{file: c, onn: k}]}", False),
    ],
)
def test_the_schema_judges_as_the_core_does(validator, text, is_valid):
    values = values_of(text)
    assert validator.is_valid(values) == is_valid
    try:
        Recipe.model_validate(values, context=Reading(REGISTRY))
    except ValidationError:
        assert not is_valid
    else:
        assert is_valid


def test_the_schema_takes_a_key_with_nothing_after_it(validator):
    validator.validate(values_of("features:"))
    assert not validator.is_valid(values_of("models:"))


def test_the_schema_takes_every_built_in_step(validator):
    steps = [configured(found) for found in REGISTRY.classes.values() if found.kind == "step"]
    validator.validate(values_of("seed: 0") | {"features": list(map(as_written, steps))})


def test_the_schema_takes_the_shipped_recipes(validator):
    recipes = [RecipeSource.read(path).values for path in (ROOT / "recipes").rglob("*.yaml")]
    for values in [values_of("seed: 0"), *recipes]:
        validator.validate(values)


def test_a_plugin_is_described_everywhere(validator):
    registry, recipe = Registry([Shift]), values_of("features: [{use: shift, by: 2}]")
    assert validator_for(registry).is_valid(recipe) and not validator.is_valid(recipe)
    entries = json.loads(json.dumps(catalog(registry)))
    assert len(entries) == len(registry.classes)
    [entry] = [entry for entry in entries if entry["name"] == "shift"]
    assert entry.pop("fields")[1] == {
        "name": "by",
        "type": "number > 0",
        "required": True,
        "default": None,
        "description": "How | much.",
    }
    assert entry == {
        "kind": "step",
        "name": "shift",
        "summary": "Adds a constant.",
        "origin": "the plugins argument",
        "tasks": ["regression", "binary", "multiclass"],
    }
    assert r"| `by` | number > 0 | required | How \| much. |" in reference(registry)


def test_every_built_in_has_words_for_itself_and_its_fields():
    for entry in catalog(REGISTRY):
        assert entry["summary"] and all(field["description"] for field in entry["fields"]), entry


def test_the_reference_is_current():
    written = (ROOT / PAGE).read_text(encoding="utf-8")
    assert written == reference(REGISTRY), "Run: python -m foldstack.kit.reference"
