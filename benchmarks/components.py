"""How each component's time grows with the table: components.py [--most-rows N]

Steps, meta-learners and metrics are timed one by one, on one thread. The wide table has 1,000 rows.
There a step reads all 5,000 columns if it can, and a meta-learner blends 5,000 models. Last, two
recipes with all of them and the models run on each table, as a command and as a function.
"""

import argparse
import contextlib
import json
import tempfile
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import FOLDSTACK, measure, seconds
from threadpoolctl import threadpool_limits

import foldstack
from foldstack.api import StackContext
from foldstack.features.fitting import Fitting, PlacedStep, Rules
from foldstack.folds.structure import Structure
from foldstack.registry import Registry
from foldstack.testing.examples import MODELS, example_rows, examples_for
from models import DIRECT, model_entry

REGISTRY, WIDTH = Registry(), 5000
WIDE = f"{WIDTH:,} columns"
NUMBERS, KEYS = {"columns": ["price", "rooms"]}, {"columns": ["city", "shop", "rooms"]}
OF_NUMBERS = ["pairwise", "row_stats", "bins", "bound", "digits", "scale", "pca", "clusters"]
FIELDS = {
    **dict.fromkeys(OF_NUMBERS, NUMBERS),
    "one_hot": {"columns": ["city", "rooms"]},
    "date_parts": {"columns": "day", "parts": "all"},
    "split_text": {"columns": "note", "separator": " "},
    "tfidf": {"columns": "note"},
    "text_prediction": {"columns": "note"},
    "formula": {"define": {"a": "price / rooms", "b": "part(note, ' ', 1)"}},
    "group_stats": {**NUMBERS, "by": "shop", "aggregates": ["mean", "median"]},
    "peer_stats": {**NUMBERS, "by": "shop"},
    "outcome_stats": {"columns": "margin", "by": "shop"},
    "lag": {**NUMBERS, "time": "day", "by": "shop"},
    "target_factors": {"by": ["shop", "rooms"]},
    "target_near": {"time": "day", "by": "shop"},
    "last_value": {"time": "day", "by": "rooms"},
    "rolling": {**NUMBERS, "time": "day", "by": "shop", "spans": 7},
    "transformer": {**NUMBERS, "class": "sklearn.preprocessing.StandardScaler"},
    "forest_prediction": {**NUMBERS, "trees": 1, "leaf_rows": 100},
    "weights": {"models": {"first": 1}},
}
# These read no numbers, or would make more columns of so many than a table may have.
STAY_NARROW = ["date_parts", "split_text", "tfidf", "outcome_stats", "pairwise", "one_hot"]
STAY_NARROW += ["text_prediction"]
STUMP = {"use": "decision_tree", "params": {"max_depth": 1, "max_features": 1}}


def fields_of(name: str, found: type, wide: bool = False) -> dict:
    fields = FIELDS.get(name, KEYS if "columns" in found.model_fields else {})
    if wide and name == "formula":
        return {"define": {f"y{n}": f"x{n} * 2" for n in range(WIDTH)}}
    widens = wide and "columns" in fields and name not in STAY_NARROW
    return fields | {"columns": "x*"} if widens else fields


def run_component(component, example):
    if component.kind == "step":
        rules, structure = Rules((), {}, {"margin": "numeric"}), Structure(len(example))
        fitting = Fitting(example.rows, rules, 0, target=example.target, structure=structure)
        fitting.run([PlacedStep((), component)])
    elif component.kind == "metric":
        component.score(example.target, example.predictions[0])
    else:
        names = (*MODELS, *map(str, range(len(example.predictions) - len(MODELS))))
        context = StackContext(REGISTRY.find("mae", "metric")(), names)
        state = component.fit(example.predictions, example.target, context)
        component.predict(state, example.predictions)


