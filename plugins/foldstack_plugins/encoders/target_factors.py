"""The target as a matrix of low rank, such as the ratings that people give to films."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from foldstack.api import Array, Levels, Names, NewColumns, Picks, SupervisedStep, Target
from foldstack_plugins.steps.making import by_output, key_name, output_names

SWEEPS = 6
# In rows, as a target mean's smoothing is.
EFFECT_PENALTY = 5


@dataclass(frozen=True)
class Factored:
    keys: list[Levels]
    tastes: list[Array]
    """For each key, `(levels + 1, outputs, 1 + rank)`: an effect, and then the factors.

    The last level stands for unseen ones, and is 0.
    """
    mean: Array
    spread: Array
    names: list[str]


class TargetFactors(SupervisedStep):
    """Add what a matrix factorisation on two keys predicts, as `FIRST__SECOND_factors`.

    Each level gets an effect and some factors, so a pair that was never seen gets a value from
    similar ones. Many classes get a column each, with the class as a suffix.
    """

    name = "target_factors"

    by: Annotated[Names, Picks(patterns=False)] = Field(
        description="Two columns, such as the user and the item."
    )
    rank: int = Field(6, ge=1, le=32, description="How many factors each level gets.")
    penalty: float = Field(
        0.45, ge=0.01, le=100, description="At 1, what pure noise would give is shrunk to nothing."
    )

    @field_validator("by")
    @classmethod
    def _two(cls, by: list[str]) -> list[str]:
        if len(by) != 2 or by[0].casefold() == by[1].casefold():
            raise ValueError("Name two different columns, such as [user, item].")
        return by

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> Factored:
        keys, codes = zip(*(Levels.learn(rows[[name]]) for name in self.by), strict=True)
        weights = np.ones(len(rows)) if target.weights is None else target.weights
        weights = weights / weights.mean() if weights.any() else np.ones(len(rows))
        mean = weights @ target.matrix / len(rows)
        spread = np.sqrt(weights @ (target.matrix - mean) ** 2 / len(rows))
        scaled = (target.matrix - mean) / np.where(spread > 0, spread, 1)
        sizes = (len(keys[0]) + 1, len(keys[1]) + 1)
        fits = [self._alternate(codes, sizes, y, weights, seed) for y in scaled.T]
        tastes = [np.stack(side, axis=1) for side in zip(*fits, strict=True)]
        names = output_names(f"{key_name(self.by)}_factors", target)
        return Factored([*keys], tastes, mean, spread, names)

    def _alternate(
        self, codes: tuple[Array, ...], sizes: tuple[int, int], y: Array, weights: Array, seed: int
    ) -> list[Array]:
        """A ridge regression for each level of one key, given the other key's, in turn."""
        from scipy.sparse import csr_array

        counts, sums = (csr_array((each, codes), sizes) for each in (weights, weights * y))
        sides = [(counts, sums), (counts.T.tocsr(), sums.T.tocsr())]
        # About the largest singular value of noise in these cells.
        chance = sum(np.sqrt(np.bincount(own)[own].mean()) for own in codes)
        penalty = np.diag([EFFECT_PENALTY, *[self.penalty * chance] * self.rank])
        random = np.random.default_rng(seed)
        tastes = [random.normal(0, 0.1, (size, 1 + self.rank)) for size in sizes]
        for side in [0, 1] * SWEEPS:
            (counts, sums), other = sides[side], tastes[1 - side]
            X = np.column_stack([np.ones(len(other)), other[:, 1:]])
            squares = counts @ (X[:, :, None] * X[:, None]).reshape(len(X), -1)
            products = sums @ X - counts @ (X * other[:, :1])
            grams = squares.reshape(-1, *penalty.shape) + penalty
            tastes[side] = np.linalg.solve(grams, products[..., None])[..., 0]
        return tastes

    def transform(self, state: Factored, rows: pd.DataFrame) -> NewColumns:
        first, second = (
            tastes[key.codes(rows[[name]])]
            for tastes, key, name in zip(state.tastes, state.keys, self.by, strict=True)
        )
        values = first[..., 0] + second[..., 0] + (first[..., 1:] * second[..., 1:]).sum(axis=2)
        return dict(by_output(state.names, state.mean + state.spread * values))
