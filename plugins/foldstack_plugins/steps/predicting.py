"""A model's predictions as features, which makes the models that read them a second level."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from foldstack.api import Columns, Inputs, NewColumns, SupervisedStep, Target
from foldstack_plugins.steps.making import by_output, output_names


@dataclass(frozen=True)
class Learned:
    inputs: Inputs
    forest: Any
    names: list[str]


class ForestPrediction(SupervisedStep):
    """Add what extremely randomised trees predict, as `forest_prediction`.

    Many classes get a column each, with the class as a suffix.
    """

    name = "forest_prediction"

    columns: Columns = Field(["*"], description="What the trees learn from.")
    trees: int = Field(40, ge=1, le=10_000, description="How many trees.")
    leaf_rows: int = Field(1, ge=1, description="The fewest rows in a leaf.")

    def fit(self, rows: pd.DataFrame, target: Target, seed: int) -> Learned | None:
        from sklearn.ensemble import ExtraTreesRegressor

        if not self.columns:
            return None
        inputs, X = Inputs.learn("filled", rows[self.columns])
        forest = ExtraTreesRegressor(
            self.trees, min_samples_leaf=self.leaf_rows, max_features=0.6, random_state=seed
        )
        # Squared error on the classes' indicators is Gini impurity, and no class can be absent.
        y = target.matrix if target.outputs > 1 else target.values
        return Learned(inputs, forest.fit(X, y, target.weights), output_names(self.name, target))

    def transform(self, state: Learned | None, rows: pd.DataFrame) -> NewColumns:
        if state is None:
            return {}
        values = state.forest.predict(state.inputs.apply(rows)) if len(rows) else np.empty(0)
        return dict(by_output(state.names, values))