def widened(example):
    random = np.random.default_rng(0)
    more = pd.DataFrame(random.integers(50, size=(len(example), WIDTH)) / 7).add_prefix("x")
    predictions = example.predictions[np.arange(WIDTH) % len(MODELS)]
    if example.target.task == "regression":
        predictions = predictions + random.normal(0, 0.3, predictions.shape)
    return replace(example, rows=example.rows.join(more), predictions=predictions)


def one_by_one(examples: dict) -> None:
    for (kind, name), found in REGISTRY.classes.items():
        if kind not in ("step", "meta", "metric"):
            continue
        preferred = ["regression"] * (kind != "metric") + ["multiclass", "binary", "regression"]
        task = next(task for task in preferred if task in found.tasks)
        run_component(found(**fields_of(name, found)), examples["1,000 rows"][task])
        times = []
        for shape, by_task in examples.items():
            component = found(**fields_of(name, found, is_wide := shape == WIDE))
            work = partial(run_component, component, by_task[task])
            # The first run on a tall table also pays the system for fresh memory.
            times.append(min(seconds(work) for _ in range(1 if is_wide else 2)))
        tallest = times[:-1][-2:]
        cells = [*(f"{each:.3f} |" for each in times), f"{tallest[-1] / tallest[0]:.0f} |"]
        print(f"| {kind} `{name}` |", *cells, flush=True)


def recipe_of_everything(task: str, wide: bool) -> dict:
    """For classes, it holds what the recipe for regression cannot."""

    def belongs(found: type) -> bool:
        return next((t for t in ("regression", "binary") if t in found.tasks), None) == task

    def entries(wanted: str) -> dict:
        return {
            name: {"use": name, **fields_of(name, found, wide)}
            for (kind, name), found in REGISTRY.classes.items()
            if kind == wanted and belongs(found)
        }

    steps = {name: [step] for name, step in entries("step").items()}
    metric, *other_metrics = sorted(entries("metric"), key=lambda n: n not in ("rmse", "log_loss"))
    # Nearest neighbours take time in the square of the rows.
    names = [name for name in entries("model") if wide or name != "knn"]
    own = entries("model")
    models = {n: (model_entry(n) if n in DIRECT else own[n]) | {"features": "plain"} for n in names}
    layer = {f"by_{name}": entry for name, entry in entries("meta").items()}
    return {
        "task": task,
        "target": "y",
        "metric": metric,
        "also_report": other_metrics,
        "data": {"train": "train.parquet", "outcomes": ["margin"]},
        "feature_sets": steps | {"plain": [{"use": "drop", "columns": "text"}]},
        "cv": {"use": "kfold", "folds": 2},
        "models": {"first": STUMP, **models, **{f"on_{n}": STUMP | {"features": n} for n in steps}},
        "layers": [layer] if layer else [],
    }


def all_at_once(example, wide: bool) -> str:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        answers = {"y": example.target.values, "margin": example.target.outcomes["margin"]}
        example.rows.assign(**answers).to_parquet("train.parquet")
        Path("recipe.yaml").write_text(json.dumps(recipe_of_everything(example.target.task, wide)))
        command = measure(*FOLDSTACK, "run", "recipe.yaml").seconds
        function = seconds(partial(foldstack.run, "recipe.yaml", cache="own", quiet=True))
        return f"{command:.1f} / {function:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-rows", type=int, default=1_000_000)
    most, examples = parser.parse_args().most_rows, {}
    for size in (size for size in (1000, 100_000, 1_000_000) if size <= most):
        rows, tasks = example_rows(size * 3 // 2), ("regression", "binary", "multiclass")
        examples[f"{size:,} rows"] = {task: examples_for(rows, task)[0] for task in tasks}
    examples[WIDE] = {t: widened(each) for t, each in examples["1,000 rows"].items()}
    print("| Seconds |", *(f"{shape} |" for shape in examples), "Growth over the last tenfold |")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        one_by_one(examples)
    for task in ("binary", "regression"):
        cells = [f"{all_at_once(own[task], key == WIDE)} |" for key, own in examples.items()]
        print(f"| One {task} recipe: command / function |", *cells, flush=True)
