"""The scores and facts of `results.json`."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from foldstack.api.component import Array
from foldstack.api.metric import Metric
from foldstack.recipe.components import as_written
from foldstack.scoring.judge import Judge, predicted_rows
from foldstack.scoring.problem import Problem
from foldstack.scoring.scale import Scale
from foldstack.stacking.fitting import Stacking
from foldstack.stacking.stack import STACK, Stacked
from foldstack.store.entries import FORMAT
from foldstack.tables.layout import Form


def gather_results(
    problem: Problem,
    base: Mapping[str, Mapping[str, Any]],
    stacking: Stacking,
    holdout: Stacked | None,
    form: Form | None,
) -> dict[str, Any]:
    """`base` holds what else is known of each base model."""
    target, oof = problem.target, stacking.out_of_fold
    models = {name: {"level": 1, **facts} for name, facts in base.items()}
    for depth, level in enumerate(stacking.chosen):
        for name, combiner in level.items():
            models[name] = {
                "level": depth + 2,
                "use": combiner.learner.name,
                "params": {k: v for k, v in combiner.fixed().items() if k != "use"},
                "weights": stacking.stack.levels[depth][name].weights(),
                "trials": stacking.trials.get(name, []),
            }
    meta = models.pop(STACK, None)
    for name, facts in models.items():
        facts |= _scores(problem, oof, holdout, name)
    scored = predicted_rows(oof.final)
    return {
        "format": FORMAT,
        "metric": problem.metric.name,
        **_scores(problem, oof, holdout, STACK),
        "interval": stacking.interval,
        "baselines": _baselines(problem, {name: oof.columns[name] for name in base}, scored),
        "meta": meta,
        "models": models,
        "greater_is_better": problem.metric.greater_is_better,
        "task": target.task,
        "target": problem.target_name,
        "classes": target.classes,
        "seed": problem.seed,
        "metrics": [as_written(metric) for metric in (problem.metric, *problem.also_report)],
        "rows": {"train": len(target), "scored": len(scored), "holdout": len(problem.holdout)},
        "submission": form and {**asdict(form.layout), "decimals": form.decimals},
    }


def as_json(value: Any, indent: int | None = 2) -> str:
    return json.dumps(plain(value), indent=indent, ensure_ascii=False, allow_nan=False) + "\n"


def plain(value: Any) -> Any:
    """As JSON can hold it. An undefined score is None."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def _scores(problem: Problem, oof: Stacked, holdout: Stacked | None, name: str) -> dict[str, Any]:
    sealed = problem.target.take(problem.holdout)

    def predicted(stacked: Stacked, metric: Metric) -> Array:
        """An AUC on the side is of the scores from before they were turned into labels."""
        is_submitted = metric is problem.metric or metric.submits != "numbers"
        return stacked.final if name == STACK and is_submitted else stacked.columns[name]

    def under(metric: Metric) -> dict[str, float | None]:
        return {
            "score": Judge(problem.target, metric).score(predicted(oof, metric)),
            "holdout": Judge(sealed, metric).score(predicted(holdout, metric)) if holdout else None,
        }

    out_of_fold = predicted(oof, problem.metric)
    return {
        **under(problem.metric),
        "folds": [problem.judge.score(out_of_fold, rows) for rows in problem.validated],
        "also": {_label(metric): under(metric) for metric in problem.also_report},
    }


def _label(metric: Metric) -> str:
    return " ".join(str(value) for value in as_written(metric).values())


def _baselines(problem: Problem, base: Mapping[str, Array], scored: Array) -> dict[str, Any]:
    judge = problem.judge
    best = min(base, key=lambda name: judge.loss(base[name], scored))
    return {
        "mean": judge.score(Scale.of(problem.metric).mean(base.values()), scored),
        "best_single": judge.score(base[best], scored),
        "best_model": best,
    }
