"""The models of a first recipe, ordered by what each gains per second."""

from typing import Any

from foldstack.api.component import Task
from foldstack.starting.columns import Explained, Profile

TINY_ROWS, SMALL_ROWS, MEDIUM_ROWS, LARGE_ROWS = 1000, 4000, 30_000, 100_000
FEWEST_ROWS_TO_STOP_A_NETWORK = 200
MANY_CLASSES = 6
ABSOLUTE = {"lightgbm": {"objective": "l1"}, "catboost": {"loss_function": "MAE"}}
LOSSES = {"mae": ABSOLUTE, "median_error": ABSOLUTE, "mape": {"lightgbm": {"objective": "mape"}}}
PENALTIES = [0.001, 0.01, 0.1, 1, 3, 10, 30, 100, 300, 1000, 10_000]

Entries = dict[str, dict[str, Any]]


def models(found: Profile, task: Task, outputs: int, metric: str, sets: list[str]) -> Entries:
    small, large = found.rows < SMALL_ROWS, found.rows > LARGE_ROWS
    crossed, many_classes = "crossed" in sets, outputs >= MANY_CLASSES
    # More rows can bear more trees than there is time to predict with, so each must do more.
    medium = found.rows > MEDIUM_ROWS and not crossed
    pace = 0.1 if medium or large or many_classes else 0.03 if small else 0.06
    growth, leaf = 4 if large else 2 if medium else 1, 5 if small else 20

    def entry(use: str, features: str, **params: Any) -> dict[str, Any]:
        own = {"features": features} if features in sets else {}
        return {"use": use, **own, "params": LOSSES.get(metric, {}).get(use, {}) | params}

    def lightgbm(features: str, leaves: int, columns: float, **params: Any) -> dict[str, Any]:
        shape = {"num_leaves": leaves * growth, "feature_fraction": columns, "min_data": leaf}
        # A leaf that holds a rare class can otherwise overshoot until the fit diverges.
        shape |= {} if task == "regression" else {"max_delta_step": 2}
        return entry("lightgbm", features, **({"learning_rate": pace} | shape | params))

    def linear(features: str, penalty: float) -> dict[str, Any]:
        if task != "regression":
            return entry("logistic", features, C=round(1 / penalty, 2), max_iter=300)
        if not small:
            return entry("ridge", features, alpha=3 * penalty)
        ridge = {"use": "estimator", "class": "sklearn.linear_model.RidgeCV"}
        return ridge | entry("estimator", features, alphas=PENALTIES)

    # Where there is little noise, an absolute loss can take more trees than there is time for.
    squared = {"objective": "l2"} if metric in LOSSES else {}
    hasty = {"learning_rate": 2 * pace} if medium or large else {}
    on_crosses = {"learning_rate": pace / 2, "max_bin": 63}
    crossing = {
        "crossed": lightgbm("crossed", 31, 0.2, **on_crosses),
        "crossed_linear": linear("crossed", 100),
        "crossed_random": lightgbm("crossed", 31, 0.2, **on_crosses, extra_trees=True),
        "crossed_forest": entry("extra_trees", "crossed", min_samples_leaf=3, max_features=0.1),
    }
    regression, base = task == "regression", "straight" if "straight" in sets else "linear"
    other_penalty = linear("smooth", 100 if found.width > found.rows / 4 else 0.1)
    # Target means take a column for each class, which each class's tree then has to read.
    quick = lightgbm("" if many_classes else "encoded", 16, 0.9, **hasty)
    on_linear = lightgbm("encoded", 16, 0.9, **squared, **hasty)
    on_log = lightgbm("encoded", 16, 0.5, **squared) | {"target_transform": "log1p"}
    stops = found.rows >= FEWEST_ROWS_TO_STOP_A_NETWORK
    network = {"hidden_layer_sizes": [128, 64], "alpha": 0.1, "learning_rate_init": 0.002}
    sloped = {"linear_tree": True, "linear_lambda": 10, "min_data": 20, **squared}
    forest = {"min_samples_leaf": max(1, found.rows // 4000), "max_features": 0.6}
    shallow = {"learning_rate": 0.08, "depth": 4, "border_count": 64}
    second_level = entry("catboost", "forested", **shallow)
    chosen = {
        "quick": quick if hasty and not regression else None,
        **(crossing if crossed else {}),
        "lightgbm": lightgbm("encoded", 16, 0.5, bagging_fraction=0.8),
        "linear": linear("smooth", 3),
        "straight": linear("straight", 1) if "straight" in sets else None,
        "other_penalty": other_penalty if small and not regression else None,
        "on_forest": lightgbm("forested", 8, 0.7, min_data=20) if "forested" in sets else None,
        "on_log": on_log if found.skewed_target else None,
        "on_values": lightgbm("valued", 16, 0.5) if "valued" in sets else None,
        "catboost": entry("catboost", "encoded", learning_rate=2 * pace, **_catboost(found)),
        "on_pairs": lightgbm("paired", 16, 0.2, max_bin=63) if "paired" in sets else None,
        "few_columns": lightgbm("", 16, 0.25, lambda_l2=3),
        "linear_leaves": lightgbm("smooth", 8, 0.7, **sloped),
        "on_linear": on_linear | {"boost_from": base},
        "svm": entry("svm", "smooth", gamma=round(0.25 / found.width, 5)) if small else None,
        "catboost_on_forest": second_level if "forested" in sets else None,
        "network": None if large else entry("mlp", "smooth", **network, early_stopping=stops),
        "forest": entry("extra_trees", "ranked", **forest),
    }
    early = [base, "on_linear"] if regression and not crossed else []
    early += ["on_log", "linear_leaves"] if squared else []
    if many_classes and small:  # A booster grows a tree for each class, and these cost no more.
        early = ["linear", "other_penalty", "svm", "network", "forest"]
    elif found.rows < TINY_ROWS:  # An SVM's time grows with the square of the rows.
        early += ["linear", "svm"]
    late = ["catboost", "catboost_on_forest"] if task == "multiclass" else []
    order = sorted(chosen, key=lambda name: (name in late) - (name in early))
    return {name: model for name in order if (model := chosen[name])}


def refitting(found: Profile, in_time: bool) -> Explained:
    if in_time:
        return "Without a refit, no model would have seen the latest rows.", {"refit": True}
    reason = "Test rows get the mean of the folds' fits and of one on all rows."
    return reason, {"refit": "half"} if found.rows <= MEDIUM_ROWS else {}


def _catboost(found: Profile) -> dict[str, Any]:
    """On few rows its time goes to columns times borders times leaves, whatever the rows."""
    columns = {"rsm": min(0.3, round(40 / found.width, 3)) if found.width > 15 else 0.6}
    borders = {"border_count": 64} if found.rows < SMALL_ROWS else {}
    return columns | borders | ({"depth": 4} if found.rows < TINY_ROWS else {})
