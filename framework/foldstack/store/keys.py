"""Content keys: equal inputs give equal keys, whatever they are called and wherever they lie."""

import dataclasses
import hashlib
from collections.abc import Mapping
from datetime import date, time, timedelta
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from pydantic import BaseModel

from foldstack.api.component import Component
from foldstack.store.provenance import core_digest, libraries_of, live_digest, provenance, versions

PLAIN = (str, bytes, int, float, type(None), date, time, timedelta, PurePath, np.generic)


def key_of(*parts: Any) -> str:
    """A key for plain values, arrays, tables, settings and components, nested in any way."""
    digest = xxhash.xxh3_128(core_digest().encode())
    _feed(digest, parts)
    return digest.hexdigest()


def derived_key(*parts: str | int | None) -> str:
    """A key made from other keys. Unlike `key_of`, it is the same in every later release."""
    return xxhash.xxh3_128_hexdigest(repr(parts).encode())


def file_key(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def component_parts(component: Component) -> dict[str, Any]:
    fields = _fields(component)
    if isinstance(fields.get("params"), dict):
        fields["params"] = sorted(fields["params"].items())
    return {
        "settings": (type(component).__qualname__, fields),
        "plugin source": provenance(type(component)).source,
        "library versions": versions(libraries_of(component)),
    }


def _fields(settings: BaseModel) -> dict[str, Any]:
    declared = {name: getattr(settings, name) for name in type(settings).model_fields}
    return declared | (settings.model_extra or {})


def _feed(digest: xxhash.xxh3_128, value: Any) -> None:
    if isinstance(value, PLAIN):
        digest.update(f"{value!r},".encode(errors="backslashreplace"))
    elif isinstance(value, Component):
        _feed(digest, component_parts(value))
    elif isinstance(value, BaseModel):
        _feed(digest, _fields(value))
    elif isinstance(value, pd.DataFrame):
        # A named index is read as a column.
        levels = map(value.index.get_level_values, range(value.index.nlevels))
        named = [(level.name, level) for level in levels if level.name is not None]
        _feed(digest, ["mapping", *named, *value.items()])
    elif isinstance(value, Mapping):
        _feed(digest, ["mapping", *value.items()])
    elif isinstance(value, list | tuple):
        digest.update(b"[%d:" % len(value))
        for item in value:
            _feed(digest, item)
    elif isinstance(value, pd.Series | pd.Index):
        _feed(digest, _column_parts(value))
    elif isinstance(value, set | frozenset):
        _feed(digest, sorted(map(key_of, value)))
    elif isinstance(value, np.ndarray) and value.dtype.kind != "O":
        digest.update(f"{value.dtype.str}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).ravel().view(np.uint8).data)
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        _feed(digest, [getattr(value, field.name) for field in dataclasses.fields(value)])
    else:
        # Such as a function among the params. Its repr would not show what it does.
        digest.update(live_digest(value).encode())


def _column_parts(column: pd.Series | pd.Index) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes, column.dtype.categories
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    return str(column.dtype), repr(column.tolist())
