"""LightGBM, through its native API."""

import ctypes
import json
import os
import re
import runpy
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from foldstack.api import Array, FitContext, InputError, Sample
from foldstack_plugins.by_class import outside_error
from foldstack_plugins.models.boosting import Boosted, Names, NativeBooster, Watch

OUTSIDE = {
    "config", "data", "valid", "input_model", "output_model", "output_result", "convert_model",
    "forcedsplits_filename", "forcedbins_filename", "parser_config_file", "save_binary",
    "snapshot_freq", "machines", "machine_list_filename", "num_machines", "local_listen_port",
    "time_out",
}  # fmt: skip


class LightGBM(NativeBooster):
    """LightGBM's gradient boosting. With no tree count, it stops early."""

    name: ClassVar[str] = "lightgbm"
    threaded: ClassVar[bool] = True
    tree_param: ClassVar[str] = "num_iterations"
    seed_params: ClassVar[tuple[str, ...]] = (
        "seed", "random_state", "random_seed", "bagging_seed", "bagging_fraction_seed",
        "feature_fraction_seed", "extra_seed", "drop_seed", "data_random_seed", "data_seed",
    )  # fmt: skip
    space: ClassVar[Mapping[str, Any]] = {
        "learning_rate": {"low": 0.02, "high": 0.1, "log": True},
        "num_leaves": {"low": 4, "high": 128, "log": True},
        "min_data_in_leaf": {"low": 2, "high": 100, "log": True},
        "feature_fraction": {"low": 0.3, "high": 1.0},
        "bagging_fraction": {"low": 0.6, "high": 1.0},
        "lambda_l2": {"low": 0.001, "high": 30.0, "log": True},
        "extra_trees": [False, True],
    }
    names: ClassVar[Names] = Names(
        library="LightGBM",
        objective="objective",
        patience="early_stopping_round",
        device="device_type",
        class_objectives={
            "binary": ("binary", "cross_entropy", "xentropy"),
            "multiclass": ("multiclass", "softmax"),
        },
        one_against_all=("multiclassova", "multiclass_ova", "ova", "ovr"),
        per_column=(
            "monotone_constraints", "interaction_constraints", "feature_contri",
            "max_bin_by_feature", "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled",
        ),
        set_by_core=("categorical_feature", "label_column", "weight_column", "ignore_column"),
    )  # fmt: skip

    def canonical(self, param: str) -> str:
        return _main_names().get(param, param)

    def known_params(self, context: FitContext) -> Collection[str]:
        return self.with_class_weight([*_main_names(), "importance_type"], context)

    def refusals(self, context: FitContext) -> Iterator[InputError]:
        yield from (outside_error(name) for name in self.params if self.canonical(name) in OUTSIDE)
        yield from super().refusals(context)

    def has_stages(self) -> bool:
        return str(self.given("boosting")).lower() not in ("dart", "rf", "random_forest")

    def positive_weight(self, y: Array) -> float:
        if self.given("is_unbalance"):
            return float(np.sum(y == 0) / np.sum(y == 1))
        return super().positive_weight(y)

    def boost(
        self, settings: dict[str, Any], train: Sample, context: FitContext, watch: Watch | None
    ) -> Boosted:
        import lightgbm

        params = _native(settings, context)
        trees_after = []

        def dataset(rows: Sample, reference: Any = None) -> Any:
            # The library warns of a single column, and wants it flat.
            offset = rows.offset
            if offset is not None and offset.shape[1] == 1:
                offset = offset[:, 0]
            return lightgbm.Dataset(
                rows.X,
                rows.y,
                weight=rows.weights,
                init_score=offset,
                categorical_feature=sorted(context.categorical),
                reference=reference,
                params=params,
            )

        def after_round(env: Any) -> None:
            trees_after.append(env.model.current_iteration())
            if watch is None:
                return
            if not env.evaluation_result_list:
                raise InputError("It is no metric to stop early by.", ("params", "metric"))
            if watch.stops(*env.evaluation_result_list[0][2:4]):
                raise lightgbm.EarlyStopException(env.iteration, env.evaluation_result_list)

        rounds = params.pop(self.tree_param)
        learned = dataset(train)
        watched = [dataset(watch.rows, learned)] if watch else []
        # The library would write the model as text and read it back, a tenth of a long fit's time.
        # That text rounds a sigmoid, and a fresh model must predict as the stored one does.
        as_it_is = "sigmoid" not in params
        model = lightgbm.train(
            params,
            learned,
            rounds,
            watched,
            callbacks=[after_round],
            keep_training_booster=as_it_is,
        )
        return Boosted(model, context, trees_after)

    def output(self, fitted: Boosted, X: Any, count: int | None, raw: bool) -> Array:
        rounds = fitted.rounds(count)
        return np.asarray(fitted.model.predict(X, 0, rounds, raw_score=raw, num_threads=1))

    def importance(self, fitted: Boosted) -> Array:
        return np.asarray(fitted.model.feature_importance(self.given("importance_type") or "gain"))

    def rehearse(self, context: FitContext) -> None:
        with _native_errors_unprinted():
            super().rehearse(context)

    def check_gpu(self, context: FitContext) -> None:
        self.rehearse(context)

    def explain(self, error: Exception) -> str:
        return re.sub(r" at \S+, line \d+ ?", "", super().explain(error))


@cache
def _main_names() -> dict[str, str]:
    """Asked of the compiled library: importing the package loads scikit-learn, which is slow."""
    spec = find_spec("lightgbm")
    assert spec and spec.origin
    files = runpy.run_path(str(Path(spec.origin).with_name("libpath.py")))
    path = files["_find_lib_path"]()[0]
    text, size = ctypes.create_string_buffer(2**20), ctypes.c_int64()
    ctypes.CDLL(path).LGBM_DumpParamAliases(ctypes.c_int64(len(text)), ctypes.byref(size), text)
    return {name: main for main, names in json.loads(text.value).items() for name in (main, *names)}


def _native(settings: dict[str, Any], context: FitContext) -> dict[str, Any]:
    params = {"objective": "regression", "seed": context.seed, **settings}
    params.pop("importance_type", None)
    goss = "goss" in (params.get("boosting"), params.get("data_sample_strategy"))
    fractions = (params.get(f"{rows}bagging_fraction", 1) for rows in ("", "pos_", "neg_"))
    if not goss and any(fraction != 1 for fraction in fractions):
        params.setdefault("bagging_freq", 1)  # The library's 0 would ignore the fraction.
    # These divide the rows among the threads, and so depend on their number.
    serial = goss or params.get("linear_tree") or params.get("use_quantized_grad")
    return params | {
        "num_class": context.classes if context.task == "multiclass" else 1,
        "num_threads": 1 if serial else context.threads,
        "device_type": context.device,
        "deterministic": context.device == "cpu",
        "force_col_wise": True,
        "force_row_wise": False,
        "verbosity": -1,
    }


@contextmanager
def _native_errors_unprinted() -> Iterator[None]:
    """LightGBM writes each error to the process's stderr before it raises it."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
