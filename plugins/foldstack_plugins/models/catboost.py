"""CatBoost."""

import inspect
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from foldstack.api import Array, FitContext, Sample
from foldstack_plugins.models.boosting import Boosted, Names, NativeBooster, Watch

ALIASES = {
    "eta": "learning_rate", "max_bin": "border_count", "max_depth": "depth",
    "colsample_bylevel": "rsm", "random_state": "random_seed", "reg_lambda": "l2_leaf_reg",
    "n_estimators": "iterations", "num_boost_round": "iterations", "num_trees": "iterations",
    "early_stopping_rounds": "od_wait", "custom_loss": "custom_metric", "num_leaves": "max_leaves",
    "min_child_samples": "min_data_in_leaf", "objective": "loss_function",
}  # fmt: skip
# The library derives these from the tree count, so a fit with an open count has to fix them.
FOLLOW_THE_COUNT = {"learning_rate": 0.08, "leaf_estimation_iterations": 1, "max_ctr_complexity": 1}
# A column with more levels gets target statistics, whose cost is multiplied by the classes.
ONE_HOT_LEVELS = 16
OVERRIDDEN = (
    "verbose", "silent", "metric_period", "custom_metric", "od_type", "od_pval", "classes_count",
    "best_model_min_trees",
)  # fmt: skip
SAMPLING = ("subsample", "bagging_temperature", "mvs_reg", "sampling_unit")
GPU_PATIENCE = 200


class CatBoost(NativeBooster):
    """CatBoost's gradient boosting. With no tree count, it stops early."""

    name: ClassVar[str] = "catboost"
    tree_param: ClassVar[str] = "iterations"
    default_trees: ClassVar[int] = 1000
    seed_params: ClassVar[tuple[str, ...]] = ("random_seed", "random_state")
    space: ClassVar[Mapping[str, Any]] = {
        "learning_rate": {"low": 0.03, "high": 0.15, "log": True},
        "depth": {"low": 4, "high": 8},
        "l2_leaf_reg": {"low": 1.0, "high": 20.0, "log": True},
        "random_strength": {"low": 0.1, "high": 5.0, "log": True},
        "max_ctr_complexity": [1, 2],
    }
    names: ClassVar[Names] = Names(
        library="CatBoost",
        objective="loss_function",
        patience="od_wait",
        device="task_type",
        class_objectives={"binary": ("Logloss", "CrossEntropy"), "multiclass": ("MultiClass",)},
        one_against_all=("MultiClassOneVsAll",),
        per_column=(
            "monotone_constraints", "feature_weights", "ignored_features", "per_feature_ctr",
            "first_feature_use_penalties", "per_object_feature_penalties",
            "per_float_feature_quantization", "fixed_binary_splits",
        ),
        set_by_core=(
            "cat_features", "text_features", "embedding_features", "class_names", "target_border",
            "eval_fraction", "callback", "dictionaries", "tokenizers", "text_processing",
        ),
    )  # fmt: skip

    def canonical(self, param: str) -> str:
        return ALIASES.get(param, param)

    def known_params(self, context: FitContext) -> Collection[str]:
        return self.with_class_weight(inspect.signature(_learner(context)).parameters, context)

    def has_stages(self) -> bool:
        # Each of these shrinks all earlier trees at every round.
        shrinks = ("model_shrink_rate", "langevin", "posterior_sampling", "monotone_constraints")
        if any(self.given(param) for param in shrinks):
            return False
        return self.trees() is None or all(self.given(p) is not None for p in FOLLOW_THE_COUNT)

    def with_trees(self, count: int) -> Self:
        settings = {**FOLLOW_THE_COUNT, "one_hot_max_size": ONE_HOT_LEVELS}
        fixed = {param: value for param, value in settings.items() if self.given(param) is None}
        return self.with_params({**(fixed if self.stops_early() else {}), self.tree_param: count})

    def positive_weight(self, y: Array) -> float:
        return 1  # CatBoost's metrics use its class weights.

    def boost(
        self, settings: dict[str, Any], train: Sample, context: FitContext, watch: Watch | None
    ) -> Boosted:
        import catboost

        params = {param: value for param, value in settings.items() if param not in OVERRIDDEN}
        params.setdefault("random_seed", context.seed)
        params |= {
            # With more threads, the same Logloss fit can come out differently.
            "thread_count": 1,
            "task_type": "GPU" if context.device == "cuda" else "CPU",
            "logging_level": "Silent",
            "allow_writing_files": False,
            "allow_const_label": True,
            "use_best_model": False,
            "counter_calc_method": "SkipTest",
        }
        if np.ptp(train.y) == 0:  # It samples rows by their errors, and fails if there are none.
            params = {p: v for p, v in params.items() if p not in SAMPLING} | {
                "bootstrap_type": "No"
            }
        model = _learner(context)(**params)
        if all(len(np.unique(column)) == 1 for column in train.X.T):
            train, context = _with_far_row(train), replace(context, categorical={})
        learned = _pool(train, context)
        if watch is None:
            model.fit(learned)
            return Boosted(model, context, range(1, model.tree_count_ + 1))
        metric = params.get("eval_metric") or params.get("loss_function", "RMSE")
        greater_is_better = catboost.core.is_maximizable_metric(metric)

        def goes_on(info: Any) -> bool:
            return not watch.stops(_curve(info.metrics, metric)[-1], greater_is_better)

        watched = _pool(watch.rows, context)
        if context.device == "cpu":
            model.fit(
                learned, eval_set=watched, callbacks=[SimpleNamespace(after_iteration=goes_on)]
            )
        else:  # A fit on the GPU takes no callbacks.
            patience = watch.patience or GPU_PATIENCE
            model.fit(learned, eval_set=watched, early_stopping_rounds=patience, metric_period=1)
            for score in _curve(model.get_evals_result(), metric):
                watch.stalled(score, greater_is_better)
        return Boosted(model, context, range(1, model.tree_count_ + 1))

    def output(self, fitted: Boosted, X: Any, count: int | None, raw: bool) -> Array:
        rows, rounds = _table(X, fitted.context), fitted.rounds(count)
        # With no kind, a regressor undoes the link of its loss.
        kind = None if fitted.context.task == "regression" else "Probability"
        kind = "RawFormulaVal" if raw else kind
        return np.asarray(fitted.model.predict(rows, kind, ntree_end=rounds, thread_count=1))

    def importance(self, fitted: Boosted) -> Array:
        changes = fitted.model.get_feature_importance(type="PredictionValuesChange", thread_count=1)
        return np.asarray(np.nan_to_num(changes).clip(min=0))

    def check_gpu(self, context: FitContext) -> None:
        from catboost.utils import get_gpu_device_count

        if not get_gpu_device_count():
            raise RuntimeError("It finds no CUDA device, or was built without CUDA.")

    def explain(self, error: Exception) -> str:
        return re.sub(r"\S+\.(cpp|h):\d+: ", "", super().explain(error))


