"""Tells whole numbers that name things from those that measure them."""

import numpy as np
import pandas as pd

from foldstack.api.columns import as_number
from foldstack.api.component import Array

FEWEST_CODES = 13
BINS = 12
SMOOTHING = 10
# Pure noise explains a share of about the root of the levels over the rows. This is well above it.
CHANCE = 6


def codes_among(
    counts: dict[str, int], frame: pd.DataFrame, whole: pd.DataFrame, truth: Array
) -> dict[str, int]:
    """A code's exact value says much more about the target than its size does."""
    repeating = [
        name
        for name, count in counts.items()
        if count >= FEWEST_CODES and (frame[name].dropna() % 1 == 0).all()
        if whole[name].nunique() <= len(whole) / 3
    ]

    def is_code(name: str) -> bool:
        numbers = as_number(frame[name])
        bins = np.searchsorted(np.sort(numbers), numbers) * BINS // len(numbers)
        exact = _explained(pd.factorize(numbers, use_na_sentinel=False)[0], truth)
        chance = CHANCE * np.sqrt(counts[name]) / len(truth)
        return bool(exact > 1.5 * max(_explained(bins, truth), 0) + chance)

    codes = [name for name in repeating if is_code(name)]
    # Where most are codes, the rest are too, only with less to say.
    return {name: counts[name] for name in (repeating if 2 * len(codes) > len(counts) else codes)}


def _explained(levels: Array, truth: Array) -> float:
    """The share of variance that each level's other rows explain."""
    centred = truth - truth.mean(axis=0)
    sums = np.column_stack([np.bincount(levels, each) for each in centred.T])[levels] - centred
    guesses = sums / (np.bincount(levels)[levels, None] - 1 + SMOOTHING)
    return float(1 - ((centred - guesses) ** 2).sum() / (centred**2).sum())
