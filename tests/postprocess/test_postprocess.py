from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.special import expit, logit, softmax
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_predict

from foldstack.api import InputError, StackContext, Target
from foldstack_plugins import metrics
from foldstack_plugins.postprocess import Balance, Calibrate, Clip, CutPoints, Threshold

WINE = Path(__file__).parents[3] / "shared/competitions/wine/train.csv"


def process(step, predicted, target, metric=None, new=None):
    state = step.fit(predicted, target, StackContext(metric or metrics.LogLoss()))
    return step.apply(state, predicted if new is None else new)


def binary(rows=5000, shift=0):
    """True probabilities, and a target drawn from them."""
    random = np.random.default_rng(0)
    shares = expit(1.5 * random.normal(size=(rows, 1)) + shift)
    return shares, Target((random.random(rows) < shares[:, 0]) * 1.0, "binary", ("no", "yes"))


def multiclass(rows=5000):
    random = np.random.default_rng(0)
    logits = random.normal(size=(rows, 3))
    codes = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    return softmax(logits, axis=1), Target(codes * 1.0, "multiclass", tuple("abc"))


@pytest.mark.parametrize(
    ("fields", "bounds"),
    [
        ({}, [0, 100]),
        ({"low": -5}, [-5, 100]),
        ({"quantile": 0.1}, [10, 90]),
        ({"quantile": 0.9}, [10, 90]),
        ({"quantile": [0.2, 1], "high": 70}, [20, 70]),
    ],
)
def test_clip(fields, bounds):
    target = Target(np.r_[0:101, 1e6], "regression", weights=np.r_[np.ones(101), 0])
    clipped = process(Clip(**fields), target.matrix, target, new=np.array([[-1e9], [50], [1e9]]))
    assert clipped[:, 0].tolist() == [bounds[0], 50, bounds[1]]


def test_clipped_probabilities_sum_to_one():
    clipped = process(Clip(low=0.1), *multiclass(10), new=np.array([[1.0, 0, 0]]))
    assert clipped[0] == pytest.approx(np.array([1, 0.1, 0.1]) / 1.2)


def test_clip_refuses_bounds_that_make_no_sense():
    for fields in ({"low": 1, "high": 0}, {"quantile": 0.5}, {"quantile": 2}):
        with pytest.raises(ValidationError):
            Clip(**fields)
    with pytest.raises(InputError, match="no quantiles"):
        process(Clip(quantile=0.1), *binary(10))
    with pytest.raises(InputError, match="from 2 to 1"):
        process(Clip(low=2), *binary(10))


@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "auto"])
def test_calibration_recovers_the_true_probabilities(method):
    shares, target = binary()
    bold = shares**3 / (shares**3 + 4 * (1 - shares) ** 3)
    assert np.abs(process(Calibrate(method=method), bold, target) - shares).mean() < 0.025
    shares, target = multiclass()
    bold = softmax(2 * np.log(shares) + [0.5, 0, 0], axis=1)
    calibrated = process(Calibrate(method=method), bold, target)
    assert np.abs(calibrated - shares).mean() < np.abs(bold - shares).mean() / 3
    assert calibrated.sum(axis=1) == pytest.approx(1)


def test_both_is_the_mean_of_the_two_calibrations():
    sigmoid, isotonic, both = (
        process(Calibrate(method=method), *binary(500))
        for method in ("sigmoid", "isotonic", "both")
    )
    assert both == pytest.approx((sigmoid + isotonic) / 2)


@pytest.mark.parametrize("draw", [binary, multiclass])
def test_auto_leaves_true_probabilities_alone(draw):
    shares, target = draw()
    assert (process(Calibrate(method="auto"), shares, target) == shares).all()


def test_auto_straightens_a_bend_that_no_sigmoid_can():
    shares, target = binary()
    bent = expit(np.where(shares < 0.5, 3, 0.3) * logit(shares))
    sigmoid, isotonic, auto = (
        process(Calibrate(method=method), bent, target)
        for method in ("sigmoid", "isotonic", "auto")
    )
    assert np.abs(auto - shares).mean() < np.abs(sigmoid - shares).mean() / 3
    assert (np.diff(auto[np.argsort(bent[:, 0]), 0]) >= 0).all()
    assert len(np.unique(auto)) > 10 * len(np.unique(isotonic))

    # Rows of no weight move nothing, whatever they say.
    padded = Target(np.r_[target.values, np.ones(5000)], "binary", target.classes)
    padded = replace(padded, weights=np.repeat([7.0, 0], 5000))
    same = process(Calibrate(method="auto"), np.r_[bent, bent / 100], padded, new=bent)
    assert same == pytest.approx(auto)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [2, 7, 400])
@pytest.mark.parametrize("cut", [0, 0.5], ids=["one class", "separable"])
def test_auto_does_no_harm_to_few_or_easy_rows(rows, cut):
    shares = np.linspace(0.2, 0.8, rows)[:, None]
    target = Target((shares[:, 0] > cut) * 1.0, "binary", ("no", "yes"))
    calibrated = process(Calibrate(method="auto"), shares, target)
    assert calibrated.min() >= 0 and calibrated.max() <= 1
    assert metrics.LogLoss().score(target, calibrated) <= metrics.LogLoss().score(target, shares)


def test_isotonic_is_that_of_scikit_learn_short_of_certainty():
    shares, target = binary(500)
    weights = np.arange(500.0) % 3
    oracle = IsotonicRegression(out_of_bounds="clip").fit(shares, target.values, weights)
    calibrated = process(Calibrate(method="isotonic"), shares, replace(target, weights=weights))
    assert calibrated[:, 0] == pytest.approx(oracle.predict(shares), abs=0.004)
    assert calibrated.min() > 0 and calibrated.max() < 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("step", [Calibrate(), Calibrate(method="isotonic"), CutPoints()])
