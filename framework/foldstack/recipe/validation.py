"""From a recipe's plain values to a Recipe, finding as many mistakes as can be found at once."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from types import NoneType
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from foldstack.api.columns import as_list
from foldstack.api.component import ALL_TASKS, Component, Settings
from foldstack.errors import InputError, InputErrors, Mistakes, Place, did_you_mean
from foldstack.recipe.components import LEARNER, Reading, as_written
from foldstack.recipe.schema import Recipe
from foldstack.recipe.source import RecipeSource
from foldstack.registry import Registry

REPAIR_ROUNDS = 8
MOST_MISTAKES = 200
PLAIN = (str, bytes, int, float, bool, date, datetime, set, NoneType)
# These stand in for broken parts, so that the names and positions of the others still hold.
IDLE_STEP = {"use": "drop", "columns": []}
IDLE_MODEL = {"use": "decision_tree"}


@dataclass(frozen=True)
class Validated:
    recipe: Recipe
    """With the broken parts left out, if there are mistakes: good only for finding more."""
    registry: Registry
    mistakes: Mistakes
    has_basics: bool = True
    """False if a required key has a stand-in, against which the tables must not be judged."""


def validate(source: RecipeSource, classes: Iterable[type[Component]] = ()) -> Validated:
    registry, mistakes = Registry(classes), Mistakes()
    for position, file in enumerate(plugin_files(source)):
        with mistakes.at("plugins", position):
            registry.load_file(source.folder / file)
    mistakes.raise_any()

    # A key with nothing after it, such as a list whose items are commented out, counts as absent.
    values = {key: _unshared(value) for key, value in source.values.items() if value is not None}
    stand_ins, has_basics = _stand_ins(values), True
    for attempt in range(REPAIR_ROUNDS):
        reading = Reading(registry)
        try:
            recipe = Recipe.model_validate(values, context=reading)
            if source.padded and _respell_names(values, as_written(recipe), source.padded):
                recipe = Recipe.model_validate(values, context=reading)
            mistakes.found += _unwritable(as_written(recipe), ())
            return Validated(recipe, registry, mistakes, has_basics)
        except ValidationError as failure:
            errors = _placed(values, failure)
        if attempt == 0:
            mistakes.found += explain(errors, reading)
        elif lacking := {key: value for key, value in stand_ins.items() if key not in values}:
            values, has_basics = values | lacking, False
            continue
        # Last first, so that taking an item from a list moves none that is still to go.
        broken = dict.fromkeys(_broken_part(place, error) for place, error in reversed(errors))
        if len(errors) == MOST_MISTAKES or not all(_leave_out(values, part) for part in broken):
            break
    raise InputErrors(mistakes.found)


def _respell_names(values: Any, understood: Any, padded: Mapping[Place, str]) -> bool:
    """Where a number turned out to be text, puts in its spelling. Returns whether any did."""
    found = False
    for (*path, key), text in padded.items():
        with suppress(LookupError, TypeError):
            given, read = (reduce(getitem, path, each) for each in (values, understood))
            if as_list(read[key]) == [str(given[key])] and float(text) == given[key]:
                given[key], found = text, True
    return found


def _unwritable(value: Any, place: Place) -> Iterator[InputError]:
    """Every run is exported as a recipe file, which cannot hold an object."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _unwritable(item, (*place, key))
    elif type(value) not in PLAIN:
        yield InputError(
            f"A recipe holds plain values, and this is a {type(value).__name__}. To use the "
            "object, make it inside a plugin class, and put that in the recipe.",
            place,
        )


def validate_part[P: Settings](part: type[P], values: dict[str, Any], registry: Registry) -> P:
    reading = Reading(registry)
    try:
        return part.model_validate(values, context=reading)
    except ValidationError as failure:
        raise InputErrors(explain(_placed(values, failure), reading)) from None


def plugin_files(source: RecipeSource) -> list[str]:
    given = as_list(source.values.get("plugins"))
    return [str(file) for file in given if isinstance(file, str | int | float)]


def explain(errors: Iterable[tuple[Place, ErrorDetails]], reading: Reading) -> list[InputError]:
    """One message per place: pydantic gives one for each alternative of a union."""
    found: dict[Place, str] = {}
    for place, error in errors:
        found.setdefault(place, _message(error, reading))
    return [InputError(message, place) for place, message in found.items()]


def _message(error: ErrorDetails, reading: Reading) -> str:
    given, key = error["input"], str(error["loc"][-1]) if error["loc"] else ""
    match error["type"]:
        case "extra_forbidden":
            known = reading.offered.get((key, id(given)), [])
            return f'There is no key "{key}" here.{did_you_mean(key, known)}'
        case "missing":
            return f'The key "{key}" is required.'
        case "value_error":
            return str(error["ctx"]["error"])
        case "literal_error":
            words = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return f'"{given}" is not allowed.{did_you_mean(str(given), words)}'
        case "model_type" | "dict_type":
            return f"Expected keys with values here, not {str(given)[:60]}."
    return f"{error['msg']}, not {str(given)[:60]}."


def _placed(values: Any, failure: ValidationError) -> list[tuple[Place, ErrorDetails]]:
    return [(_place(values, error), error) for error in failure.errors()[:MOST_MISTAKES]]


def _place(values: Any, error: ErrorDetails) -> Place:
    """The error's location, less the parts that name no key of the recipe as written."""
    place: list[str | int] = []
    for key in error["loc"]:
        if isinstance(values, dict):
            key = next((written for written in values if str(written) == str(key)), key)
        if isinstance(values, dict | list) and key in (
            values if isinstance(values, dict) else range(len(values))
        ):
            values = values[key]  # type: ignore[index]
        elif key == LEARNER or error["type"] != "missing":
            continue
        place.append(key)
    return tuple(place)


def _stand_ins(values: dict[str, Any]) -> dict[str, Any]:
    """For required keys, so that the models can still be checked. That takes knowing the task."""
    tasks = get_close_matches(str(values.get("task")).lower()[:100], ALL_TASKS, n=1)
    metric = "rmse" if tasks == ["regression"] else "log_loss"
    return {"task": tasks[0], "metric": metric, "target": ""} if tasks else {}


def _broken_part(place: Place, error: ErrorDetails) -> Place:
    if len(place) == 1:
        return place
    return place[:-1] if error["type"] == "missing" or place[-1:] == ("use",) else place


def _leave_out(values: Any, place: Place) -> bool:
    if not place:
        return False
    try:
        for key in place[:-1]:
            values = values[key]
        if (place[0], len(place)) in (("features", 2), ("feature_sets", 3)):
            values[place[-1]] = dict(IDLE_STEP)
        elif (place[0], len(place)) == ("models", 2):
            values[place[-1]] = dict(IDLE_MODEL)
        else:
            del values[place[-1]]
    except LookupError, TypeError:
        pass  # It went with a larger part.
    return True


def _unshared(value: Any) -> Any:
    """A copy in which aliases are apart, so that leaving a part out changes one place."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list | tuple) else value
