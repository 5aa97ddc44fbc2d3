"""Field types that turn `use: NAME` and the keys beside it into a component."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from re import Pattern
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, PlainValidator, ValidationError, ValidationInfo
from pydantic_core import to_jsonable_python

from foldstack.api.component import Component, Settings
from foldstack.api.metric import Metric, TargetTransform
from foldstack.api.model import Model
from foldstack.api.splitter import Splitter
from foldstack.api.stack import MetaLearner, PostProcessor
from foldstack.api.step import AnyStep
from foldstack.errors import InputError, did_you_mean
from foldstack.registry import Registry

OBJECTS = (Enum, Decimal, timedelta, frozenset, Pattern, BaseModel)
LEARNER = "learner"
"""The field for the keys of an entry that belong to its model or meta-learner."""


@dataclass
class Reading:
    """pydantic's context while a recipe is validated."""

    registry: Registry
    offered: dict[tuple[str, int], list[str]] = field(default_factory=dict)
    """For each key met and its value's identity, the keys that were valid there."""

    def offer(self, given: dict[Any, Any], known: list[str]) -> None:
        for key, value in given.items():
            if key not in known:
                self.offered.setdefault((str(key), id(value)), []).extend(known)


def build(given: Any, reading: Reading, *kinds: str) -> Component:
    if isinstance(given, Component) and given.kind in kinds:
        return given
    fields = {"use": given} if isinstance(given, str) else given
    if not isinstance(fields, dict) or not isinstance(fields.get("use"), str):
        raise ValueError(
            "Name a component here, as in {use: NAME}. `foldstack plugins` lists them."
        )
    try:
        found = reading.registry.find(fields["use"], *kinds)
    except InputError as error:
        cause = {"error": ValueError(error.message)}
        unknown: Any = {"type": "value_error", "loc": ("use",), "input": given, "ctx": cause}
        raise ValidationError.from_exception_data("component", [unknown]) from None
    own = {key: value for key, value in fields.items() if key != "use"}
    return found.model_validate(own, context=reading)


def as_written(value: Any, is_typed: bool = False) -> Any:
    """The plain recipe values that give this component, or this part of a recipe.

    Only a field with a type gets an object such as an Enum back from its plain value.
    """
    if isinstance(value, Settings):
        fields = {"use": value.name} if isinstance(value, Component) else {}
        for name, info in type(value).model_fields.items():
            if name in value.model_fields_set and getattr(value, name) != info.default:
                own = as_written(getattr(value, name), is_typed=name != "params")
                fields = own | fields if name == LEARNER else fields | {info.alias or name: own}
        return fields
    if isinstance(value, Mapping):
        return {_plain(key): as_written(item, is_typed) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_written(item, is_typed) for item in value]
    if isinstance(value, PurePath) or (is_typed and isinstance(value, OBJECTS)):
        return to_jsonable_python(value)
    return _plain(value)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray | pd.Index) else value


def changed[C: Component](component: C, key: str, value: Any) -> C:
    """The component with another value for one recipe key, or for `params.NAME`."""
    fields = component.model_dump(by_alias=True, exclude_unset=True)
    name, _, inner = key.partition(".")
    if name not in (known := component.recipe_keys()):
        raise InputError(f'{component.name} has no key "{name}".{did_you_mean(name, known)}')
    fields[name] = {**fields.get(name, {}), inner: value} if inner else value
    try:
        return component.model_validate(fields)
    except ValidationError as error:
        raise InputError(f"{key} cannot be {value!r}: {error.errors()[0]['msg']}.") from None


def _of_kind(kind: str) -> PlainValidator:
    def validate(given: Any, info: ValidationInfo) -> Component:
        return build(given, _reading(info), kind)

    return PlainValidator(validate)


def _combining(given: Any, info: ValidationInfo) -> Component:
    # `ridge` is a meta-learner and a model. Only a model takes params or passthrough.
    prefers_model = info.data.get("passthrough") or (isinstance(given, dict) and "params" in given)
    kinds = ("model", "meta") if prefers_model else ("meta", "model")
    return build(given, _reading(info), *kinds)


def _reading(info: ValidationInfo) -> Reading:
    return info.context or Reading(Registry())


UsesStep = Annotated[AnyStep, _of_kind("step")]
UsesModel = Annotated[Model, _of_kind("model")]
UsesMetric = Annotated[Metric, _of_kind("metric")]
UsesSplitter = Annotated[Splitter, _of_kind("splitter")]
UsesTransform = Annotated[TargetTransform, _of_kind("transform")]
UsesPostProcessor = Annotated[PostProcessor, _of_kind("postprocess")]
UsesCombining = Annotated[MetaLearner | Model, PlainValidator(_combining)]
