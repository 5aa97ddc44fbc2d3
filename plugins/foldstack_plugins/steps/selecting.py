"""Feature selection, which the core runs inside each fold."""

import math
import warnings
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Array, Columns, Inputs, Selector, Target

MAX_ROWS = 50_000
TREES = 50


class Select(Selector):
    """Keep the columns that say most about the target, and drop the rest."""

    name = "select"

    columns: Columns = Field(["*"], description="The candidates. All other columns stay.")
    top: Annotated[int, Field(ge=1)] | Annotated[float, Field(gt=0, lt=1)] = Field(
        0.5, description="How many to keep, or below 1 what share of them."
    )
    method: Literal["forest", "f_test"] = Field(
        "forest", description="A forest's importances see interactions; an F-test is quicker."
    )

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> list[str]:
        share = round(self.top * len(self.columns), 9)
        wanted = int(self.top) if self.top >= 1 else max(1, math.ceil(share))
        if wanted >= len(self.columns):
            return []
        chosen = np.sort(np.random.default_rng(seed).permutation(len(rows))[:MAX_ROWS])
        candidates = rows[self.columns].iloc[chosen].reset_index(drop=True)
        # An F-test would take a level's code for a quantity, so it gets indicators.
        inputs, X = Inputs.learn("scaled" if self.method == "f_test" else "filled", candidates)
        scores = pd.Series(self._scores(X, target.take(chosen), seed), inputs.sources)
        best = scores.groupby(level=0).max().reindex(self.columns).fillna(0)
        ranked = best.sort_values(ascending=False, kind="stable").index
        return [str(name) for name in ranked[wanted:]]

    def _scores(self, X: Array, target: Target, seed: int) -> Array:
        from sklearn import ensemble, feature_selection

        regression = target.task == "regression"
        y = target.values if regression else target.codes
        levels = len(np.unique(y))
        if not X.size or levels < 2 or len(y) <= (3 if regression else levels):
            return np.zeros(X.shape[1])
        if self.method == "forest":
            kind = ensemble.ExtraTreesRegressor if regression else ensemble.ExtraTreesClassifier
            forest = kind(TREES, min_samples_leaf=5, max_features=0.3, random_state=seed)
            return np.asarray(forest.fit(X, y, target.weights).feature_importances_)
        test = feature_selection.f_regression if regression else feature_selection.f_classif
        # It warns of constant columns, which score as missing and so as 0.
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(test(X, y)[0])
