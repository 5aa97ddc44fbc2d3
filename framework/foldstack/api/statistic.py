"""Target statistics that follow from sums per level, which the core cross-fits in one pass."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.levels import Levels
from foldstack.api.step import NewColumns, SupervisedStep
from foldstack.api.target import Target


@dataclass(frozen=True)
class Sums:
    """Weighted sums over some rows. Leading axes vary; the last has length 1, or one per term."""

    count: Array
    terms: Array


@dataclass(frozen=True)
class Lookup:
    """One key's statistic for each level. The last row is for unseen levels."""

    levels: Levels
    names: list[str]
    table: Array


class SumStatistic(SupervisedStep):
    """A supervised step given as arithmetic on sums. It never sees which rows were summed."""

    @abstractmethod
    def keys(self) -> list[list[str]]:
        """The keys to group by, each of one or more columns."""

    @abstractmethod
    def names(self, key: list[str], target: Target) -> list[str]:
        """The names of the columns made for this key."""

    def terms(self, target: Target) -> Array:
        """The `(rows, terms)` quantities to sum. Each row's come from that row alone."""
        return target.matrix

    @abstractmethod
    def value(self, level: Sums, overall: Sums) -> Array:
        """The statistic, with one entry per name on the last axis. A count may be zero."""

    def evaluate(self, level: Array, overall: Array) -> Array:
        """`value` for arrays that hold the count and then the terms on their last axis."""
        with np.errstate(divide="ignore", invalid="ignore"):
            sums = (Sums(both[..., :1], both[..., 1:]) for both in (level, overall))
            return self.value(*sums)

    def summands(self, target: Target) -> Array:
        """Each row's weight and weighted terms, as `(1 + terms, rows)`."""
        unweighted = np.vstack([np.ones(len(target)), self.terms(target).T])
        return unweighted if target.weights is None else unweighted * target.weights

    def lookup(self, key: list[str], levels: Levels, sums: Array, target: Target) -> Lookup:
        with_unseen = np.vstack([sums, np.zeros(sums.shape[1])])
        table = self.evaluate(with_unseen, sums.sum(axis=0, keepdims=True))
        return Lookup(levels, self.names(key, target), table)

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> list[Lookup]:
        summands, lookups = self.summands(target), []
        for key in self.keys():
            levels, codes = Levels.learn(rows[key])
            lookups.append(self.lookup(key, levels, sum_by(codes, summands, len(levels)), target))
        return lookups

    def transform(self, state: list[Lookup], rows: pd.DataFrame) -> NewColumns:
        made: dict[str, Array] = {}
        for lookup in state:
            codes = lookup.levels.codes(rows[list(lookup.levels.values)])
            made.update(zip(lookup.names, lookup.table.T.take(codes, axis=1), strict=True))
        return made


def sum_by(codes: Array, summands: Array, size: int) -> Array:
    """`(size, summands)` sums of the rows with each code."""
    return np.stack([np.bincount(codes, summand, size) for summand in summands], axis=-1)
