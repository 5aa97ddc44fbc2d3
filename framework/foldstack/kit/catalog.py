"""The installed components as plain data."""

from typing import Any

from foldstack.kit.definitions import Definitions
from foldstack.kit.fields import description_of, fields_of
from foldstack.registry import KIND_WORDS, Registry


def catalog(registry: Registry) -> list[dict[str, Any]]:
    """One entry per component, by kind and then by name."""
    definitions, kinds = Definitions.of(registry.classes.values()), list(KIND_WORDS)
    return [
        {
            "kind": component.kind,
            "name": component.name,
            "summary": " ".join(description_of(component).partition("\n\n")[0].split()),
            "origin": registry.origins[component],
            "tasks": list(component.tasks),
            "fields": fields_of(component, definitions),
        }
        for component in sorted(
            registry.classes.values(), key=lambda c: (kinds.index(c.kind), c.name)
        )
    ]
