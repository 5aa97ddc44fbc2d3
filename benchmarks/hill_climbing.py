"""Times `hill_climb` beside AutoGluon's EnsembleSelection, on the same generated predictions.

    python benchmarks/hill_climbing.py PATH/TO/AUTOGLUON/bin/python

AutoGluon pins other library versions, so it runs in an environment of its own. Only the fits are
timed. Both sets of weights are scored by foldstack, on the fitted rows and on as many new ones.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

AUTOGLUON_NAMES = {"rmse": "root_mean_squared_error", "auc": "roc_auc", "log_loss": "log_loss"}
FAMILIES = 10
PEER_FLAG = "--as-autogluon"


def generate(models: int, rows: int, binary: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Float32 `(models, rows)` predictions and their target. The seed changes only the rows.

    Models vary in skill and in boldness, and those of one family share most of their error.
    """
    traits, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    signal = random.standard_normal(rows, np.float32)
    shared = random.standard_normal((FAMILIES, rows), np.float32)
    shared *= traits.uniform(0.3, 0.6, (FAMILIES, 1))
    predictions = np.empty((models, rows), np.float32)
    for model in range(models):
        own = traits.uniform(0.1, 0.5) * random.standard_normal(rows, np.float32)
        guess = traits.uniform(0.7, 1.1) * (signal + shared[model % FAMILIES] + own)
        predictions[model] = 1 / (1 + np.exp(-guess)) if binary else guess
    if binary:
        return predictions, (signal + random.logistic(size=rows) > 0).astype(float)
    return predictions, signal + random.standard_normal(rows)


def as_autogluon(folder: str, metric: str, steps: str) -> None:
    from autogluon.core.metrics import get_metric
    from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

    problem = "regression" if metric == "rmse" else "binary"
    predictions, truth = (np.load(Path(folder, name)) for name in ("predictions.npy", "truth.npy"))
    selection = EnsembleSelection(int(steps), problem, get_metric(AUTOGLUON_NAMES[metric], problem))
    labels = truth if problem == "regression" else truth.astype(int)
    start = time.perf_counter()
    selection.fit(list(predictions), labels)
    print(json.dumps([time.perf_counter() - start, selection.weights_.tolist()]))


def compare(name: str, options: argparse.Namespace) -> None:
    from foldstack.api import StackContext, Target
    from foldstack_plugins.meta_learners import HillClimb
    from foldstack_plugins.metrics import Auc, LogLoss, Rmse

    metric, binary = {"rmse": Rmse(), "auc": Auc(), "log_loss": LogLoss()}[name], name != "rmse"

    def draw(seed: int) -> tuple[np.ndarray, Target]:
        predictions, truth = generate(options.models, options.rows, binary, seed)
        target = Target(truth, "binary", ("0", "1")) if binary else Target(truth, "regression")
        return predictions[:, :, None], target

    fitted, new = draw(0), draw(1)
    start = time.perf_counter()
    our_weights = HillClimb().fit(*fitted, StackContext(metric))
    results = {"foldstack": (time.perf_counter() - start, our_weights)}
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "predictions.npy"), fitted[0][:, :, 0])
        np.save(Path(folder, "truth.npy"), fitted[1].values)
        command = [options.autogluon, __file__, PEER_FLAG, folder, name, str(options.steps)]
        peer = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    results["AutoGluon"] = json.loads(peer.stdout.splitlines()[-1])
    for tool, (seconds, weights) in results.items():
        on_fitted, on_new = (
            metric.score(target, HillClimb().predict(np.asarray(weights), predictions))
            for predictions, target in (fitted, new)
        )
        used = np.count_nonzero(weights)
        print(f"| {name} | {tool} | {seconds:.2f} | {on_fitted:.6f} | {on_new:.6f} | {used} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("autogluon", help="a Python interpreter that has autogluon.core")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--metrics", nargs="+", choices=AUTOGLUON_NAMES, default=AUTOGLUON_NAMES)
    parser.add_argument("--steps", type=int, default=25, help="AutoGluon's ensemble_size")
    options = parser.parse_args()
    print(f"{options.models} models, {options.rows:,} rows, {options.steps} AutoGluon steps\n")
    print("| Metric | Tool | Seconds | Fitted rows | New rows | Models used |")
    print("|---|---|---|---|---|---|")
    for name in options.metrics:
        compare(name, options)


if __name__ == "__main__":
    if sys.argv[1:2] == [PEER_FLAG]:
        as_autogluon(*sys.argv[2:])
    else:
        main()
