"""The JSON Schema of a recipe, with which editors complete and check it."""

from collections.abc import Iterable
from typing import Any

from foldstack.api.component import Component
from foldstack.kit.definitions import USES, Definitions, Schema, name_in
from foldstack.recipe.components import LEARNER
from foldstack.recipe.schema import Combiner, ModelEntry, Recipe
from foldstack.registry import KIND_WORDS, Registry

DIALECT = "https://json-schema.org/draft/2020-12/schema"


def recipe_schema(registry: Registry) -> dict[str, Any]:
    components = list(registry.classes.values())
    definitions = Definitions.of([Recipe, ModelEntry, Combiner, *components])

    def choice(kinds: Iterable[str], beside: Schema) -> Schema:
        return _choice({c: definitions[c] for c in components if c.kind in kinds}, beside)

    named = definitions.named | {f"use.{kind}": choice([kind], {}) for kind in KIND_WORDS}
    for entry in (ModelEntry, Combiner):
        options = {k: v for k, v in definitions[entry]["properties"].items() if k != LEARNER}
        named[name_in(definitions.references[entry])] = choice(entry.learner_kinds, options)
    recipe = definitions[Recipe]
    # A top-level key with nothing after it counts as absent.
    properties = {
        key: field if key in recipe["required"] else _or_null(field)
        for key, field in recipe["properties"].items()
    }
    root: Schema = _linked({"$schema": DIALECT, **recipe, "properties": properties})
    return root | {"$defs": _reachable(root, _linked(named), {})}


def _choice(components: dict[type[Component], Schema], beside: Schema) -> Schema:
    """A name alone, or `use` with that component's fields and the keys `beside` them."""
    forms: dict[str, list[Schema]] = {}
    for component, own in components.items():
        form = own | {"properties": {"use": {}, **own.get("properties", {}), **beside}}
        forms.setdefault(component.name, []).append(form)
    complete = [name for name, each in forms.items() if any("required" not in f for f in each)]
    by_name = [
        {
            "if": {"properties": {"use": {"const": name}}, "required": ["use"]},
            "then": {"anyOf": each} if len(each) > 1 else each[0],
        }
        for name, each in forms.items()
    ]
    keyed = {"type": "object", "required": ["use"], "properties": {"use": {"enum": list(forms)}}}
    return {
        "if": {"type": "string"},
        "then": {"enum": complete},
        "else": keyed | {"allOf": by_name},
    }


def _or_null(field: Schema) -> Schema:
    return {"description": field.get("description", ""), "if": {"type": "null"}, "else": field}


def _linked(part: Any) -> Any:
    """With a reference to the choice of components in each place that is marked for one."""
    if isinstance(part, list):
        return [_linked(item) for item in part]
    if not isinstance(part, dict):
        return part
    link = {"$ref": f"#/$defs/use.{part[USES]}"} if USES in part else {}
    return {key: _linked(item) for key, item in part.items() if key != USES} | link


def _reachable(part: Any, named: dict[str, Schema], found: dict[str, Schema]) -> dict[str, Schema]:
    if isinstance(part, dict) and "$ref" in part and (name := name_in(part)) not in found:
        found[name] = named[name]
        _reachable(named[name], named, found)
    for item in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _reachable(item, named, found)
    return found
