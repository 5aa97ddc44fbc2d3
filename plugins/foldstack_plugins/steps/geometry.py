"""Steps that take several numeric columns as the coordinates of a point."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import MAX_COLUMNS, Array, Encoder, InputError, NewColumns, NumericColumns
from foldstack_plugins.steps.making import NUMERIC_COLUMNS, MaySeeTest, matrix, text_column

MAX_POINTS = 200_000


class Pca(Encoder, MaySeeTest):
    """Replace numeric columns with their principal components, `pca_0`, `pca_1` and so on.

    A blank counts as its column's mean.
    """

    name = "pca"

    columns: NumericColumns = Field(description=NUMERIC_COLUMNS)
    components: int = Field(2, ge=1, le=MAX_COLUMNS, description="At most this many.")
    standardize: bool = Field(True, description="Give every column the same variance first.")

    def fit(self, rows: pd.DataFrame, seed: int) -> Any:
        from sklearn.decomposition import PCA
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        if not self.columns:
            return None
        pipeline = make_pipeline(
            SimpleImputer(keep_empty_features=True),
            StandardScaler(with_std=self.standardize),
            PCA(min(self.components, len(self.columns), len(rows)), random_state=seed),
        )
        # Constant columns have no variance to take shares of, which does no harm here.
        with np.errstate(divide="ignore", invalid="ignore"):
            return pipeline.fit(matrix(rows, self.columns))

    def transform(self, state: Any, rows: pd.DataFrame) -> NewColumns:
        if state is None:
            return {}
        if rows.empty:
            scores = np.empty((0, state[-1].n_components_))
        else:
            scores = state.transform(matrix(rows, self.columns))
        return {f"pca_{number}": score for number, score in enumerate(scores.T)}


class Clusters(MaySeeTest):
    """Add the text column `cluster`: each row's nearest k-means centre.

    Coordinates are taken as they are, so scale those of unlike units first. A row with a blank
    coordinate has no cluster.
    """

    name = "clusters"

    columns: NumericColumns = Field(description="The coordinates.")
    count: int = Field(20, ge=2, le=MAX_COLUMNS - 2, description="At most this many clusters.")
    distances: bool = Field(
        False, description="Add the distance to each centre too, as `cluster_N_distance`."
    )

    def fit(self, rows: pd.DataFrame, seed: int) -> Array | None:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        if not self.columns:
            return None
        points = matrix(rows, self.columns)
        points = points[~np.isnan(points).any(axis=1)]
        if not len(points):
            raise InputError("No training row has all of these coordinates.", ("columns",))
        if len(points) > MAX_POINTS:
            points = np.random.default_rng(seed).choice(points, MAX_POINTS, replace=False)
        # It warns when there are fewer distinct points than clusters, and on several threads it
        # adds up in an order that changes from run to run.
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with quiet, threadpool_limits(1):
            means = KMeans(min(self.count, len(points)), random_state=seed).fit(points)
        return np.asarray(means.cluster_centers_[np.unique(means.labels_)])

    def transform(self, state: Array | None, rows: pd.DataFrame) -> NewColumns:
        from scipy.spatial import KDTree

        if state is None:
            return {}
        points = matrix(rows, self.columns)
        placed = ~np.isnan(points).any(axis=1)
        nearest = np.full(len(rows), -1)
        nearest[placed] = KDTree(state).query(points[placed])[1]
        made = {"cluster": text_column(nearest, map(str, range(len(state))))}
        for number, centre in enumerate(state if self.distances else ()):
            made[f"cluster_{number}_distance"] = np.linalg.norm(points - centre, axis=1)
        return made
