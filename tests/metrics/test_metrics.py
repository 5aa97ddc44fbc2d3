import math
import pickle
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sk

from foldstack.api import InputError, Target
from foldstack_plugins import metrics

BY_NAME = {metric.name: metric for metric in metrics.foldstack_components()}
PAIRS = [(name, task) for name, metric in BY_NAME.items() for task in metric.tasks]


def draw(task, seed=0, rows=300):
    """A target and coarse predictions, so that there are ties."""
    random = np.random.default_rng(seed)
    if task == "regression":
        values = random.integers(3, 9, rows).astype(float)
        predicted = np.abs(values + random.normal(size=rows)).round(1)[:, None]
        return Target(values, task, tuple("345678")), predicted
    classes = ("a", "b") if task == "binary" else tuple("abcd")
    codes = random.integers(0, len(classes), rows)
    votes = random.integers(1, 6, (rows, len(classes))) + 2 * np.eye(len(classes))[codes]
    shares = votes / votes.sum(axis=1, keepdims=True)
    return Target(codes.astype(float), task, classes), shares[:, 1:] if task == "binary" else shares


def on_labels(function, **options):
    def score(truth, shares, sample_weight):
        labels = shares.argmax(axis=1) if shares.ndim == 2 else shares > 0.5
        return function(truth, labels.astype(int), sample_weight=sample_weight, **options)

    return score


def one_versus_rest(function):
    def score(truth, shares, sample_weight):
        members = truth if shares.ndim == 1 else np.eye(shares.shape[1])[truth]
        return function(members, shares, sample_weight=sample_weight)

    return score


def brier(truth, shares, sample_weight):
    if shares.ndim == 1:
        return sk.brier_score_loss(truth, shares, sample_weight=sample_weight)
    columns = enumerate(shares.T)
    return sum(brier(truth == code, column, sample_weight) for code, column in columns)


ORACLES = {
    "rmse": sk.root_mean_squared_error,
    "rmsle": sk.root_mean_squared_log_error,
    "mae": sk.mean_absolute_error,
    "r2": sk.r2_score,
    "mape": sk.mean_absolute_percentage_error,
    "pinball": partial(sk.mean_pinball_loss, alpha=0.8),
    "log_loss": sk.log_loss,
    "brier": brier,
    "auc": one_versus_rest(sk.roc_auc_score),
    "average_precision": one_versus_rest(sk.average_precision_score),
    "accuracy": on_labels(sk.accuracy_score),
    "balanced_accuracy": on_labels(sk.balanced_accuracy_score),
    "f1": on_labels(sk.f1_score),
    "macro_f1": on_labels(sk.f1_score, average="macro"),
    "mcc": on_labels(sk.matthews_corrcoef),
    "qwk": on_labels(sk.cohen_kappa_score, weights="quadratic"),
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "task"), [p for p in PAIRS if p[0] in ORACLES and p != ("qwk", "regression")]
)
def test_agrees_with_scikit_learn(name, task, weighted):
    target, predicted = draw(task)
    weights = np.random.default_rng(1).normal(1, 1, len(target)).clip(0) if weighted else None
    metric = metrics.Pinball(quantile=0.8) if name == "pinball" else BY_NAME[name]()
    expected = ORACLES[name](target.values.astype(int), predicted.squeeze(), sample_weight=weights)
    assert metric.score(replace(target, weights=weights), predicted) == pytest.approx(expected)


@pytest.mark.parametrize(("name", "task"), PAIRS)
@settings(derandomize=True, deadline=None, max_examples=15)
@given(counts=st.lists(st.integers(0, 3), min_size=1, max_size=12), seed=st.integers(0, 99))
def test_a_weight_counts_as_repeating_the_row(name, task, counts, seed):
    target, predicted = draw(task, seed, len(counts))
    repeated, metric = np.repeat(np.arange(len(counts)), counts), BY_NAME[name]()
    with np.errstate(all="raise", under="ignore"):
        weighted = metric.score(replace(target, weights=0.1 * np.array(counts)), predicted)
    expected = metric.score(target.take(repeated), predicted[repeated])
    assert weighted == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("name", "task"), PAIRS)
def test_the_truth_has_the_least_loss_and_float32_scores_alike(name, task):
    (target, predicted), metric = draw(task), BY_NAME[name]()
    assert metric.loss(target, target.matrix) < metric.loss(target, predicted)
    single = predicted.astype(np.float32)
    assert metric.score(target, single) == pytest.approx(metric.score(target, single.astype(float)))
    smooth = metric.smooth(task)
    assert task in smooth.tasks and smooth.submits == "numbers"


def regression(*values):
    return Target(np.array(values, dtype=float), "regression")


def column(*values):
    return np.array(values, dtype=float)[:, None]


@pytest.mark.parametrize("rows", [10, 11])
def test_median_error(rows):
    target, predicted = draw("regression", rows=rows)
    expected = sk.median_absolute_error(target.values, predicted)
    assert metrics.MedianError().score(target, predicted) == pytest.approx(expected)


def test_smape_takes_two_zeros_as_right():
    score = metrics.Smape().score(regression(0, 0, 1, -2), column(0, 5, 3, -2))
    assert score == pytest.approx((0 + 2 + 1 + 0) / 4)


