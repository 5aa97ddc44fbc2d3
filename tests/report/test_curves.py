"""The report's arithmetic, against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve

from foldstack.api import Target
from foldstack.report import curves

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=25)


@seeded
@given(st.integers(2, 3000), st.integers(0, 4))
def test_roc_lies_on_the_true_curve_with_ties_and_weights(rows, decimals):
    random = np.random.default_rng(rows)
    positive = np.append([True, False], random.random(rows - 2) < 0.3)
    scores = (random.random(rows) + 0.3 * positive).round(decimals)
    weights = random.integers(1, 5, rows).astype(float)

    false, true, area = curves.roc(positive, scores, weights)

    assert area == pytest.approx(roc_auc_score(positive, scores, sample_weight=weights))
    whole = roc_curve(positive, scores, sample_weight=weights, drop_intermediate=False)
    assert set(zip(false, true, strict=True)) <= set(zip(*whole[:2], strict=True))
    assert len(false) <= curves.CURVE_POINTS
    assert np.diff(false) @ (true[1:] + true[:-1]) / 2 == pytest.approx(area, abs=0.002)


def test_calibration_uses_quantile_bins():
    random = np.random.default_rng(0)
    predicted = random.random(501)
    actual = random.random(501) < predicted**2
    observed, mean = calibration_curve(actual, predicted, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(
        curves.calibration(predicted, actual, np.ones(501)), [mean, observed]
    )


@pytest.mark.parametrize("ones", [2, 50, 98])
def test_calibration_keeps_hard_decisions_apart(ones):
    predicted = (np.arange(100) < ones).astype(float)
    means, _ = curves.calibration(predicted, predicted, np.ones(100))
    assert means.tolist() == [0, 1]


def test_confusion_gathers_the_classes_that_are_not_shown():
    actual, decided, weights = np.random.default_rng(0).integers(0, 6, (3, 400))
    merged = [np.where(np.isin(codes, [1, 4]), codes, 9) for codes in (actual, decided)]
    np.testing.assert_allclose(
        curves.confusion(actual, decided, weights, np.array([1, 4])),
        confusion_matrix(*merged, sample_weight=weights),
    )


def test_a_sample_keeps_a_rare_class_and_stands_for_all_rows():
    target = Target((np.arange(200_000) < 30).astype(float), "binary", ("0", "1"))
    rows, sample, weights = curves.weighted_sample(target, 10_000)
    assert len(rows) < 10_000
    assert weights[sample.values == 1].tolist() == [1] * 30
    assert weights.sum() == pytest.approx(200_000, rel=0.03)
