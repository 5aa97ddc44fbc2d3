"""How each component's time grows with the table: components.py [--most-rows N]

Steps, meta-learners and metrics are timed at 1,000, 100,000 and 1,000,000 rows, and steps also at
5,000 columns.
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from measuring import seconds
from threadpoolctl import threadpool_limits

from foldstack.api import StackContext
from foldstack.features.fitting import Fitting, PlacedStep, Rules
from foldstack.folds.structure import Structure
from foldstack.registry import Registry
from foldstack.testing.examples import MODELS, example_rows, examples_for

REGISTRY = Registry()
NUMBERS, KEYS = {"columns": ["price", "rooms"]}, {"columns": ["city", "shop", "rooms"]}
FIELDS = {
    **dict.fromkeys(
        ["pairwise", "row_stats", "bins", "digits", "scale", "pca", "clusters"], NUMBERS
    ),
    "one_hot": {"columns": ["city", "rooms"]},
    "date_parts": {"parts": "all"},
    "split_text": {"columns": "note", "separator": " "},
    "tfidf": {"columns": "note"},
    "formula": {"define": {"a": "price / rooms", "b": "part(note, ' ', 1)"}},
    "group_stats": {**NUMBERS, "by": "shop", "aggregates": ["mean", "median"]},
    "outcome_stats": {"columns": "margin", "by": "shop"},
    "lag": {**NUMBERS, "time": "day", "by": "shop"},
    "rolling": {**NUMBERS, "time": "day", "by": "shop", "spans": 7},
    "transformer": {**NUMBERS, "class": "sklearn.preprocessing.StandardScaler"},
    "weights": {"models": {"first": 1}},
}
WIDE_STEPS = (
    "drop_redundant",
    "fill_missing",
    "scale",
    "bins",
    "row_stats",
    "pca",
    "count",
    "target_mean",
    "select",
)


def run_step(step, rows, target):
    rules = Rules((), {}, {"margin": "numeric"})
    Fitting(rows, rules, 0, target=target, structure=Structure(len(rows))).run(
        [PlacedStep((), step)]
    )


def run_component(component, example):
    if component.kind == "step":
        run_step(component, example.rows, example.target)
    elif component.kind == "metric":
        component.score(example.target, example.predictions[0])
    else:
        context = StackContext(REGISTRY.find("mae", "metric")(), MODELS)
        state = component.fit(example.predictions, example.target, context)
        component.predict(state, example.predictions)


def growth(sizes: list[int]) -> None:
    rows = {size: example_rows(size * 3 // 2) for size in sizes}
    examples = {
        (size, task): examples_for(rows[size], task)[0]
        for size in sizes
        for task in ("regression", "binary")
    }
    wide = pd.DataFrame(np.random.default_rng(0).integers(50, size=(1000, 5000)) / 7).add_prefix(
        "x"
    )
    print("| Component |", *(f"{size:,} rows |" for size in sizes), "5,000 columns |")
    for (kind, name), found in REGISTRY.classes.items():
        tasks = [task for task in ("binary", "regression") if task in found.tasks]
        if kind not in ("step", "meta", "metric") or not tasks:
            continue
        task = "regression" if kind == "meta" else tasks[0]
        component = found(**FIELDS.get(name, KEYS if "columns" in found.model_fields else {}))
        run_component(component, examples[sizes[0], task])
        times = [seconds(partial(run_component, component, examples[size, task])) for size in sizes]
        if name in WIDE_STEPS:
            target = examples[1000, task].target.take(slice(1000))
            times.append(seconds(partial(run_step, found(columns="numeric"), wide, target)))
        print(f"| {kind} {name} |", *(f"{each:.3f} |" for each in times), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-rows", type=int, default=1_000_000)
    most = parser.parse_args().most_rows
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        growth([size for size in (1000, 100_000, 1_000_000) if size <= most])
