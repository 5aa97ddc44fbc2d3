"""Each published folder runs as its host wrote it."""

import numpy as np
import pytest

from faults.cases import written
from support import SHARED, needs_shared, run

pytestmark = needs_shared
PUBLISHED = SHARED / "published"
SMALL = {
    "cv": {"use": "kfold", "folds": 2},
    "models": {"trees": {"use": "lightgbm", "params": {"n_estimators": 40}}},
}
FILES = {
    "data": {"train": "train.csv", "test": "test.csv"},
    "submission": {"sample": "sample_submission.csv"},
}


@pytest.mark.parametrize(
    ("folder", "task", "target", "metric", "low", "high"),
    [
        ("amazon_access", "binary", "ACTION", "auc", 0.7, 0.95),
        ("bike_sharing", "regression", "count", "rmsle", 0.3, 1.4),
        ("cirrhosis", "multiclass", "Status", "log_loss", 0.4, 0.6),
        ("house_prices", "regression", "SalePrice", "rmsle", 0.1, 0.17),
        ("titanic", "binary", "Survived", "accuracy", 0.75, 0.87),
    ],
)
def test_a_folder_with_test_rows(folder, task, target, metric, low, high):
    values = {"task": task, "target": target, "metric": metric, **SMALL, **FILES}
    done = run(values, PUBLISHED / folder)
    sample = written(PUBLISHED / folder / "sample_submission.csv")
    found = written(done.folder / "submission.csv")
    assert list(found) == list(sample)
    assert found.iloc[:, 0].equals(sample.iloc[:, 0])
    assert low < done.score < high  # Too good a score would be a leak, such as `casual`.
    truth = written(PUBLISHED / folder / "train.csv")[target]
    means = found.iloc[:, 1:].astype(float).mean()
    if task == "multiclass":
        shares = truth.value_counts(normalize=True).add_prefix("Status_")
        np.testing.assert_allclose(means, shares[means.index], atol=0.02)
    else:
        assert 0.6 < means.item() / truth.astype(float).mean() < 1.2


@pytest.mark.parametrize(
    ("train", "task", "target", "metric", "rows"),
    [
        ("loans/loans.parquet", "binary", "estado_del_prestamo", "auc", None),
        ("zillow/train_2016_v2.csv", "regression", "logerror", "mae", 90_275),
    ],
)
def test_a_folder_with_training_rows_only(train, task, target, metric, rows):
    values = {"task": task, "target": target, "metric": metric, "data": {"train": train}, **SMALL}
    done = run(values, PUBLISHED)
    assert done.oof["stack"].notna().all()
    assert len(done.oof) == rows if rows else done.score > 0.6
    assert not (done.folder / "submission.csv").exists()
