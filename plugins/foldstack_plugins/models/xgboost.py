"""XGBoost, through its native API."""

import json
import re
import warnings
from collections.abc import Collection, Mapping
from typing import Any, ClassVar

import numpy as np

from foldstack.api import Array, FitContext, InputError, Sample
from foldstack_plugins.models.boosting import Boosted, Names, NativeBooster, Watch
from foldstack_plugins.models.library import toy_sample

ALIASES = {
    "eta": "learning_rate", "min_split_loss": "gamma", "lambda": "reg_lambda", "alpha": "reg_alpha",
    "seed": "random_state", "nthread": "n_jobs", "num_boost_round": "n_estimators",
    "num_round": "n_estimators",
}  # fmt: skip
# What the scikit-learn class takes only as further keyword arguments.
NATIVE_ONLY = (
    "objective", "num_class", "updater", "refresh_leaf", "process_type", "seed_per_iteration",
    "max_cached_hist_node", "sample_type", "normalize_type", "rate_drop", "one_drop", "skip_drop",
    "feature_selector", "top_k", "tweedie_variance_power", "huber_slope", "quantile_alpha",
    "disable_default_eval_metric", "boost_from_average", "sparse_threshold", "default_direction",
)  # fmt: skip
GREATER_IS_BETTER = ("auc", "aucpr", "pre", "map", "ndcg", "ams")


class XGBoost(NativeBooster):
    """XGBoost's gradient boosting. With no tree count, it stops early."""

    name: ClassVar[str] = "xgboost"
    seed_params: ClassVar[tuple[str, ...]] = ("random_state", "seed")
    space: ClassVar[Mapping[str, Any]] = {
        "learning_rate": {"low": 0.02, "high": 0.15, "log": True},
        "max_depth": {"low": 3, "high": 10},
        "min_child_weight": {"low": 0.1, "high": 30.0, "log": True},
        "subsample": {"low": 0.6, "high": 1.0},
        "colsample_bytree": {"low": 0.3, "high": 1.0},
        "reg_lambda": {"low": 0.1, "high": 30.0, "log": True},
    }
    names: ClassVar[Names] = Names(
        library="XGBoost",
        objective="objective",
        patience="early_stopping_rounds",
        device="device",
        class_objectives={
            "binary": ("binary:logistic", "reg:logistic"),
            "multiclass": ("multi:softprob", "multi:softmax"),
        },
        per_column=("monotone_constraints", "interaction_constraints", "feature_weights"),
        set_by_core=("feature_types", "callbacks"),
    )

    def canonical(self, param: str) -> str:
        return ALIASES.get(param, param)

    def known_params(self, context: FitContext) -> Collection[str]:
        from xgboost.sklearn import XGBRegressor

        names = [*XGBRegressor().get_params(), *ALIASES, *NATIVE_ONLY]
        return self.with_class_weight(names, context)

    def has_stages(self) -> bool:
        drops_trees = self.given("rate_drop") or self.given("one_drop")
        return self.given("booster") not in ("dart", "gblinear") and not drops_trees

    def boost(
        self, settings: dict[str, Any], train: Sample, context: FitContext, watch: Watch | None
    ) -> Boosted:
        import xgboost

        params = _native(settings, context)
        rounds = params.pop(self.tree_param)
        linear = params.get("booster") == "gblinear"
        categorical = context.categorical if params.pop("enable_categorical", not linear) else {}
        kinds = ["c" if categorical.get(place) else "q" for place in range(train.X.shape[1])]
        table = {
            "feature_types": kinds,
            "enable_categorical": True,
            "missing": params.pop("missing", np.nan),
            "feature_weights": params.pop("feature_weights", None),
            "nthread": 1,
        }

        def matrix(rows: Sample, reference: Any = None) -> Any:
            known = {"weight": rows.weights, "base_margin": rows.offset, **table}
            if linear or params.get("tree_method") in ("exact", "approx") or "updater" in params:
                return xgboost.DMatrix(rows.X, rows.y, **known)
            bins = params.get("max_bin")
            return xgboost.QuantileDMatrix(rows.X, rows.y, ref=reference, max_bin=bins, **known)

        class Stop(xgboost.callback.TrainingCallback):
            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                if watch is None:
                    return False
                if not evals_log:
                    raise InputError("Stopping early needs an eval_metric.", ("params",))
                *_, (metric, scores) = evals_log["valid"].items()
                return watch.stops(scores[-1], re.split("[@-]", metric)[0] in GREATER_IS_BETTER)

        with xgboost.config_context(verbosity=0):
            learned = matrix(train)
            watched = [(matrix(watch.rows, learned), "valid")] if watch else []
            model = xgboost.train(
                params, learned, rounds, evals=watched, verbose_eval=False, callbacks=[Stop()]
            )
            model.set_param({"device": "cpu"})
        return Boosted(model, context, range(1, model.num_boosted_rounds() + 1))

    def output(self, fitted: Boosted, X: Any, count: int | None, raw: bool) -> Array:
        import xgboost

        missing = np.nan if self.given("missing") is None else self.given("missing")
        # Without a margin of its own, a raw score would include the library's starting value.
        outputs = fitted.context.classes if fitted.context.task == "multiclass" else 1
        margin = np.zeros((len(X), outputs), np.float32) if raw else None
        if self.given("booster") == "gblinear":
            rows = xgboost.DMatrix(X, missing=missing, base_margin=margin, nthread=1)
            return np.asarray(fitted.model.predict(rows, output_margin=raw))
        kind, rounds = "margin" if raw else "value", (0, fitted.rounds(count))
        return np.asarray(
            fitted.model.inplace_predict(
                X, iteration_range=rounds, predict_type=kind, missing=missing, base_margin=margin
            )
        )

    def importance(self, fitted: Boosted) -> Array | None:
        if self.given("booster") == "gblinear":
            return None
        gains = fitted.model.get_score(
            importance_type=self.given("importance_type") or "total_gain"
        )
        return np.array([gains.get(f"f{place}", 0) for place in range(fitted.model.num_features())])

    def check_gpu(self, context: FitContext) -> None:
        import xgboost

        toy = toy_sample(context)
        # With no GPU the library only warns, and changes its own setting to the CPU.
        with warnings.catch_warnings(action="ignore"):
            rows = xgboost.DMatrix(toy.X, toy.y, nthread=1)
            model = xgboost.train({"device": "cuda", "nthread": 1}, rows, 1)
        if json.loads(model.save_config())["learner"]["generic_param"]["device"] == "cpu":
            raise RuntimeError("It finds no CUDA device, or was built without CUDA.")

    def explain(self, error: Exception) -> str:
        return re.sub(r"^\[[\d:]+\] \S+ ", "", super().explain(error))


def _native(settings: dict[str, Any], context: FitContext) -> dict[str, Any]:
    params = {"objective": "reg:squarederror", "random_state": context.seed, **settings}
    for unused in ("importance_type", "num_class"):
        params.pop(unused, None)
    if context.task == "multiclass":
        # multi:softmax learns the same trees, but predicts labels.
        params |= {"objective": "multi:softprob", "num_class": context.classes}
    for constraint in ("monotone_constraints", "interaction_constraints"):
        if isinstance(value := params.get(constraint), list):
            params[constraint] = tuple(value) if constraint.startswith("mono") else str(value)
    return params | {"n_jobs": 1, "device": context.device, "verbosity": 0}
