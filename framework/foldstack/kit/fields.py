"""A settings class's keys, described in words."""

import inspect
from typing import Any

from foldstack.api.component import Settings
from foldstack.kit.definitions import USES, Definitions, Schema, name_in
from foldstack.registry import KIND_WORDS

TYPE_WORDS = {"string": "text", "integer": "whole number", "boolean": "true or false"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def description_of(settings: type[Settings]) -> str:
    """Its own docstring: a base class's would describe something else."""
    return inspect.cleandoc(settings.__doc__ or "")


def fields_of(settings: type[Settings], definitions: Definitions) -> list[dict[str, Any]]:
    schema = definitions[settings]
    # pydantic leaves a description out of the schema if it repeats that of the field's class.
    described = dict(zip(settings.recipe_keys(), settings.model_fields.values(), strict=True))
    return [
        {
            "name": key,
            "type": _type(field),
            "required": key in schema.get("required", ()),
            "default": field.get("default"),
            "description": described[key].description or "",
        }
        for key, field in schema.get("properties", {}).items()
    ]


def _type(schema: Schema) -> str:
    if USES in schema:
        return KIND_WORDS[schema[USES]]
    if "$ref" in schema:
        return name_in(schema)
    if "enum" in schema or "const" in schema:
        return " or ".join(f"`{word}`" for word in schema.get("enum") or [schema["const"]])
    if options := [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]:
        if options[-1].get("items") == options[0] and len(options) == 2:
            return f"{_type(options[0])} (one, or a list)"
        return " or ".join(dict.fromkeys(map(_type, options)))
    given = schema.get("type") or schema.get("format", "anything")
    kind = given[0] if isinstance(given, list) else given
    if kind == "array":
        return f"list of {_type(schema.get('items', {}))}"
    if kind == "object":
        values = schema.get("additionalProperties")
        return f"mapping to {_type(values)}" if isinstance(values, dict) and values else "mapping"
    bounds = [f"{sign} {schema[key]:.15g}" for key, sign in BOUNDS.items() if key in schema]
    return f"{TYPE_WORDS.get(kind, kind)} {', '.join(bounds)}".strip()
