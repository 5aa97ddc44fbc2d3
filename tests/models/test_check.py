"""Mistakes in `params` are found before training."""

import pytest
from pydantic import TypeAdapter

from foldstack.api import InputError
from foldstack.api.space import Space
from foldstack_plugins import models
from models.toy import BOOSTERS, BUILT_IN, MODELS_AND_TASKS, context, sample


def mistakes(model, task="binary", **params):
    errors = model(params=params).check(context(task))
    return {error.place[-1]: error.message for error in errors}


def test_all_mistakes_come_at_once_and_nothing_is_printed(capfd):
    params = {"num_leafs": 3, "subsampel": 1, "eta": -1, "max_bin": 0, "max_depth": 3}
    errors = {
        error.place: error.message
        for error in models.LightGBM(params=params).check(context("binary"))
    }
    assert set(errors) == {("params", name) for name in params if name != "max_depth"}
    assert errors["params", "num_leafs"] == (
        'LightGBM has no parameter "num_leafs". Did you mean "num_leaves"?'
    )
    assert errors["params", "subsampel"].endswith('Did you mean "subsample"?')
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("model", BUILT_IN)
def test_unknown_names(model):
    assert set(mistakes(model, nonsense=1, silly=2)) == {"nonsense", "silly"}


@pytest.mark.parametrize(("model", "task"), MODELS_AND_TASKS)
def test_the_default_space_holds_only_valid_values(model, task):
    space = TypeAdapter(Space).validate_python(model.space)
    assert space
    for end in (0, -1):
        params = {name: (d.choices or [d.low, d.high])[end] for name, d in space.items()}
        assert mistakes(model, task, **params) == {}


@pytest.mark.parametrize(
    ("model", "task", "params", "blamed"),
    [
        (models.LightGBM, "binary", {"objective": "l1"}, "objective"),
        (models.LightGBM, "regression", {"objective": "multiclass"}, "objective"),
        (models.LightGBM, "regression", {"objective": "l3"}, "objective"),
        (models.LightGBM, "binary", {"metric": "nothing"}, "metric"),
        (models.LightGBM, "binary", {"min_data": 5, "min_child_samples": 9}, "min_child_samples"),
        (models.LightGBM, "binary", {"n_estimators": 0}, "n_estimators"),
        (models.LightGBM, "binary", {"device": "gpu"}, "device"),
        (models.LightGBM, "binary", {"categorical_feature": [0]}, "categorical_feature"),
        (models.LightGBM, "binary", {"class_weight": {2: 1}}, "class_weight"),
        (models.LightGBM, "binary", {"class_weight": {"yes": 1}}, "class_weight"),
        (models.LightGBM, "regression", {"class_weight": "balanced"}, "class_weight"),
        (models.XGBoost, "binary", {"silent": 1}, "silent"),
        (models.XGBoost, "binary", {"subsample": 2, "max_depth": 3}, "subsample"),
        (models.XGBoost, "binary", {"eval_metric": "nothing"}, "eval_metric"),
        (models.XGBoost, "binary", {"importance_type": "nothing"}, "importance_type"),
        (models.XGBoost, "binary", {"eta": 0.1, "learning_rate": 0.2}, "learning_rate"),
        (models.CatBoost, "binary", {"depth": 40}, "depth"),
        (models.CatBoost, "binary", {"iterations": 2.5}, "iterations"),
        (models.CatBoost, "regression", {"objective": "MultiQuantile:alpha=0.1,0.9"}, "objective"),
        (models.RandomForest, "binary", {"criterion": "squared_error"}, "criterion"),
        (models.AdaBoost, "binary", {"estimator__max_depth": -1}, "estimator__max_depth"),
        (models.Logistic, "binary", {"solver": "fast"}, "solver"),
        (models.Logistic, "binary", {"C": 0}, "C"),
        (models.Logistic, "binary", {"C": 2, "alpha": 3}, "alpha"),
        (models.Logistic, "binary", {"penalty": "l3"}, "penalty"),
        (models.ExtraTrees, "binary", {"categorical_features": [0]}, "categorical_features"),
        (models.KNN, "binary", {"class_weight": "balanced"}, "class_weight"),
    ],
)
def test_a_bad_value_is_blamed_on_its_parameter(model, task, params, blamed):
    assert list(mistakes(model, task, **params)) == [blamed]


@pytest.mark.parametrize(
    ("model", "params"),
    [
        (models.LightGBM, {"monotone_constraints": [1, 0, 0, 0, -1], "path_smooth": 1}),
        (models.LightGBM, {"boosting": "rf", "subsample": 0.01, "verbose": 2, "n_jobs": -1}),
        (models.LightGBM, {"n_estimators": 5, "metric": "None", "device": "cpu"}),
        (models.LightGBM, {"data_sample_strategy": "goss", "force_row_wise": True}),
        (models.XGBoost, {"interaction_constraints": [[0, 9]], "nthread": 8, "lambda": 2}),
        (models.CatBoost, {"verbose": 100, "allow_writing_files": False, "use_best_model": True}),
        (models.CatBoost, {"od_type": "Iter", "od_wait": 20, "auto_class_weights": "Balanced"}),
        (models.Logistic, {"C": 1e10, "solver": "newton-cg", "n_jobs": -1}),
    ],
)
def test_sound_parameters_pass(model, params):
    assert mistakes(model, **params) == {}


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        (models.LightGBM, "fs", "splits.json"),
        (models.LightGBM, "config", "train.conf"),
        (models.LightGBM, "model_out", "model.txt"),
        (models.LightGBM, "num_machines", 1),
        (models.LightGBM, "metric", "auc fs=splits.json"),
        (models.LightGBM, "metric", ["auc", "\t=fs=splits.json"]),
        (models.CatBoost, "train_dir", "logs"),
        (models.CatBoost, "save_snapshot", True),
        (models.CatBoost, "output_borders", "borders.tsv"),
        (models.CatBoost, "allow_writing_files", True),
    ],
)
def test_files_and_sockets_are_refused(model, name, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "files or the network" in mistakes(model, **{name: value})[name]
    with pytest.raises(InputError, match="files or the network"):
        model(params={name: value}).fit(sample("binary"), context("binary"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", BOOSTERS)
def test_cuda_without_a_gpu(model):
    from catboost.utils import get_gpu_device_count

    if get_gpu_device_count():
        pytest.skip("This machine has a GPU.")
    (error,) = model().check(context("binary", device="cuda"))
    assert "cannot use a GPU" in error.message
