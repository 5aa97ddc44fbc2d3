"""Classes that a recipe names."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

from foldstack.api import InputError
from foldstack_plugins.by_class import load_class, outside_params
from foldstack_plugins.models import Estimator
from models.toy import context, fit_predict, sample

SOURCE = "class Learner:\n    def get_params(self): ...\n    def fit(self): ...\n"


def estimator(name, **params):
    return Estimator.model_validate({"class": name, "params": params})


def install(folder, package, requirement):
    (folder / f"{package}.py").write_text(SOURCE)
    info = folder / f"{package}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\nRequires-Dist: {requirement}\n")
    (info / "RECORD").write_text(f"{package}.py,,\n")


def test_equals_the_class_itself():
    train, model = sample("regression"), estimator("sklearn.linear_model.Lasso", alpha=0.1)
    expected = Lasso(alpha=0.1).fit(train.X, train.y).predict(train.X)
    assert_allclose(fit_predict(model, train, context("regression")), expected)
    assert list(model.imports()) == ["sklearn.linear_model"]


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("name", ["svm.LinearSVC", "neighbors.NearestCentroid"])
def test_classifiers_give_probabilities(name, task):
    train = sample(task)
    train.X[:, 3] /= 24
    shares = fit_predict(estimator(f"sklearn.{name}"), train, context(task))
    assert_allclose(shares.sum(axis=1), 1, 1e-6)
    assert np.mean(shares.argmax(axis=1) == train.y) > 0.6


@pytest.mark.parametrize(
    "name", ["lightgbm.LGBMClassifier", "xgboost.XGBClassifier", "catboost.CatBoostClassifier"]
)
def test_the_boosters_own_classes_are_quiet(name, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    model = estimator(name, n_estimators=3)
    assert not list(model.check(context("binary")))
    assert fit_predict(model, sample("binary"), context("binary")).shape == (240, 2)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "params", "place", "message"),
    [
        ("sklearn.linear_model.Laso", {}, ("class",), 'Did you mean "Lasso"?'),
        ("sklearn.svm.SVC", {}, ("class",), "is a classifier"),
        ("sklearn.linear_model.Lasso", {"alfa": 1}, ("params", "alfa"), '"alpha"'),
        ("sklearn.ensemble.VotingRegressor", {}, ("params",), "estimators"),
        ("catboost.CatBoostRegressor", {"train_dir": "x"}, ("params", "train_dir"), "files"),
        ("lightgbm.LGBMRegressor", {"fs": "x"}, ("params", "fs"), "no parameter"),
    ],
)
def test_mistakes(name, params, place, message):
    (error,) = estimator(name, **params).check(context("regression"))
    assert error.place == place
    assert message in error.message


@pytest.mark.parametrize(
    "name",
    [
        "Lasso",
        "pathlib.Path",
        "this.Zen",
        "pandas.DataFrame",
        "no_such_package.Model",
        "sklearn.__main__.Model",
        "sklearn.conftest.Model",
        "sklearn.no_such_module.Model",
        "sklearn.base.clone",
        "sklearn.preprocessing.StandardScaler",
    ],
)
def test_only_estimator_classes_load(name, capsys):
    with pytest.raises(InputError):
        load_class(name, ["fit", "predict"])
    assert capsys.readouterr().out == ""


def test_a_package_must_depend_on_scikit_learn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)  # Nothing loads from the current folder.
    install(tmp_path, "depends", "scikit_learn>=1")
    install(tmp_path, "optional", "scikit-learn; extra == 'learn'")
    (tmp_path / "loose.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    assert load_class("depends.Learner", ["fit"]).__name__ == "Learner"
    for package in ("optional", "loose"):
        with pytest.raises(InputError, match="not an installed package"):
            load_class(f"{package}.Learner", ["fit"])
        assert package not in sys.modules


def test_nothing_loads_from_the_current_folder(tmp_path, monkeypatch):
    install(tmp_path, "beside", "scikit-learn")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not an installed package"):
        load_class("beside.Learner", ["fit"])
    assert "beside" not in sys.modules


def test_parameters_that_name_files():
    harmless = {"low_memory": True, "path_smooth": 0.5, "cache_dir": None, "input": "content"}
    named = {"memory": "cache", "log_dir": "logs", "kwargs": {"file": "x"}, "input": "filename"}
    assert not list(outside_params(harmless))
    assert [error.place[1] for error in outside_params(named)] == list(named)
