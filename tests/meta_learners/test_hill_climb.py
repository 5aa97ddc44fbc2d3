from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from foldstack.api import Metric, Probabilities, StackContext, Target
from foldstack_plugins import metrics
from foldstack_plugins.meta_learners import HillClimb, gram


class FourthPower(Metric):
    name = "fourth_power"

    def score(self, target, predicted):
        return float(np.average((target.values - predicted[:, 0]) ** 4, weights=target.weights))


def climb(metric, predictions, target, **fields):
    weights = HillClimb(**fields).fit(predictions, target, StackContext(metric))
    assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
    return weights


def loss_of(metric, predictions, target):
    return lambda weights: metric.loss(target, np.tensordot(weights, predictions, 1))


@pytest.mark.parametrize(
    ("metric", "task"),
    [
        (metrics.Rmse(), "regression"),
        (metrics.Mae(), "regression"),
        (metrics.Pinball(quantile=0.9), "regression"),
        (FourthPower(), "regression"),
        (metrics.LogLoss(), "binary"),
        (metrics.LogLoss(), "multiclass"),
        (metrics.Brier(), "multiclass"),
    ],
)
def test_reaches_the_optimum_of_a_convex_metric(metric, task, draw, monkeypatch):
    monkeypatch.setattr(gram, "BLOCK_CELLS", 1000)
    predictions, target = draw(task, rows=2000, models=6)
    if task == "regression":
        predictions[2] += 1.5
    else:
        predictions[2] = Probabilities.from_logits(5 * Probabilities.to_logits(predictions[2]))
    target = replace(target, weights=np.where(target.values > target.values.mean(), 3.0, 1.0))
    loss = loss_of(metric, predictions, target)
    best = minimize(
        loss,
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-10,
    )
    # Slopes are taken over a finite step, which costs most where the metric curves most.
    slack = 2e-3 if isinstance(metric, FourthPower) else 5e-4
    reached = loss(climb(metric, predictions, target, shrinkage=0))
    assert reached == pytest.approx(best.fun, rel=slack)


def test_auc_matches_greedy_selection_when_the_best_models_are_badly_calibrated(draw):
    predictions, target = draw("binary", rows=4000, models=6)
    predictions[0] = 0.7 + predictions[0] * 0.3
    predictions[1] **= 3
    loss, counts = loss_of(metrics.Auc(), predictions, target), np.zeros(6)
    for _ in range(40):
        counts = min(counts + np.eye(6), key=loss)
    assert loss(climb(metrics.Auc(), predictions, target)) < loss(counts) + 3e-4


def test_labels_are_fitted_through_log_loss(draw):
    predictions, target = draw("multiclass")
    expected = climb(metrics.LogLoss(), predictions, target)
    assert (climb(metrics.Accuracy(), predictions, target) == expected).all()


@pytest.mark.parametrize("metric", [metrics.Rmse(), metrics.Mae()])
def test_the_unit_of_the_target_does_not_matter(metric, draw):
    predictions, target = draw("regression")
    expected = climb(metric, predictions, target)
    for unit in (1e-8, 1e9):
        scaled = replace(target, values=target.values * unit)
        assert climb(metric, predictions * unit, scaled) == pytest.approx(expected, abs=1e-3)


def test_outliers_do_not_sway_mae(draw):
    predictions, target = draw("regression", rows=2000)
    expected = climb(metrics.Mae(), predictions, target)
    target.values[:4] = 1e6
    assert climb(metrics.Mae(), predictions, target) == pytest.approx(expected, abs=0.04)


@pytest.mark.parametrize("metric", [metrics.Rmse(), metrics.Mae()])
def test_a_model_that_blew_up_spoils_nothing(metric, draw):
    predictions, target = draw("regression")
    expected = climb(metric, predictions[:3], target)
    predictions[3] *= 1e12
    assert climb(metric, predictions, target) == pytest.approx([*expected, 0], abs=0.03)


def test_duplicates_share_their_weight(draw):
    predictions, target = draw("regression")
    weights = climb(metrics.Rmse(), predictions[[0, 0, 1]], target)
    assert weights[0] == pytest.approx(weights[1], abs=0.01)


def test_shrinkage_helps_with_few_rows_and_many_alike_models():
    random, gains = np.random.default_rng(0), []
    for _ in range(20):
        predictions = 0.2 * random.normal(size=(30, 2100, 1))
        target = Target(random.normal(size=2100), "regression")
        few, new = np.arange(100), np.arange(100, 2100)
        loss = loss_of(metrics.Rmse(), predictions[:, new], target.take(new))
        rows = (metrics.Rmse(), predictions[:, few], target.take(few))
        gains.append(loss(climb(*rows, shrinkage=0)) - loss(climb(*rows)))
    assert min(gains) > 0


def test_a_fit_scores_each_model_only_a_few_times(draw):
    calls = []

    class CountedAuc(metrics.Auc):
        def score(self, target, predicted):
            calls.append(1)
            return super().score(target, predicted)

    climb(CountedAuc(), *draw("binary", rows=5000, models=30))
    assert 30 < len(calls) < 8 * 30


def test_an_undefined_metric_falls_back_to_squared_error(draw):
    predictions, target = draw("binary")
    target = replace(target, values=np.ones(len(target)))
    expected = climb(metrics.Brier(), predictions, target)
    assert climb(metrics.Auc(), predictions, target) == pytest.approx(expected)
