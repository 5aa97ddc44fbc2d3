"""The feature sets and models of a first recipe, ordered by what each gains per second."""

import math
from typing import Any

from foldstack.api.component import Task
from foldstack.starting.columns import Explained, Profile

MOST_KEYS, MOST_KEY_CELLS, MOST_CROSSED_COLUMNS = 130, 5_000_000, 12
SMALL_ROWS, MEDIUM_ROWS, LARGE_ROWS = 4000, 30_000, 100_000
FEWEST_ROWS_TO_STOP_A_NETWORK = 200
ABSOLUTE = {"lightgbm": {"objective": "l1"}, "catboost": {"loss_function": "MAE"}}
LOSSES = {"mae": ABSOLUTE, "median_error": ABSOLUTE, "mape": {"lightgbm": {"objective": "mape"}}}


def feature_sets(found: Profile, outputs: int) -> dict[str, list[Explained]]:
    encoding = _encoding(found)
    smooth = [("", step) for _, step in encoding]
    if found.cycles:
        levels = {"use": "to_text", "columns": found.cycles}
        smooth.insert(0, ("Hours and months have no steady effect.", levels))
    unskewed = {"use": "scale", "columns": "numeric", "method": "power"}
    smooth.append(("Models other than trees suffer from skew.", unskewed))
    sets = {"encoded": encoding, "smooth": smooth, "crossed": _crossing(found, outputs)}
    return {name: steps for name, steps in sets.items() if steps}


def _encoding(found: Profile) -> list[Explained]:
    if not (keys := [*found.many_levelled, *found.codes]):
        return []
    counts = {"use": "count", "columns": keys, "keep": True, "include_test": True}
    steps: list[Explained] = [("Many levels: their counts and cross-fitted target means.", counts)]
    if found.many_levelled:
        steps.append(("", {"use": "target_mean", "columns": found.many_levelled}))
    if found.codes:
        means = {"use": "target_mean", "columns": [*found.codes], "keep": True}
        steps.append(("These numbers behave like codes, but may be quantities too.", means))
    return steps


def _crossing(found: Profile, outputs: int) -> list[Explained]:
    """For a table that consists largely of categories with many levels."""
    keys, levels = [*found.many_levelled, *found.codes], found.categories | found.codes
    columns = sorted(levels, key=lambda name: -levels[name])[:MOST_CROSSED_COLUMNS]
    room = min(MOST_KEYS, MOST_KEY_CELLS // found.rows) // outputs
    counts = [math.comb(len(columns), size) for size in (1, 2, 3)]
    sizes = [size for size in (1, 2, 3) if counts[size - 1] and sum(counts[:size]) <= room]
    if len(sizes) < 2 or len(keys) < max(2, (len(found.numbers) + len(found.categories)) / 3):
        return []
    count = {"use": "count", "columns": columns, "combine": [1, 2], "include_test": True}
    means = {"use": "target_mean", "columns": columns, "combine": sizes, "smoothing": 3}
    rest = [name for name in keys if name not in columns]
    return [
        ("Pairs and triples show how the categories interact.", count | {"keep": True}),
        ("", means | {"folds": 10}),
        *([("", {"use": "target_mean", "columns": rest})] if rest else []),
    ]


def models(found: Profile, task: Task, metric: str, sets: list[str]) -> dict[str, dict[str, Any]]:
    small, large = found.rows < SMALL_ROWS, found.rows > LARGE_ROWS
    # More rows can bear more trees than there is time to predict with, so each must do more.
    medium = found.rows > MEDIUM_ROWS and "crossed" not in sets
    pace, leaf = 0.03 if small else 0.1 if medium or large else 0.06, 5 if small else 20
    growth = 4 if large else 2 if medium else 1
    width = max(1, len(found.numbers) + len(found.categories))

    def entry(use: str, features: str, **params: Any) -> dict[str, Any]:
        own = {"features": features} if features in sets else {}
        return {"use": use, **own, "params": params | LOSSES.get(metric, {}).get(use, {})}

    def lightgbm(features: str, leaves: int, columns: float, **params: Any) -> dict[str, Any]:
        shape = {"num_leaves": leaves * growth, "feature_fraction": columns, "min_data": leaf}
        return entry("lightgbm", features, **({"learning_rate": pace} | shape | params))

    def linear(features: str, penalty: int) -> dict[str, Any]:
        if task == "regression":
            return entry("ridge", features, alpha=3 * penalty)
        return entry("logistic", features, C=round(1 / penalty, 2), max_iter=300)

    first = {"lightgbm": lightgbm("encoded", 16, 0.5, bagging_fraction=0.8)}
    if "crossed" in sets:
        crossed = {"learning_rate": pace / 2, "max_bin": 63}
        first = {
            "crossed": lightgbm("crossed", 31, 0.2, **crossed),
            "crossed_linear": linear("crossed", 100),
            "crossed_random": lightgbm("crossed", 31, 0.2, **crossed, extra_trees=True),
            "crossed_forest": entry("extra_trees", "crossed", min_samples_leaf=3, max_features=0.1),
            **first,
        }
    stops = found.rows >= FEWEST_ROWS_TO_STOP_A_NETWORK
    network = {"hidden_layer_sizes": [128, 64], "alpha": 0.1, "learning_rate_init": 0.002}
    chosen = {
        **first,
        "linear": linear("smooth", 3),
        "svm": entry("svm", "smooth", gamma=round(0.25 / width, 5)) if small else None,
        "catboost": entry(
            "catboost", "encoded", learning_rate=2 * pace, rsm=0.3 if width > 15 else 0.6
        ),
        "few_columns": lightgbm("", 16, 0.25, lambda_l2=3),
        "network": None if large else entry("mlp", "smooth", **network, early_stopping=stops),
        "random_splits": lightgbm("encoded", 31, 0.7, extra_trees=True),
        "shallow": lightgbm("encoded", 4, 0.3, learning_rate=2 * pace),
        "forest": entry(
            "extra_trees", "encoded", min_samples_leaf=max(2, found.rows // 5000), max_features=0.5
        ),
    }
    return {name: model for name, model in chosen.items() if model}
