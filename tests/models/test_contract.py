"""What the core relies on, for every built-in model."""

import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss

from foldstack.api import ALL_TASKS, InputError, Sample
from foldstack_plugins import models
from models.toy import BUILT_IN, LEVELS, MODELS_AND_TASKS, context, fit_predict, quick, sample

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.filterwarnings("error::FutureWarning", "error::DeprecationWarning")
@pytest.mark.parametrize(("model", "task"), MODELS_AND_TASKS)
def test_fits_quietly_and_pickles(model, task, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    wrapper, train = quick(model), sample(task)
    train.X[:, 3] %= 3
    fit_context = context(task, categorical={3: 3})
    train.X.flags.writeable = train.y.flags.writeable = False
    fitted = wrapper.fit(train, fit_context)
    predicted = wrapper.predict(pickle.loads(pickle.dumps(fitted)), train.X)
    assert_array_equal(predicted, wrapper.predict(fitted, train.X))
    if task == "regression":
        assert predicted.shape == train.y.shape
    else:
        assert predicted.shape == (len(train.y), fit_context.classes)
        assert_allclose(predicted.sum(axis=1), 1, 1e-6)
    if model.name not in ("svm", "knn", "mlp"):
        assert wrapper.importance(fitted).argmax() == 0
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("model", BUILT_IN)
def test_multiclass_fold_with_two_classes_or_a_class_of_one_row(model):
    train = sample("binary", 60)
    assert fit_predict(quick(model), train, context("multiclass", classes=2)).shape == (60, 2)
    train.y[0] = 2
    assert fit_predict(quick(model), train, context("multiclass")).shape == (60, 3)


@pytest.mark.parametrize("task", ALL_TASKS)
@pytest.mark.parametrize("model", [model for model in BUILT_IN if model.threaded])
def test_threads_do_not_change_a_threaded_fit(model, task):
    train = sample(task, 2500)
    wrapper = quick(model, n_estimators=3, max_depth=5, n_jobs=-1)
    one, three = (
        fit_predict(wrapper, train, context(task, threads=threads, categorical={3: LEVELS}))
        for threads in (1, 3)
    )
    assert_array_equal(one, three)


@pytest.mark.parametrize("task", ALL_TASKS)
@pytest.mark.parametrize("model", [models.RandomForest, models.ExtraTrees, models.GradientBoosting])
def test_stages_equal_smaller_fits(model, task):
    train, wrapper = sample(task, 100), quick(model, max_features=2)
    stages = wrapper.predict_stages(wrapper.fit(train, context(task)), train.X, [1, 3, 8])
    for count, stage in zip([1, 3, 8], stages, strict=True):
        assert_array_equal(stage, fit_predict(wrapper.with_trees(count), train, context(task)))
    assert model().trees() == 100


@pytest.mark.parametrize("model", [models.Ridge, models.Logistic, models.SVM])
def test_weights_move_the_probabilities(model):
    train = sample("binary")
    plain = fit_predict(model(), train, context("binary"))[:, 1].mean()
    by_class = fit_predict(model(params={"class_weight": {1: 9}}), train, context("binary"))
    by_row = fit_predict(model(), replace(train, weights=1 + 8.0 * train.y), context("binary"))
    assert by_class[:, 1].mean() > plain + 0.1
    assert_allclose(by_row, by_class, atol=0.02)


def test_a_model_without_weights_says_so():
    train = replace(sample("regression"), weights=np.ones(240))
    with pytest.raises(InputError, match="cannot learn from weighted rows"):
        models.KNN().fit(train, context("regression"))


def test_knn_has_no_more_neighbours_than_rows():
    train = sample("regression", 4)
    assert_allclose(fit_predict(models.KNN(), train, context("regression")), train.y.mean())


def test_svm_is_not_confident_about_noise_that_it_has_memorised():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 20)), random.integers(2, size=600)
    model = models.SVM(params={"C": 100})
    predicted = fit_predict(model, Sample(X[:300], y[:300]), context("binary"), X[300:])
    assert log_loss(y[300:], predicted) < np.log(2) + 0.03


def test_the_seed_comes_from_the_context_unless_given():
    train = sample("regression")

    def predictions(**params):
        model = quick(models.ExtraTrees, max_depth=3, **params)
        return [fit_predict(model, train, context("regression", seed=seed)) for seed in (1, 2)]

    assert not np.array_equal(*predictions())
    assert_array_equal(*predictions(random_state=5))


def test_loading_the_plugins_loads_no_learning_library():
    code = "import sys, foldstack_plugins.models; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "lightgbm", "xgboost", "catboost"} & set(loaded)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_network_that_stops_early_takes_a_class_of_one_row():
    train = replace(sample("binary"), y=1 * (np.arange(240) == 0))
    shares = fit_predict(quick(models.MLP, early_stopping=True), train, context("binary"))
    assert_array_equal(shares, fit_predict(quick(models.MLP), train, context("binary")))


def test_a_network_that_stops_early_learns_a_class_that_is_never_the_likeliest():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 3))
    chance = np.where(X[:, 0] * X[:, 1] > 0, 0.3, 0.02)
    train = Sample(X, 1 * (random.random(4000) < chance))
    model = models.MLP(params={"early_stopping": True})
    shares = model.predict(model.fit(train, context("binary")), X)
    assert np.corrcoef(shares[:, -1], chance)[0, 1] > 0.75


@pytest.mark.parametrize("params", [{}, {"subsample": 0.5}])
def test_catboost_learns_a_target_that_is_constant_in_a_fold(params):
    train = Sample(np.random.default_rng(0).normal(size=(300, 3)), np.full(300, 7.0))
    model = models.CatBoost(params={"iterations": 5, **params})
    assert_allclose(model.predict(model.fit(train, context("regression")), train.X), 7)
