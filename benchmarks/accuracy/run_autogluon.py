"""AutoGluon's submission for one competition: run_autogluon.py COMPETITION PRESET OUT.csv"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

SECONDS = 240
METRIC_NAMES = {"rmsle": "rmse", "auc": "roc_auc", "qwk": "quadratic_kappa"}


def main(folder: Path, preset: str, out: Path) -> None:
    task = json.loads((folder / "task.json").read_text())
    target, metric = task["target"], task["metric"]
    train = pd.read_csv(folder / "train.csv").drop(columns=task["id"])
    test = pd.read_csv(folder / "test.csv")
    submission = pd.read_csv(folder / "sample_submission.csv", dtype={task["id"]: str})
    if metric == "rmsle":
        train[target] = np.log1p(train[target])
    with tempfile.TemporaryDirectory() as scratch:
        predictor = TabularPredictor(
            target, task["task"], METRIC_NAMES.get(metric, metric), path=f"{scratch}/models"
        ).fit(
            train,
            presets=preset,
            time_limit=SECONDS,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        if metric not in ("auc", "log_loss"):
            guess = predictor.predict(test)
            submission[target] = np.expm1(guess) if metric == "rmsle" else guess
        elif task["task"] == "binary":
            submission[target] = predictor.predict_proba(test)[task.get("positive", 1)]
        else:
            shares = predictor.predict_proba(test)
            submission[shares.columns] = shares
    submission.to_csv(out, index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
