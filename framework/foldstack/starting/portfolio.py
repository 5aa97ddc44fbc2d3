"""The models of a first recipe, ordered by what each gains per second."""

from typing import Any

from foldstack.api.component import Task
from foldstack.starting.columns import Profile

SMALL_ROWS, MEDIUM_ROWS, LARGE_ROWS = 4000, 30_000, 100_000
FEWEST_ROWS_TO_STOP_A_NETWORK = 200
ABSOLUTE = {"lightgbm": {"objective": "l1"}, "catboost": {"loss_function": "MAE"}}
LOSSES = {"mae": ABSOLUTE, "median_error": ABSOLUTE, "mape": {"lightgbm": {"objective": "mape"}}}


def models(found: Profile, task: Task, metric: str, sets: list[str]) -> dict[str, dict[str, Any]]:
    small, large = found.rows < SMALL_ROWS, found.rows > LARGE_ROWS
    # More rows can bear more trees than there is time to predict with, so each must do more.
    medium = found.rows > MEDIUM_ROWS and "crossed" not in sets
    pace, leaf = 0.03 if small else 0.1 if medium or large else 0.06, 5 if small else 20
    growth = 4 if large else 2 if medium else 1

    def entry(use: str, features: str, **params: Any) -> dict[str, Any]:
        own = {"features": features} if features in sets else {}
        return {"use": use, **own, "params": LOSSES.get(metric, {}).get(use, {}) | params}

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
    catboost = {"learning_rate": 2 * pace, "rsm": 0.3 if found.width > 15 else 0.6}
    squared = {"objective": "l2"} if metric in LOSSES else {}
    sloped = {"linear_tree": True, "linear_lambda": 10, "min_data": 20, **squared}
    forest = {"min_samples_leaf": max(1, found.rows // 4000), "max_features": 0.6}
    chosen = {
        "squared": lightgbm("encoded", 16, 0.9, **squared) if squared else None,
        **first,
        "linear": linear("smooth", 3),
        "svm": entry("svm", "smooth", gamma=round(0.25 / found.width, 5)) if small else None,
        "on_forest": lightgbm("forested", 8, 0.7, min_data=20) if "forested" in sets else None,
        "linear_leaves": lightgbm("smooth", 8, 0.7, **sloped),
        "catboost": entry("catboost", "encoded", **catboost),
        "on_values": lightgbm("valued", 16, 0.5) if "valued" in sets else None,
        "on_pairs": lightgbm("paired", 16, 0.2, max_bin=63) if "paired" in sets else None,
        "few_columns": lightgbm("", 16, 0.25, lambda_l2=3),
        "network": None if large else entry("mlp", "smooth", **network, early_stopping=stops),
        "forest": entry("extra_trees", "ranked", **forest),
        "random_splits": lightgbm("encoded", 31, 0.7, extra_trees=True),
        "shallow": lightgbm("encoded", 4, 0.3, learning_rate=2 * pace),
    }
    # Where there is little noise, an absolute loss can take more trees than there is time for.
    early = ["squared", "linear", "linear_leaves"] if squared else []
    late = ["catboost"] if task == "multiclass" else []
    order = sorted(chosen, key=lambda name: (name in late) - (name in early))
    return {name: model for name in order if (model := chosen[name])}
