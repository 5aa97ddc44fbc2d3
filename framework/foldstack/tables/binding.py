"""Resolves the names, globs and words in a component's column fields to exact columns."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self, get_args

import pandas as pd

from foldstack.api.columns import KINDS, Kind, Picks, as_list, find_column, kind_of
from foldstack.api.component import Component
from foldstack.errors import InputError, Mistakes, did_you_mean
from foldstack.tables.frames import globbed, is_glob


@dataclass(frozen=True)
class Offer:
    """The columns that a component may name."""

    kinds: Mapping[str, Kind]
    by_name_only: Collection[str] = ()
    """Columns that no glob or word picks up."""
    withheld: Mapping[str, str] = field(default_factory=dict)
    """Columns that exist but may not be used, each with the reason."""
    outcomes: Mapping[str, Kind] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pd.DataFrame, **others: Any) -> Self:
        return cls({name: kind_of(column) for name, column in frame.items()}, **others)

    def resolve(self, written: str, picks: Picks) -> list[str]:
        kinds = self.outcomes if picks.outcomes else self.kinds
        if picks.patterns and written not in kinds and (written in KINDS or is_glob(written)):
            if written in KINDS:
                if picks.outcomes:
                    raise InputError(f'Name the outcomes: "{written}" would take in every feature.')
                hits = [name for name, kind in kinds.items() if kind == written]
            elif not (hits := globbed(written, kinds)):
                if not picks.needed and globbed(written, self.withheld):
                    return []
                raise InputError(f'No column matches "{written}".{did_you_mean(written, kinds)}')
            return [n for n in hits if kinds[n] in picks.kinds and n not in self.by_name_only]
        if (name := find_column(written, kinds)) is None:
            if known := find_column(written, self.withheld):
                if not picks.needed:
                    return []
                raise InputError(f'"{known}" {self.withheld[known]}')
            raise InputError(f'There is no column "{written}".{did_you_mean(written, kinds)}')
        if kinds[name] not in picks.kinds:
            needed = " or ".join(picks.kinds)
            raise InputError(f'"{name}" is {kinds[name]}, but {needed} columns are needed here.')
        return [name]


def bind[C: Component](component: C, offer: Offer) -> C:
    mistakes = Mistakes()

    def resolve(value: Any, picks: Picks, *place: str | int) -> Any:
        if isinstance(value, dict):
            return {key: resolve(item, picks, *place, key) for key, item in value.items()}
        if isinstance(value, list) and not all(isinstance(item, str) for item in value):
            return [resolve(item, picks, *place, n) for n, item in enumerate(value)]
        found: list[str] = []
        for written in as_list(value):
            with mistakes.at(*place):
                found += offer.resolve(written, picks)
        return list(dict.fromkeys(found)) if isinstance(value, list) else next(iter(found), None)

    exact = {name: resolve(value, picks, name) for name, value, picks in _column_fields(component)}
    mistakes.raise_any()
    return component.model_copy(update=exact)


def named_columns(component: Component, outcomes: bool = False) -> list[str]:
    """Every name in the component's column fields, or in its outcome fields."""
    fields = _column_fields(component)
    return [
        name for _, value, picks in fields if picks.outcomes == outcomes for name in _texts(value)
    ]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    else:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _column_fields(component: Component) -> Iterator[tuple[str, Any, Picks]]:
    for name, picks in _marks(type(component)).items():
        if (value := getattr(component, name)) is not None:
            yield name, value, picks


@cache
def _marks(cls: type[Component]) -> dict[str, Picks]:
    found = {
        name: _mark([*info.metadata, info.annotation]) for name, info in cls.model_fields.items()
    }
    return {name: picks for name, picks in found.items() if picks}


def _mark(annotations: Collection[Any]) -> Picks | None:
    direct = (each for each in reversed(list(annotations)) if isinstance(each, Picks))
    nested = (_mark(get_args(each)) for each in annotations)
    return next(direct, None) or next(filter(None, nested), None)
