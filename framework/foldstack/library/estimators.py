"""Recipes and feature steps as scikit-learn estimators."""

import io
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from foldstack.api.columns import Kind, as_list, find_column, kind_of
from foldstack.api.component import Array, Settings, Task
from foldstack.api.step import AnyStep, Step
from foldstack.api.target import Probabilities, Target
from foldstack.errors import InputError, at
from foldstack.features.fitting import Fitting, PlacedStep, Rules
from foldstack.folds.structure import Structure
from foldstack.library.functions import AnyRecipe, classes_in, source_of
from foldstack.outputs import names
from foldstack.reading import Source, read_tables
from foldstack.recipe.components import UsesMetric, UsesStep, as_written
from foldstack.recipe.source import RecipeSource
from foldstack.recipe.validation import validate_part
from foldstack.registry import Registry
from foldstack.running.options import Options
from foldstack.running.predicting import predict_rows
from foldstack.running.run import run_recipe
from foldstack.stacking.stack import STACK, Stacked
from foldstack.store.keys import key_of
from foldstack.tables.frames import globbed
from foldstack.tables.labels import class_codes

TARGET, WEIGHT, ROWS = "y of the estimator", "weight of the estimator", "X"
ABOUT_FILES = ("data", "submission", "positive", "keep_models")


class _Stack(BaseEstimator):  # type: ignore[misc]
    def __init__(self, recipe: AnyRecipe, jobs: int | None = 1, cache: str | None = None) -> None:
        self.recipe, self.jobs, self.cache = recipe, jobs, cache

    def _fit(self, X: Any, y: Array, weights: Any, task: Task, metric: Any) -> Self:
        source, rows = source_of(self.recipe), _frame(X)
        values = {key: value for key, value in source.values.items() if key not in ABOUT_FILES}
        data: dict[str, Any] = {"train": ROWS} | ({} if weights is None else {"weight": WEIGHT})
        written = as_list((source.values.get("data") or {}).get("outcomes") or [])
        if outcomes := [name for name in written if find_column(name, rows) or globbed(name, rows)]:
            data["outcomes"] = outcomes
        values = {**values, "metric": metric, "task": task, "target": TARGET, "data": data}
        if values.get("id") not in rows:
            values.pop("id", None)
        self.n_features_in_ = rows.shape[1]
        rows = rows.assign(
            **{TARGET: y}, **({} if weights is None else {WEIGHT: np.asarray(weights)})
        )
        with tempfile.TemporaryDirectory(prefix="foldstack-") as scratch:
            out, cache = Path(scratch, "run"), Path(self.cache or scratch)
            options = Options(
                None, out, cache, self.jobs, tables={ROWS: rows}, plugins=[*classes_in(self.recipe)]
            )
            self.results_ = run_recipe(replace(source, values=values), options).results
            # Held as bytes, so that the estimator pickles and copies like any other.
            with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
                for path in (out / names.RESULTS, *(out / names.KEPT_MODELS).rglob("*")):
                    archive.write(path, path.relative_to(out))
        self.models_ = packed.getvalue()
        return self

    def _stacked(self, X: Any) -> Stacked:
        check_is_fitted(self)
        with tempfile.TemporaryDirectory(prefix="foldstack-") as scratch:
            with zipfile.ZipFile(io.BytesIO(self.models_)) as archive:
                archive.extractall(scratch)
            return predict_rows(Path(scratch), _frame(X), Options(jobs=1))[1][""]


