"""Large forests: packed trees, the compiled walk, and sorted training rows."""

import pickle
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from foldstack.api import Sample
from foldstack_plugins import models
from foldstack_plugins.models import walking
from foldstack_plugins.models.packing import PackedTree
from models.toy import context, fit_predict

ONE = np.float32(1)
NEIGHBOURS = [np.nextafter(ONE, 0 * ONE), ONE, np.nextafter(ONE, 2 * ONE), 4096, 4096.0005]
CELLS = st.sampled_from(np.float32([np.nan, -0.0, -1e30, *NEIGHBOURS])) | st.floats(-9, 9, width=32)


@pytest.mark.parametrize("walks_first", [0, np.inf])
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("task", ["regression", "multiclass"])
@pytest.mark.parametrize("model", [models.RandomForest, models.ExtraTrees])
def test_large_forests_in_batches_of_packed_trees(model, task, threads, walks_first, monkeypatch):
    monkeypatch.setattr(walking, "WALKS_WORTH_COMPILING", walks_first)
    monkeypatch.setattr(models.forests, "BATCH_ROWS", 1)
    random = np.random.default_rng(0)
    X = random.normal(size=(12_000, 3)).astype(np.float32)
    X[::9, 1] = np.nan
    y = random.normal(size=len(X)) if task == "regression" else random.integers(3, size=len(X))
    wrapper, setting = model(params={"n_estimators": 5}), replace(context(task), threads=threads)
    fitted, own = wrapper.fit(Sample(X, y), setting), wrapper.build(setting).fit(X, y)
    expected = own.predict(X + 0.01) if task == "regression" else own.predict_proba(X + 0.01)
    assert_allclose(wrapper.predict(fitted, X + 0.01), expected, 1e-12)
    assert_allclose(wrapper.importance(fitted), own.feature_importances_)
    assert len(pickle.dumps(fitted)) < len(pickle.dumps(own)) / 3


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    arrays(np.float32, (40, 3), elements=CELLS),
    arrays(np.float32, st.tuples(st.integers(1, 30), st.just(3)), elements=CELLS),
    st.sampled_from([DecisionTreeRegressor, ExtraTreeRegressor]),
)
def test_packed_and_walked_trees_reach_the_librarys_leaves(X, new, learner):
    X[0], X[1] = 77, -77  # So that there is a split.
    tree = learner(random_state=0).fit(X, np.arange(len(X)) ** 2).tree_
    # On a threshold, and on the nearest float32 to either side of it.
    edges = np.repeat(tree.threshold[np.isfinite(tree.threshold), None], 3, 1).astype(np.float32)
    beside = [np.nextafter(edges, way * ONE) for way in (-np.inf, np.inf)]
    packed = PackedTree.of(tree)
    for rows in (X, new, edges, *beside):
        [walked] = walking.walked([packed], rows)
        assert_array_equal(packed.predict(rows), tree.predict(rows))
        assert_array_equal(walked.predict(rows), tree.predict(rows))


@pytest.mark.parametrize("leaf", [40, 1000], ids=["small trees", "single leaves"])
@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_many_rows_walk_small_trees_too(task, leaf, monkeypatch):
    monkeypatch.setattr(walking, "WALKS_WORTH_COMPILING", -1)
    random = np.random.default_rng(0)
    X = random.normal(size=(walking.ROWS_WORTH_PACKING + 7, 3)).astype(np.float32)
    X[::9, 1] = np.nan
    train = Sample(X[:1000], random.integers(3, size=1000))
    model = models.RandomForest(params={"n_estimators": 21, "min_samples_leaf": leaf})
    fitted, own = model.fit(train, context(task)), model.build(context(task)).fit(train.X, train.y)
    assert isinstance(walking.fastest_for(fitted.trees, X)[0][0], walking.WalkedTree)
    expected = own.predict(X) if task == "regression" else own.predict_proba(X)
    assert_allclose(model.predict(fitted, X), expected, 1e-12)


def test_only_much_predicting_loads_the_compiler():
    program = """
import sys, numpy as np
from foldstack.api import FitContext, Sample
from foldstack.store.provenance import libraries_of
from foldstack_plugins.models import ExtraTrees, walking
X = np.random.default_rng(0).random((3000, 2), np.float32)
model, walking.WALKS_WORTH_COMPILING = ExtraTrees(params={"n_estimators": 2}), 10_000
fitted = model.fit(Sample(X, X[:, 0]), FitContext("regression"))
for _ in range(2):
    model.predict(fitted, X)
    print("numba" in sys.modules)
print("numba" in libraries_of(model))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["False", "True", "False"], done.stderr


@pytest.mark.parametrize("numba", [None, SimpleNamespace(config=SimpleNamespace(DISABLE_JIT=1))])
def test_without_a_working_compiler_the_library_predicts(numba, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", numba)
    monkeypatch.setattr(walking, "_compiled", walking._compiled.__wrapped__)
    monkeypatch.setattr(walking, "WALKS_WORTH_COMPILING", 0)
    X = np.random.default_rng(0).random((3000, 2), np.float32)
    model = models.ExtraTrees(params={"n_estimators": 2})
    assert_allclose(fit_predict(model, Sample(X, X[:, 0]), context("regression")), X[:, 0], 0, 1e-6)


@pytest.fixture
def wide(monkeypatch):
    monkeypatch.setattr(models.forests, "CACHED_CELLS", 1)
    random = np.random.default_rng(0)
    X = random.normal(size=(2500, 70)).astype(np.float32)
    X[::9, 1] = np.nan
    return Sample(X, random.normal(size=len(X)), random.uniform(0.1, 3, len(X)))


def test_sorted_rows_keep_their_targets_and_weights(wide):
    full = models.ExtraTrees(params={"n_estimators": 2})
    assert_allclose(fit_predict(full, wide, context("regression"), wide.X), wide.y)
    stumps = models.ExtraTrees(params={"n_estimators": 2, "max_depth": 1})
    predicted = stumps.fit(wide, context("regression")).trees[1].predict(wide.X)[:, 0]
    leaves = np.unique(predicted)
    assert len(leaves) == 2
    for leaf in leaves:
        rows = predicted == leaf
        assert leaf == pytest.approx(np.average(wide.y[rows], weights=wide.weights[rows]))


def test_sorted_rows_give_the_same_trees_for_any_threads_and_tree_count(wide):
    few, many = (models.RandomForest(params={"n_estimators": n, "max_depth": 3}) for n in (2, 5))
    fitted = many.fit(wide, replace(context("regression"), threads=2))
    expected = fit_predict(few, wide, context("regression"), wide.X)
    assert_array_equal(many.predict_stages(fitted, wide.X, [2])[0], expected)


@pytest.mark.parametrize(
    ("max_features", "is_sorted"),
    [(None, True), (0.95, True), (64, True), (0.5, False), (1, False), ("sqrt", False)],
)
def test_rows_are_sorted_only_for_splits_that_read_many_columns(wide, max_features, is_sorted):
    model = models.RandomForest(
        params={"n_estimators": 2, "max_depth": 2, "max_features": max_features}
    )
    own = model.build(context("regression")).fit(wide.X, wide.y, wide.weights).predict(wide.X)
    assert np.allclose(fit_predict(model, wide, context("regression")), own) != is_sorted
