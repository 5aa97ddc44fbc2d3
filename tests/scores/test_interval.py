"""On a large table the interval comes from some of the rows, and must be that of all."""

import numpy as np
import pytest

from foldstack.api import Target
from foldstack.scoring.judge import Judge
from foldstack_plugins import metrics

ROWS = 200_000


def standard_error(target, metric, predicted, groups=None):
    return np.ptp(Judge(target, metric).interval(predicted[:, None], groups)) / (2 * 1.96)


@pytest.mark.parametrize("seed", range(3))
def test_with_a_rare_class(seed):
    predicted = np.random.default_rng(seed).random(ROWS)
    target = Target(1.0 * (np.arange(ROWS) < 20), "binary", ("0", "1"))
    expected = predicted[:20].std() / 20**0.5  # The AUC is about these rows' mean.
    assert standard_error(target, metrics.Auc(), predicted) == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("outliers", [0, 15])
def test_with_a_few_huge_errors(outliers):
    errors = np.random.default_rng(0).normal(size=ROWS)
    errors[:outliers] = 100
    expected = (errors**2).std() / ROWS**0.5 / (2 * (errors**2).mean() ** 0.5)
    found = standard_error(Target(errors, "regression"), metrics.Rmse(), np.zeros(ROWS))
    assert found == pytest.approx(expected, rel=0.25)


def test_with_groups():
    errors, groups = np.random.default_rng(1).random(2000), np.arange(ROWS) % 2000
    target = Target(errors[groups], "regression")
    found = standard_error(target, metrics.Mae(), np.zeros(ROWS), groups)
    assert found == pytest.approx(errors.std() / 2000**0.5, rel=0.25)


def test_a_comparison_sees_the_huge_errors_of_either_side():
    judge = Judge(Target(np.zeros(ROWS), "regression"), metrics.Rmse())
    calm, wild = np.random.default_rng(0).normal(size=(2, ROWS, 1))
    wild[:3] = 300
    assert np.ptp(judge.interval(calm, minus=wild)) == np.ptp(judge.interval(wild, minus=calm))