class StackRegressor(RegressorMixin, _Stack):  # type: ignore[misc]
    """A recipe as a regressor. X and y stand in for its data; `results_` holds its scores."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        metric = source_of(self.recipe).values.get("metric", "rmse")
        return self._fit(X, np.asarray(y, dtype=float).ravel(), sample_weight, "regression", metric)

    def predict(self, X: Any) -> Array:
        return self._stacked(X).final[:, 0]


class StackClassifier(ClassifierMixin, _Stack):  # type: ignore[misc]
    """A recipe as a classifier. X and y stand in for its data; `results_` holds its scores."""

    reversed_ = False
    """Whether the recipe's `positive` is the first of `classes_`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(np.asarray(y).ravel(), return_inverse=True)
        task: Task = "multiclass" if len(self.classes_) > 2 else "binary"
        self.reversed_ = task == "binary" and self._is_first_positive()
        codes = 1 - codes if self.reversed_ else codes
        return self._fit(X, codes, sample_weight, task, self._metric(codes, task))

    def _metric(self, codes: Array, task: Task) -> Any:
        """The run knows classes by position, so it cannot tell whether their names are in order."""
        source, labels = source_of(self.recipe), tuple(map(str, self.classes_))
        written = source.values.get("metric", "log_loss")
        if (written.get("use") if isinstance(written, Mapping) else written) != "qwk":
            return written
        with source.explaining(), at("metric"):
            metric = validate_part(_OneMetric, {"metric": written}, Registry()).metric
            order = dict(metric)["order"]
            if sorted(order) == sorted(map(str, range(len(labels)))):
                return written
            metric.check(Target(codes, task, labels))
        return {"use": "qwk", "order": [str(labels.index(label)) for label in order]}

    def _is_first_positive(self) -> bool:
        source, labels = source_of(self.recipe), pd.Series(self.classes_, name="y")
        with source.explaining():
            return bool(class_codes(labels, None, "binary", source.values.get("positive"))[0][0])

    def _by_class(self, shares: Array) -> Array:
        return Probabilities.per_class(1 - shares if self.reversed_ else shares)

    def predict_proba(self, X: Any) -> Array:
        return self._by_class(self._stacked(X).columns[STACK])

    def predict(self, X: Any) -> Array:
        likeliest = self._by_class(self._stacked(X).final).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class _OneMetric(Settings):
    metric: UsesMetric


class _OneStep(Settings):
    step: UsesStep


class StepTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A feature step, given as in a recipe or as an object, as a transformer of DataFrames.

    For a step that reads the target, `fit_transform` cross-fits. `transform` is for other rows:
    on the very rows that were fitted, where it would leak, it gives the cross-fitted values again.
    """

    def __init__(
        self, step: Mapping[str, Any] | AnyStep, task: Task | None = None, random_state: int = 0
    ) -> None:
        self.step, self.task, self.random_state = step, task, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        values, registry = {"step": as_written(self.step)}, Registry(classes_in(self.step))
        rows = _read(X, None)
        self.kinds_: dict[str, Kind] = {name: kind_of(column) for name, column in rows.items()}
        self.n_features_in_, self.rows_key_ = rows.shape[1], key_of(rows)
        fitting = Fitting(rows, Rules((), {}, {}), self.random_state)
        with RecipeSource(values, type(self).__name__).explaining():
            step = validate_part(_OneStep, values, registry).step
            if not isinstance(step, Step):
                fitting.target, fitting.structure = self._target(y), Structure(len(rows))
            self.steps_ = fitting.run([PlacedStep(("step",), step)])
            if fitting.kept is not None:
                raise InputError(
                    "A transformer cannot use up rows. Choose another scheme.", ("step",)
                )
        self.columns_ = list(fitting.train)
        self.cross_fitted_ = None if isinstance(step, Step) else fitting.train
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        rows = _read(X, self.kinds_)[list(self.kinds_)]
        if self.cross_fitted_ is not None and key_of(rows) == self.rows_key_:
            made = self.cross_fitted_.copy()
        else:
            made = self.steps_.apply(rows)
        return made.set_axis(X.index) if isinstance(X, pd.DataFrame) else made

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(self.columns_, dtype=object)

    def _target(self, y: Any) -> Target:
        if y is None:
            raise InputError("This step reads the target, so `fit` needs y.", ("step",))
        values = np.asarray(y).ravel()
        classes, codes = np.unique(values, return_inverse=True)
        # Whole numbers are quantities, unless `task` says that they are classes.
        is_quantity = values.dtype.kind in "iuf" and len(classes) > 2
        if self.task == "regression" or (self.task is None and is_quantity):
            return Target(values.astype(float), "regression")
        task: Task = "multiclass" if len(classes) > 2 else "binary"
        return Target(codes.astype(float), task, tuple(map(str, classes)))


def _frame(X: Any) -> pd.DataFrame:
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X)
    return frame.rename(columns=lambda c: c if isinstance(c, str) else f"x{c}").reset_index(
        drop=True
    )


def _read(X: Any, like: Mapping[str, Kind] | None) -> pd.DataFrame:
    return read_tables([Source(ROWS, _frame(X))], like=like)[0].frame