def test_qwk_takes_the_classes_in_the_given_order():
    target, shares = draw("multiclass")
    truth, said = (np.array(target.classes)[each] for each in (target.codes, shares.argmax(axis=1)))
    expected = sk.cohen_kappa_score(truth, said, labels=list("cadb"), weights="quadratic")
    assert metrics.Qwk(order=list("cadb")).score(target, shares) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("classes", "order", "refusal"),
    [
        ("-1 2 10", "", None),
        ("Class_1 Class_2 Class_3", "", None),
        ("A B C", "", None),
        ("H L M", "", "lowest to highest"),
        ("G1 G10 G2", "", "lowest to highest"),
        ("H L M", "L M H", None),
        ("H L M", "L M", "each class once"),
        ("H L M", "L M M H", "each class once"),
    ],
)
def test_qwk_refuses_classes_whose_order_is_in_doubt(classes, order, refusal):
    target = Target(np.arange(3.0), "multiclass", tuple(classes.split()))
    with pytest.raises(InputError, match=refusal) if refusal else nullcontext():
        metrics.Qwk(order=order.split()).check(target)


def test_a_metric_stored_before_it_had_a_key_gets_the_default():
    earlier = metrics.Qwk()
    del earlier.__dict__["order"]
    assert pickle.loads(pickle.dumps(earlier)) == metrics.Qwk()


def test_qwk_rounds_a_regression_to_the_nearest_label():
    target, predicted = draw("regression")
    predicted += 0.01
    labels = predicted[:, 0].round().clip(3, 8)
    expected = sk.cohen_kappa_score(target.values, labels, weights="quadratic")
    assert metrics.Qwk().score(target, predicted) == pytest.approx(expected)


def test_gini_is_the_area_over_the_lorenz_curve():
    random = np.random.default_rng(0)
    losses = random.exponential(size=50)
    predicted = losses + random.normal(size=50)

    def area(by):
        return (np.cumsum(losses[np.argsort(-by)]).sum() / losses.sum() - 51 / 2) / 50

    score = metrics.Gini().score(regression(*losses), column(*predicted))
    assert score == pytest.approx(area(predicted) / area(losses))


def test_gini_of_two_classes_is_that_of_their_codes():
    target, predicted = draw("binary")
    expected = 2 * sk.roc_auc_score(target.values, predicted) - 1
    for task in ("binary", "regression"):
        assert metrics.Gini().score(replace(target, task=task), predicted) == pytest.approx(
            expected
        )


@pytest.mark.parametrize("k", [1, 2, 9])
def test_map_at_k_scores_the_submitted_ranking(k):
    (target, predicted), metric = draw("multiclass"), metrics.MapAtK(k=k)
    submitted = np.argsort(-predicted, axis=1, kind="stable")[:, : metric.labels_submitted()]
    hits = np.nonzero(submitted == target.codes[:, None])[1]
    assert metric.score(target, predicted) == pytest.approx((1 / (hits + 1)).sum() / len(target))


def test_log_loss_of_a_certain_mistake_is_finite():
    score = metrics.LogLoss().score(Target(np.array([0.0, 1]), "binary"), column(1, 1))
    assert score == pytest.approx(sk.log_loss([0, 1], [1.0, 1.0]))


def test_undefined_scores_are_nan():
    assert math.isnan(metrics.Auc().score(Target(np.ones(3), "binary"), column(0.1, 0.2, 0.3)))
    assert math.isnan(metrics.R2().score(regression(0.1, 0.1, 0.1), column(1, 2, 3)))


def test_auc_leaves_out_a_class_with_no_rows():
    target, predicted = draw("multiclass")
    rows = np.flatnonzero(target.values != 2)
    each = [sk.roc_auc_score(target.values[rows] == c, predicted[rows, c]) for c in (0, 1, 3)]
    assert metrics.Auc().score(target.take(rows), predicted[rows]) == pytest.approx(np.mean(each))


def test_rmsle_equals_its_metric_on_its_scale():
    target, predicted = draw("regression")
    transform, metric = metrics.Rmsle().scale()
    scaled = replace(target, values=transform.forward(target.values))
    expected = metrics.Rmsle().score(target, predicted)
    assert metric.score(scaled, transform.forward(predicted)) == pytest.approx(expected)


def test_targets_that_cannot_be_scored_are_refused():
    metrics.Rmsle().check(regression(0, 1))
    with pytest.raises(InputError, match=r"negative target, which 2 .* lowest is -3"):
        metrics.Rmsle().check(regression(-3, -0.5, 1))
    with pytest.raises(InputError, match="0 in 1 of the rows"):
        metrics.Mape().check(regression(0, 1))


def test_the_default_path_imports_neither_scikit_learn_nor_scipy():
    script = """
import sys, numpy as np
from foldstack.api import StackContext, Target
from foldstack_plugins import meta_learners, metrics, postprocess, splitters
target = Target(np.arange(20.0) % 2, "binary", ("a", "b"))
splitters.StratifiedKFold().split(None, target, 0)
predictions = np.random.default_rng(0).random((3, 20, 1))
meta_learners.HillClimb().fit(predictions, target, StackContext(metrics.Auc()))
sys.exit("sklearn" in sys.modules or "scipy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
