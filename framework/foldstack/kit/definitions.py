"""JSON Schemas of settings classes, which take the short forms that a recipe may use."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self, get_args

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from foldstack.api.columns import as_list
from foldstack.api.component import Component, Settings
from foldstack.api.space import Dimension

Schema = dict[str, Any]
USES = "x-component"
"""Marks the place of a component, and holds its kind."""


@dataclass(frozen=True)
class Definitions:
    named: dict[str, Schema]
    references: dict[type[Settings], Schema]

    @classmethod
    def of(cls, classes: Iterable[type[Settings]]) -> Self:
        given = list(classes)
        keys, whole = models_json_schema(
            [(each, "validation") for each in given], schema_generator=_AsWritten
        )
        return cls(whole["$defs"], {each: keys[each, "validation"] for each in given})

    def __getitem__(self, settings: type[Settings]) -> Schema:
        return self.named[name_in(self.references[settings])]


def name_in(reference: Schema) -> str:
    return str(reference["$ref"]).rpartition("/")[2]


def classes_in(annotation: Any) -> Iterator[type[Settings]]:
    """The settings classes that a field's type mentions."""
    for argument in get_args(annotation):
        yield from classes_in(argument)
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield annotation


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: Any) -> Schema:
        # Settings take a number for a text, such as the column 2016.
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def date_schema(self, schema: Any) -> Schema:
        # JSON has no type for the date that a YAML parser hands to a validator.
        return {"format": "date", "not": {"type": ["object", "array", "null"]}}

    def function_before_schema(self, schema: Any) -> Schema:
        many = super().function_before_schema(schema)
        if schema["function"]["function"] is as_list:
            return {"anyOf": [many.get("items", {}), many]}
        return many

    def model_schema(self, schema: Any) -> Schema:
        made, settings = super().model_schema(schema), schema["cls"]
        for name, field in settings.model_fields.items():
            used = [
                each.kind for each in classes_in(field.annotation) if issubclass(each, Component)
            ]
            if used:
                _innermost(made["properties"][field.alias or name])[USES] = used[0]
        if settings is Dimension:
            made["type"] = ["object", "array"]
        return made

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
        return {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _innermost(schema: Schema) -> Schema:
    """The schema of a field's values, within any list, mapping or union with null."""
    for inner in (
        schema.get("items"),
        schema.get("additionalProperties"),
        *schema.get("anyOf", ()),
    ):
        if isinstance(inner, dict):
            return _innermost(inner)
    return schema