def _learner(context: FitContext) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    return CatBoostRegressor if context.task == "regression" else CatBoostClassifier


def _curve(metrics: Mapping[str, Mapping[str, list[float]]], metric: str) -> list[float]:
    """The library adds details to a metric's name, and may list it with and without weights."""
    curves = metrics["validation"]
    alike = [name for name in curves if name.partition(":")[0] == metric.partition(":")[0]]
    return curves[min(alike or curves, key=lambda name: "use_weights=false" in name)]


def _table(X: Array, context: FitContext) -> Any:
    """CatBoost takes categories only as whole numbers or text, and never missing."""
    if not context.categorical:
        # The library is slower to turn rows into columns, and marks what it gets as read-only.
        return np.asfortranarray(X).view()
    columns: dict[int, Any] = dict(enumerate(X.T))
    for place, levels in context.categorical.items():
        codes = np.nan_to_num(X[:, place], nan=levels).astype(np.int32)
        columns[place] = pd.Categorical.from_codes(codes, range(levels + 1))
    return pd.DataFrame(columns, copy=False)


def _with_far_row(rows: Sample) -> Sample:
    """The library refuses a table of constants. A weightless row gives it something to split."""
    far = np.full_like(rows.X[:1], np.finfo(np.float32).max)
    return Sample(
        np.vstack([np.nan_to_num(rows.X), far]),
        np.append(rows.y, rows.y[0]),
        np.append(np.ones(len(rows.y)) if rows.weights is None else rows.weights, 0),
        None if rows.offset is None else np.vstack([rows.offset, rows.offset[:1]]),
    )


def _pool(rows: Sample, context: FitContext) -> Any:
    from catboost import Pool

    return Pool(
        _table(rows.X, context),
        rows.y,
        cat_features=sorted(context.categorical),
        weight=rows.weights,
        baseline=rows.offset,
        thread_count=1,
    )
