"""The groups or time order that the outer folds respect, and that every inner split must too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldstack.api.component import Array
from foldstack.api.splitter import Split


@dataclass(frozen=True)
class Structure:
    rows: int
    groups: Array | None = None
    """Integer codes. Rows of one group are never on both sides of a split."""
    times: Array | None = None
    """A row is only ever learned from for rows that are strictly later."""

    def take(self, rows: Array) -> Self:
        groups, times = (None if each is None else each[rows] for each in (self.groups, self.times))
        return type(self)(len(rows), groups, times)

    def ranks(self, seed: int) -> Array:
        """An order of the rows, from 0: by time, else at random. Inseparable rows share a rank."""
        if self.times is not None:
            return np.asarray(np.unique(self.times, return_inverse=True)[1])
        random = np.random.default_rng(seed)
        if self.groups is not None:
            groups, codes = np.unique(self.groups, return_inverse=True)
            # One group alone, as under two given folds, cannot be split by group.
            if len(groups) > 1:
                return np.asarray(random.permutation(len(groups))[codes])
        return random.permutation(self.rows)

    def places(self, seed: int) -> Array:
        """From 0 to 1: how far along the order of `ranks` the middle of each row's rank lies."""
        ranks = self.ranks(seed)
        sizes = np.bincount(ranks)
        return np.asarray((np.cumsum(sizes) - sizes / 2)[ranks] / self.rows)

    def parts(self, count: int, seed: int) -> Array:
        """Each row's part, from 0, of up to `count` like-sized parts in the order of `ranks`.

        The target plays no role, so no row's answer can steer which rows it is learned from.
        """
        return np.asarray(
            np.unique((self.places(seed) * count).astype(int), return_inverse=True)[1]
        )

    def splits(self, count: int, seed: int) -> list[Split]:
        """Inner folds. In time, the first part is validated by none."""
        parts = self.parts(count, seed)
        sources = allowed_parts(parts.max() + 1, self.times is not None)
        return [
            (np.flatnonzero(allowed[parts]), np.flatnonzero(parts == part))
            for part, allowed in enumerate(sources)
            if allowed.any()
        ]


def allowed_parts(count: int, in_order: bool) -> Array:
    """Row p says which parts the rows of part p may be learned from."""
    return np.tri(count, k=-1, dtype=bool) if in_order else ~np.eye(count, dtype=bool)
