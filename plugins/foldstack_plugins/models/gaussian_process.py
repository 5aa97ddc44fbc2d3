"""A model for smooth targets, such as heights over a map or the results of an experiment."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from foldstack.api import Array, FitContext, InputError, Model, Sample, did_you_mean
from foldstack_plugins.models.matern import POLYNOMIALS, Matern, Rows

DEFAULTS = {"nu": 1.5, "length_spread": 1.2}
# A solve grows with the cube of its rows. Three blocks cost a ninth of their union.
STUDIED_ROWS, BLOCK_ROWS = 1000, 400
MOST_ROWS_AT_ONCE, NEIGHBOURHOOD, ROWS_PER_CENTRE = 3000, 1500, 600
PREDICTED_AT_ONCE = 256


@dataclass(frozen=True)
class Solved:
    covariance: Matern
    X: Array
    centres: Array
    """Of the neighbourhoods, in units of the columns' lengths."""
    neighbourhoods: list[tuple[Array, Array]]
    """For each, its rows of X and what their covariances are multiplied by."""
    mean: float
    spread: float


class GaussianProcess(Model):
    """Kriging, with a Matérn covariance that learns a length for each column.

    `nu` is the smoothness: 0.5, 1.5 (the default) or 2.5. The logs of the lengths are expected to
    differ by `length_spread`, by default 1.2. They are learned from up to 1,000 rows. Above 3,000
    rows, overlapping neighbourhoods are solved one by one.
    """

    name = "gaussian_process"
    tasks = ("regression",)
    seed_params = ()
    space: ClassVar[Mapping[str, Any]] = {"nu": [*POLYNOMIALS], "length_spread": [0.4, 1.2, 3]}

    def check(self, context: FitContext) -> Iterable[InputError]:
        for name, value in self.params.items():
            is_number = isinstance(value, int | float) and 0 < value < math.inf
            if name not in DEFAULTS:
                message = f'{self.name} has no parameter "{name}".{did_you_mean(name, DEFAULTS)}'
                yield InputError(message, ("params", name))
            elif name == "nu" and not (is_number and value in POLYNOMIALS):
                yield InputError("Choose from: 0.5, 1.5, 2.5.", ("params", name))
            elif not is_number:
                yield InputError(f"Give a number above 0, not {value!r}.", ("params", name))

    def fit(self, train: Sample, context: FitContext) -> Solved:
        weights = np.ones(len(train.y)) if train.weights is None else train.weights
        mean = float(np.average(train.y, weights=weights))
        spread = math.sqrt(np.average((train.y - mean) ** 2, weights=weights)) or 1
        rows = Rows(train.X, (train.y - mean) / spread, weights / weights[weights > 0].mean())
        rows = rows.take(np.flatnonzero(weights))
        studied = np.random.default_rng(context.seed).permutation(len(rows.y))[:STUDIED_ROWS]
        blocks = np.array_split(studied, math.ceil(len(studied) / BLOCK_ROWS))
        given = DEFAULTS | self.params
        covariance = Matern.learn([*map(rows.take, blocks)], given["nu"], given["length_spread"])
        centres, members = _neighbourhoods(rows.X * covariance.scales, context.seed)
        solved = [(own, covariance.solve(rows.take(own))) for own in members]
        return Solved(covariance, rows.X, centres, solved, mean, spread)

    def predict(self, fitted: Solved, X: Array) -> Array:
        from sklearn.metrics import pairwise_distances_argmin

        predicted = np.zeros(len(X))
        nearest = pairwise_distances_argmin(X * fitted.covariance.scales, fitted.centres)
        for centre in np.unique(nearest):
            members, duals = fitted.neighbourhoods[centre]
            known, asked = fitted.X[members], np.flatnonzero(nearest == centre)
            for some in np.array_split(asked, math.ceil(len(asked) / PREDICTED_AT_ONCE)):
                predicted[some] = fitted.covariance.between(X[some], known) @ duals
        return fitted.mean + fitted.spread * predicted


def _neighbourhoods(places: Array, seed: int) -> tuple[Array, list[Array]]:
    """Their centres, and for each its own rows, however far out, and then the nearest others."""
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.metrics import pairwise_distances_argmin
    from sklearn.neighbors import NearestNeighbors

    if len(places) <= MOST_ROWS_AT_ONCE:
        return places[:1], [np.arange(len(places))]
    clusters = MiniBatchKMeans(len(places) // ROWS_PER_CENTRE, random_state=seed)
    centres = np.unique(clusters.fit(places).cluster_centers_, axis=0)
    search = NearestNeighbors(n_neighbors=NEIGHBOURHOOD, algorithm="brute").fit(places)
    homes, random = pairwise_distances_argmin(places, centres), np.random.default_rng(seed)
    members = []
    for centre, near in enumerate(search.kneighbors(centres, return_distance=False)):
        own = random.permutation(np.flatnonzero(homes == centre))[:MOST_ROWS_AT_ONCE]
        members.append(pd.unique(np.r_[own, near])[: max(NEIGHBOURHOOD, len(own))])
    return centres, members
