import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, mean_absolute_error, roc_auc_score

from foldstack.api import InputError, Probabilities, Sample
from foldstack.api.tree_limit import Allowance, TreeLimit
from foldstack_plugins.models import CatBoost, LightGBM, XGBoost
from foldstack_plugins.models.boosting import Watch
from models.toy import BOOSTERS, BOOSTERS_AND_TASKS, LEVELS, context, fit_predict, quick, sample

FAST = {"max_depth": 3, "learning_rate": 0.3, "early_stopping_rounds": 5}


def stopped(model, task, train=None, valid=None, **changes):
    train, valid = train or sample(task), valid or sample(task, seed=1)
    fitted, curve = model.fit_until_stopped(train, valid, context(task, **changes))
    return fitted, curve, valid


@pytest.mark.parametrize(
    "params", [{}, {"linear_tree": True}, {"boosting": "dart"}, {"sigmoid": 1.23456789}]
)
def test_a_stored_lightgbm_predicts_as_the_fresh_one(params):
    model, rows = quick(LightGBM, **params), sample("binary")
    fresh = model.fit(rows, context("binary", categorical={3: LEVELS}))
    stored = pickle.loads(pickle.dumps(fresh))
    assert_array_equal(model.predict(stored, rows.X), model.predict(fresh, rows.X))


@pytest.mark.parametrize(("model", "task"), BOOSTERS_AND_TASKS)
def test_the_first_trees_equal_a_fit_with_that_count(model, task):
    sampling = {"colsample_bylevel": 0.7} if model is CatBoost else {"subsample": 0.6}
    wrapper = model(params={"max_depth": 3, "early_stopping_rounds": 5, **sampling})
    levels = {"categorical": {3: LEVELS}}
    fitted, curve, valid = stopped(wrapper, task, **levels)
    assert len(curve) == curve.argmin() + 1 + 5
    counts = [3, len(curve)]
    for count, stage in zip(counts, wrapper.predict_stages(fitted, valid.X, counts), strict=True):
        fixed = wrapper.with_trees(count)
        assert fixed.has_stages() and not fixed.stops_early()
        assert_array_equal(
            stage, fit_predict(fixed, sample(task), context(task, **levels), valid.X)
        )
    assert_array_equal(wrapper.predict(fitted, valid.X), stage)
    assert_array_equal(wrapper.predict_stages(fitted, valid.X, [20_000])[0], stage)


@pytest.mark.parametrize("levels", [2, 16, 17])
@pytest.mark.parametrize("model", BOOSTERS)
def test_validation_rows_have_no_influence_on_the_trees(model, levels):
    train, valid = sample("binary"), sample("binary", seed=1)
    train.X[:, 3] %= levels
    valid.X[:, 3] %= levels
    valid.X[::2, 3] = np.nan
    wrapper, with_levels = model(params=FAST), context("binary", categorical={3: levels})
    fitted, curve = wrapper.fit_until_stopped(train, valid, with_levels)
    expected = fit_predict(wrapper.with_trees(len(curve)), train, with_levels, valid.X)
    assert_array_equal(wrapper.predict(fitted, valid.X), expected)


def test_lightgbm_counts_rounds_that_find_no_split():
    train = sample("regression")
    model = LightGBM(params={"feature_fraction": 0.25, "min_gain_to_split": 30})
    fitted, curve, valid = stopped(model, "regression")
    assert fitted.model.current_iteration() < len(curve)
    expected = fit_predict(model.with_trees(12), train, context("regression"), valid.X)
    assert_array_equal(model.predict_stages(fitted, valid.X, [12])[0], expected)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("model", BOOSTERS)
def test_the_curve_is_the_weighted_loss_from_the_offset_on(model, task):
    def with_offset(rows):
        outputs = 1 if task == "binary" else 3
        return Sample(rows.X, rows.y, np.linspace(0.1, 2, 240), rows.X[:, :outputs] / 2.0)

    wrapper = model(params=FAST)
    train, valid = with_offset(sample(task)), with_offset(sample(task, seed=1))
    fitted, curve, _ = stopped(wrapper, task, train, valid)
    for count in (2, len(curve)):
        shares = Probabilities.from_logits(valid.offset + wrapper.logits(fitted, valid.X, count))
        shares = Probabilities.per_class(shares)
        expected = log_loss(valid.y, shares, sample_weight=valid.weights)
        assert curve[count - 1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("model", "param", "auc", "mae"),
    [
        (LightGBM, "metric", "auc", "l1"),
        (XGBoost, "eval_metric", "auc", "mae"),
        (CatBoost, "eval_metric", "AUC", "MAE"),
    ],
)
def test_the_curve_follows_the_metric_parameter(model, param, auc, mae):
    wrapper = model(params={**FAST, param: auc})
    fitted, curve, valid = stopped(wrapper, "binary")
    positive = wrapper.predict(fitted, valid.X)[:, 1]
    assert curve[-1] == pytest.approx(-roc_auc_score(valid.y, positive))
    wrapper = model(params={**FAST, param: mae})
    fitted, curve, valid = stopped(wrapper, "regression")
    error = mean_absolute_error(valid.y, wrapper.predict(fitted, valid.X))
    assert curve[-1] == pytest.approx(error, rel=1e-5)


