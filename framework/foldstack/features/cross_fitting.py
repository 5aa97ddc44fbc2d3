"""Gives each training row a supervised step's output that its own target had no part in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.levels import Levels
from foldstack.api.statistic import SumStatistic, sum_by
from foldstack.api.step import NewColumns, SupervisedStep
from foldstack.api.target import Target
from foldstack.errors import InputError
from foldstack.folds.structure import Structure, allowed_parts
from foldstack.tables.frames import as_column, stacked, table_of, take

# A step that is not made of sums cannot be refitted for every row, so it advances in blocks.
ORDERED_BLOCKS = 20


@dataclass(frozen=True)
class CrossFitted:
    state: Any
    """For validation and test rows."""
    made: NewColumns
    kept: Array | None = None
    """The training rows that `made` is for, if the step used up the others."""


def cross_fit(
    step: SupervisedStep, rows: pd.DataFrame, target: Target, structure: Structure, seed: int
) -> CrossFitted:
    if step.scheme == "in_sample_leaky":
        state = step.fit(rows, target, seed)
        return CrossFitted(state, step.transform(state, rows))
    ordered = step.scheme == "ordered"
    parts = structure.parts(ORDERED_BLOCKS if ordered else step.folds, seed)
    if step.scheme == "holdout":
        reserved, kept = np.flatnonzero(parts == 0), np.flatnonzero(parts > 0)
        if not len(kept):
            raise InputError("A fold's rows are too few, or all of one time, to reserve some.")
        state = step.fit(take(rows, reserved), target.take(reserved), seed)
        return CrossFitted(state, step.transform(state, take(rows, kept)), kept)
    allowed = allowed_parts(parts.max() + 1, ordered or structure.times is not None)
    if not isinstance(step, SumStatistic):
        return _by_refitting(step, rows, target, parts, allowed, seed)

    summands, lookups, made = step.summands(target), [], dict[str, Array]()
    source = (
        _EarlierRows(structure.ranks(seed), summands)
        if ordered
        else _OtherParts(parts, allowed, summands)
    )
    for key in step.keys():  # noqa: SIM118 (a step is no mapping)
        levels, codes = Levels.learn(rows[key])
        sums, values = source.statistic(step, codes, len(levels))
        lookups.append(step.lookup(key, levels, sums, target))
        made.update(zip(lookups[-1].names, values, strict=True))
    return CrossFitted(lookups, made)


def _by_refitting(
    step: SupervisedStep,
    rows: pd.DataFrame,
    target: Target,
    parts: Array,
    allowed: Array,
    seed: int,
) -> CrossFitted:
    state = step.fit(rows, target, seed)

    def pieces() -> Iterator[pd.DataFrame]:
        for part, sources in enumerate(allowed):
            held, others = np.flatnonzero(parts == part), np.flatnonzero(sources[parts])
            made: NewColumns = {}
            if len(others):
                inner = step.fit(take(rows, others), target.take(others), seed)
                made = step.transform(inner, take(rows, held))
            yield _framed(made, len(held))

    # The full fit decides which columns there are, and an empty frame of them leads the pieces.
    shape = _framed(step.transform(state, take(rows, slice(1))), 1).iloc[:0]
    by_part = stacked([shape, *pieces()])[list(shape)]
    return CrossFitted(state, take(by_part, np.argsort(np.argsort(parts, kind="stable"))))


def _framed(made: NewColumns, rows: int) -> pd.DataFrame:
    return table_of({name: as_column(values, rows)[0] for name, values in made.items()}, rows)


class _OtherParts:
    """Sums per part and level, from which every part's statistic follows without a second pass."""

    def __init__(self, parts: Array, allowed: Array, summands: Array) -> None:
        self.parts, self.allowed, self.summands = parts, allowed.astype(float), summands
        self._cells = np.empty(len(parts), np.intp)

    def statistic(self, step: SumStatistic, codes: Array, levels: int) -> tuple[Array, Array]:
        count, cells = len(self.allowed), np.multiply(self.parts, levels, out=self._cells)
        cells += codes
        by_part = sum_by(cells, self.summands, count * levels).reshape(count, levels, -1)
        # Adding up the others, not subtracting one's own part, leaves no trace even in rounding.
        others = np.tensordot(self.allowed, by_part, axes=1)
        table = step.evaluate(others, others.sum(axis=1, keepdims=True))
        return by_part.sum(axis=0), table.reshape(count * levels, -1).T.take(cells, axis=1)


class _EarlierRows:
    """Running sums over the rows of strictly lower rank."""

    def __init__(self, ranks: Array, summands: Array) -> None:
        self.ranks, self.summands = ranks, summands
        self.overall = self._before(np.zeros_like(ranks))

    def statistic(self, step: SumStatistic, codes: Array, levels: int) -> tuple[Array, Array]:
        values = step.evaluate(self._before(codes), self.overall)
        return sum_by(codes, self.summands, levels), values.T

    def _before(self, codes: Array) -> Array:
        span = self.ranks.max() + 1
        cells, cell_of_row = np.unique(codes * span + self.ranks, return_inverse=True)
        sums = pd.DataFrame(sum_by(cell_of_row, self.summands, len(cells)))
        running = sums.groupby(cells // span).cumsum().groupby(cells // span).shift(fill_value=0)
        return np.asarray(running.to_numpy()[cell_of_row])
