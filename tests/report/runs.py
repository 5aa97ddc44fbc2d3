"""Made-up finished runs to report on."""

import json
import re

import numpy as np

from foldstack.api import Probabilities, Target
from foldstack.report import ReportData
from foldstack.stacking.stack import Stacked

METRICS = {"regression": "rmse", "binary": "auc", "multiclass": "log_loss"}
MODELS = ("lightgbm", "catboost", "forest", "linear")
COLUMNS = ("income", "age", "region", "debt_ratio", "term", "purpose")
AWKWARD = (
    "x<3 & <b>y</b>",
    "</script><i>a",
    "&amp; \"q\" 'r'",
    "%{x} {{ 1 }} $a$",
    "007",
    "2020-01-31",
    "年齢",
)


def made_up_run(task, rows=2000, models=MODELS, columns=COLUMNS, classes=None, folds=5, trials=30):
    random = np.random.default_rng(1)
    classes = classes or {"regression": (), "binary": ("no", "yes"), "multiclass": "abcd"}[task]
    signal = random.normal(size=(rows, len(classes) if task == "multiclass" else 1))
    if task == "multiclass":
        values = (2 * signal + random.gumbel(size=signal.shape)).argmax(axis=1)
    else:
        values = 2 * signal[:, 0] + random.logistic(size=rows)
        values = values > 0 if task == "binary" else values
    holdout_rows = np.arange(0, rows, 5)

    def predict(noise):
        raw = 2 * signal + random.normal(scale=noise, size=signal.shape)
        return raw if task == "regression" else Probabilities.from_logits(raw)

    # A few arrays serve all models, to keep a large run cheap.
    arrays = [predict(noise) for noise in (0.2, 0.4, 0.6, 1, 1.5)]
    holdout = arrays[0][holdout_rows]
    for array in arrays:
        array[holdout_rows] = np.nan
    out_of_fold = {name: arrays[1 + n % 4] for n, name in enumerate(models)} | {"stack": arrays[0]}

    sign = 1 if task == "binary" else -1
    shares = dict(zip(columns, random.dirichlet(np.ones(len(columns))).tolist(), strict=True))
    tried = [
        {"trial": n, "state": "finished", "score": score, "params": {columns[0]: n, "rate": n / 70}}
        for n, score in enumerate(random.normal(0.75, 0.01, trials).tolist())
    ]
    tried.sort(key=lambda trial: -sign * trial["score"])
    tried += [
        {"trial": trials, "state": "pruned", "score": None, "params": {"use": columns[1]}},
        {"trial": trials + 1, "state": "failed", "score": None, "params": {}, "error": columns[2]},
    ]

    def scores(worse):
        score = 0.8 - sign * worse
        return {
            "score": score,
            "holdout": score - 0.003,
            "folds": random.normal(score, 0.005, folds).tolist(),
            "also": {"other": {"score": score / 2, "holdout": score / 3}},
        }

    entries = {
        name: scores(0.01 * (len(models) - n))
        | {
            "use": name,
            "level": 1,
            "params": {"depth": 4, "column": columns[0]},
            "training_folds": random.normal(0.8 + sign * 0.1, 0.01, folds).tolist(),
            "fit_seconds": [0.1 * (n + 1)] * folds,
            "trees": [120] * folds,
            "importance": shares,
            "trials": tried if n % 2 else None,
        }
        for n, name in enumerate(models)
    }
    results = scores(0) | {
        "metric": METRICS[task],
        "greater_is_better": sign > 0,
        "task": task,
        "target": columns[-1],
        "classes": list(classes),
        "interval": [0.7875, 0.8125],
        "baselines": {"mean": 0.8 - sign * 0.004, "best_single": 0.8 - sign * 0.01},
        "meta": {"use": "hill_climb", "weights": dict.fromkeys(models, 1 / len(models))},
        "models": entries,
        "fits": {"computed": folds * len(models), "reused": 0},
        "seconds": 3.1,
        "stages": {"reading": 0.2, "fitting": 2.5, "stacking": 0.4},
        "rows": {"train": rows, "scored": rows - len(holdout), "holdout": len(holdout), "test": 50},
        "notes": [f"Left out for being on one side only: {columns[0]}"],
        "drift": {"auc": 0.5123, "columns": shares},
    }
    target = Target(values.astype(float), task, tuple(classes))
    own, sealed = stacked(out_of_fold), stacked({"stack": holdout})
    return ReportData(f"A {task} run", results, target, own, holdout_rows, sealed)


def stacked(columns):
    return Stacked(columns, columns["stack"])


def figures(page):
    """Each figure's Plotly specification, by its title."""
    found = re.findall(r'<figcaption><h3>(.*?)</h3>.*?json">(.*?)</script>', page, re.DOTALL)
    return {title: json.loads(spec) for title, spec in found}
