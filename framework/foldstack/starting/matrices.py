"""Finds two columns whose pairs are the cells of a matrix, such as person and film."""

from itertools import combinations

import numpy as np
import pandas as pd

from foldstack.api.component import Array
from foldstack.api.levels import Levels

MOST_LOOKED_AT, MOST_CANDIDATES = 40, 8
FEWEST_LEVELS, FEWEST_ROWS_PER_LEVEL = 5, 5
# Of the repeated pairs that unrelated columns would have, at most such a share occurs.
FEWEST_EXPECTED, HARDLY = 30, 0.1


def matrix_in(train: pd.DataFrame, recurring: dict[str, int]) -> list[str]:
    """Picked without the target. `recurring` gives each candidate's count of levels."""
    most = len(train) / FEWEST_ROWS_PER_LEVEL
    names = [name for name, levels in recurring.items() if FEWEST_LEVELS <= levels <= most]
    codes: dict[str, Array] = {}
    for name in names[:MOST_LOOKED_AT]:
        own = Levels.learn(train[[name]])[1]
        # A person's age says nothing that the person does not.
        if len(codes) < MOST_CANDIDATES and not any(_follows(own, key) for key in codes.values()):
            codes[name] = own
    pairs = ([a, b] for a, b in combinations(codes, 2) if _hardly_repeat(codes[a], codes[b]))
    return next(pairs, [])


def _follows(codes: Array, key: Array) -> bool:
    by_key = np.zeros(key.max() + 1, codes.dtype)
    by_key[key] = codes
    return bool((by_key[key] == codes).all())


def _hardly_repeat(first: Array, second: Array) -> bool:
    def alike(codes: Array) -> float:
        """How many pairs of rows have the same code."""
        counts = np.bincount(codes).astype(float)
        return float(counts @ (counts - 1) / 2)

    expected = alike(first) * alike(second) / alike(np.zeros_like(first))
    if expected < FEWEST_EXPECTED:
        return False
    return alike(pd.factorize(first * (second.max() + 1) + second)[0]) <= HARDLY * expected