@pytest.mark.parametrize("weight", [{"class_weight": {1: 9}}, {"scale_pos_weight": 9}])
@pytest.mark.parametrize("model", BOOSTERS)
def test_the_curve_uses_the_class_weights(model, weight):
    wrapper = model(params={**FAST, **weight})
    fitted, curve, valid = stopped(wrapper, "binary")
    shares = wrapper.predict(fitted, valid.X)
    expected = log_loss(valid.y, shares, sample_weight=1 + 8 * valid.y)
    assert curve[-1] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("best", "rounds"), [(10, 61), (400, 501)])
def test_patience_grows_with_the_best_round(best, rounds):
    watch = Watch(sample("binary"), patience=None)
    while not watch.stalled(abs(len(watch.losses) - best), greater_is_better=False):
        pass
    assert len(watch.losses) == rounds


@pytest.mark.parametrize(
    "model",
    [
        LightGBM(params={"boosting_type": "dart"}),
        LightGBM(params={"boost": "rf"}),
        XGBoost(params={"booster": "dart"}),
        XGBoost(params={"booster": "gblinear"}),
        CatBoost(params={"langevin": True}),
        CatBoost(params={"n_estimators": 300}),
        CatBoost(params={"n_estimators": 300, "eta": 0.1}),
    ],
)
def test_settings_without_stages(model):
    assert not model.has_stages()
    assert not model.stops_early()


@pytest.mark.parametrize("model", BOOSTERS)
def test_a_search_overrides_any_alias(model):
    changed = model(params={"eta": 0.5, "num_boost_round": 9}).with_params({"learning_rate": 0.1})
    assert changed.params == {"num_boost_round": 9, "learning_rate": 0.1}
    assert (changed.trees(), changed.with_trees(4).trees(), model().trees()) == (9, 4, None)


@pytest.mark.parametrize(
    ("model", "objective"),
    [(LightGBM, "multiclassova"), (XGBoost, "multi:softmax"), (CatBoost, "MultiClassOneVsAll")],
)
def test_other_multiclass_objectives_give_probabilities(model, objective):
    train = sample("multiclass")
    shares = fit_predict(quick(model, objective=objective), train, context("multiclass"))
    assert_allclose(shares.sum(axis=1), 1, 1e-6)
    assert np.mean(shares.argmax(axis=1) == train.y) > 0.7


def test_an_offset_needs_an_objective_on_logits():
    train = replace(sample("multiclass"), offset=np.zeros((240, 3)))
    with pytest.raises(InputError, match="keep the default objective"):
        quick(LightGBM, objective="ova").fit(train, context("multiclass"))


@pytest.mark.parametrize("model", BOOSTERS)
def test_constant_features_give_the_mean(model):
    train = Sample(np.ones((40, 2), np.float32), np.arange(40.0))
    wrapper = model(params=FAST)
    fitted, _ = wrapper.fit_until_stopped(train, train, context("regression"))
    assert_allclose(wrapper.predict(fitted, train.X), 19.5, 1e-5)


@pytest.mark.parametrize("model", BOOSTERS)
def test_a_constant_category_gives_the_class_shares(model):
    train = Sample(np.zeros((200, 1), np.float32), (np.arange(200) % 4 == 0).astype(int))
    wrapper = model(params={"n_estimators": 60, "learning_rate": 0.3})
    fitted = wrapper.fit(train, context("binary", categorical={0: 1}))
    assert_allclose(wrapper.predict(fitted, np.float32([[0], [np.nan]]))[:, 1], 0.25, atol=0.03)


@pytest.mark.parametrize(("patience", "rounds"), [(None, 500), (50, 2000)])
def test_a_crawling_fit_stops_unless_a_patience_is_given(patience, rounds):
    watch = Watch(None, patience)
    for tree in range(2000):
        if watch.stalled(1 + 0.9**tree - tree * 1e-7, greater_is_better=False):
            break
    assert len(watch.losses) == rounds


@pytest.mark.parametrize("model", [LightGBM, XGBoost, CatBoost])
@pytest.mark.parametrize(
    ("limit", "trees"), [({"most": 7}, 7), ({"allowance": Allowance(0, 0)}, 20)]
)
def test_a_limit_ends_a_fit_whose_loss_still_falls(model, limit, trees):
    train, given = sample("regression"), context("regression", limit=TreeLimit(**limit))
    _, curve = model(params={"learning_rate": 0.01}).fit_until_stopped(train, train, given)
    assert len(curve) == trees


def test_classes_that_are_told_apart_do_not_get_every_tree():
    X = np.linspace(-1, 1, 40, dtype=np.float32)[:, None]
    rows = Sample(X, 1 * (X[:, 0] > 0))
    _, curve = CatBoost(params={"learning_rate": 0.03}).fit_until_stopped(
        rows, rows, context("binary")
    )
    assert 500 <= len(curve) < 5000
    assert curve[-1] < 0.02


def test_a_steep_loss_gets_the_longer_allowance():
    allowance = Allowance(usual=1, while_steep=5)
    assert allowance.seconds(np.linspace(2, 1, 20)) == 5
    assert allowance.seconds(np.linspace(1.01, 1, 20)) == 1