@pytest.mark.parametrize("present", [[0], [0, 2]])
def test_absent_classes_and_constant_predictions(step, present):
    shares, target = multiclass(60)
    rows = np.flatnonzero(np.isin(target.values, present))
    for seen in (shares[rows], np.full((len(rows), 3), 1 / 3)):
        result = process(step, seen, target.take(rows), metrics.Qwk(), new=shares)
        assert result.min() >= 0 and result.sum(axis=1) == pytest.approx(1)


def test_a_fixed_threshold():
    new = np.array([[0.1], [0.2], [0.3]])
    assert process(Threshold(value=0.2), *binary(10), new=new).tolist() == [[0], [0], [1]]


@pytest.mark.parametrize("shift", [-1, -6])
def test_a_fitted_threshold_nears_the_best_f1(shift):
    shares, target = binary(30_000, shift)
    precision, recall, _ = sk.precision_recall_curve(target.values, shares)
    best = (2 * precision * recall / np.maximum(precision + recall, 1e-9)).max()
    decided = process(Threshold(), shares, target, metrics.F1())
    assert sk.f1_score(target.values, decided) > best - 0.005


def test_a_threshold_respects_weights():
    shares, target = binary(20_000)
    target = replace(target, weights=1 + 3 * target.values)
    threshold = Threshold().fit(shares, target, StackContext(metrics.Accuracy()))
    assert threshold == pytest.approx(1 / 5, abs=0.03)


def ordinal(rows, seed):
    """Ratings with uneven steps, and a prediction that huddles around their mean."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=rows)
    values = np.array([1.0, 2, 3, 5, 8])[
        np.digitize(signal + random.normal(size=rows), [-2, -1, 1, 2])
    ]
    return 3.4 + signal[:, None], Target(values, "regression", tuple("12358"))


def test_cut_points_give_the_targets_values_and_beat_rounding_on_new_rows():
    new, truth = ordinal(20_000, seed=1)
    decided = process(CutPoints(), *ordinal(500, seed=0), metrics.Qwk(), new=new)
    assert np.unique(decided).tolist() == [1, 2, 3, 5, 8]
    assert (np.diff(decided[np.argsort(new[:, 0]), 0]) >= 0).all()
    assert metrics.Qwk().score(truth, decided) > metrics.Qwk().score(truth, new) + 0.01


def test_cut_points_follow_a_bent_scale():
    values = np.repeat(np.arange(5.0), 200)
    bent = (values + np.random.default_rng(0).uniform(-0.3, 0.3, 1000))[:, None] ** 2 / 4
    decided = process(CutPoints(), bent, Target(values, "regression"), metrics.Mae())
    assert (decided[:, 0] == values).mean() > 0.97


def test_cut_points_refuse_a_continuous_target():
    target = Target(np.arange(500.0), "regression")
    with pytest.raises(InputError, match="this one has 500"):
        CutPoints().check(target)


@pytest.mark.skipif(not WINE.exists(), reason="needs the wine competition")
@pytest.mark.parametrize("task", ["regression", "multiclass"])
def test_cross_fitted_cut_points_beat_rounding_on_wine(task):
    table = pd.read_csv(WINE, index_col=0)
    quality, folds = table.pop("quality").to_numpy(), KFold(5, shuffle=True, random_state=0)
    labels, codes = np.unique(quality, return_inverse=True)
    values = quality if task == "regression" else codes
    target = Target(values.astype(float), task, tuple(map(str, labels)))
    predicted = cross_val_predict(LinearRegression(), table, target.matrix, cv=folds)
    decided = np.empty_like(predicted)
    for train, valid in folds.split(table):
        rows = predicted[train], target.take(train)
        decided[valid] = process(CutPoints(), *rows, metrics.Qwk(), new=predicted[valid])
    assert np.isin(decided, labels if task == "regression" else [0, 1]).all()
    assert metrics.Qwk().score(target, decided) > metrics.Qwk().score(target, predicted)


def test_balance_divides_by_the_shares_as_far_as_the_metric_gains():
    random = np.random.default_rng(0)
    logits = random.normal(size=(20_000, 3)) + np.array([2.5, 0, -1])
    shares, codes = softmax(logits, axis=1), (logits + random.gumbel(size=logits.shape)).argmax(1)
    target = Target(codes * 1.0, "multiclass", tuple("abc"))
    evened = (shares / np.bincount(codes)).argmax(axis=1)
    assert (process(Balance(strength=1), shares, target) == np.eye(3)[evened]).all()
    for metric, oracle, best in (
        (metrics.BalancedAccuracy(), sk.balanced_accuracy_score, evened),
        (metrics.Accuracy(), sk.accuracy_score, shares.argmax(axis=1)),
    ):
        said = process(Balance(), shares, target, metric).argmax(axis=1)
        assert oracle(codes, said) >= oracle(codes, best)


def test_balance_does_not_give_every_row_a_class_that_it_never_saw():
    shares, target = multiclass()
    said = process(Balance(strength=1), shares, replace(target, values=target.values % 2))
    assert said[:, 2].mean() < 0.5


def test_cut_points_follow_the_order_that_qwk_is_given():
    shares, target = multiclass(500)
    plain = process(CutPoints(), shares, target, metrics.Qwk())
    renamed = replace(target, values=np.array([1.0, 2, 0])[target.codes])
    moved = process(CutPoints(), shares[:, [2, 0, 1]], renamed, metrics.Qwk(order=list("bca")))
    np.testing.assert_array_equal(moved, plain[:, [2, 0, 1]])
