"""The feature sets and models of a first recipe, ordered by what each gains per second."""

import math
from typing import Any

from foldstack.api.component import Task
from foldstack.starting.columns import Explained, Profile

MOST_KEYS, MOST_KEY_CELLS, MOST_CROSSED_COLUMNS = 130, 5_000_000, 12
SVM_ROWS = 4000
NETWORK_ROWS = 200_000
LOSSES = {"mae": ("l1", "MAE"), "median_error": ("l1", "MAE"), "mape": ("mape", "MAPE")}


def feature_sets(found: Profile, outputs: int) -> dict[str, list[Explained]]:
    many, sets = found.many_levelled, dict[str, list[Explained]]()
    levels = "Too many levels for a column each: their counts and cross-fitted target means."
    encoding: list[Explained] = []
    if keys := [*many, *found.codes]:
        counts = {"use": "count", "columns": keys, "keep": True, "include_test": True}
        # A number may have a meaning as a quantity too, so it stays.
        means: Any = ((many, {}), ([*found.codes], {"keep": True}))
        encoding = [(levels, counts)]
        encoding += [("", {"use": "target_mean", "columns": c, **kept}) for c, kept in means if c]
        sets["encoded"] = encoding
    smooth = [("", step) for _, step in encoding]
    if found.cycles:
        smooth.insert(
            0,
            (
                "Hours and months have no steady effect.",
                {"use": "to_text", "columns": found.cycles},
            ),
        )
    ranks = {"use": "scale", "columns": "numeric", "method": "normal"}
    sets["smooth"] = [*smooth, ("Normal scores tame skew and outliers.", ranks)]
    every = dict(sorted((found.categories | found.codes).items(), key=lambda item: -item[1]))
    crossed = list(every)[:MOST_CROSSED_COLUMNS]
    room = min(MOST_KEYS, MOST_KEY_CELLS // found.rows) // outputs
    sizes = [
        k
        for k in (1, 2, 3)
        if k <= len(crossed) and sum(math.comb(len(crossed), j + 1) for j in range(k)) <= room
    ]
    if len(keys) >= max(2, (len(found.numbers) + len(found.categories)) / 3) and len(sizes) > 1:
        rest = [name for name in keys if name not in crossed]
        sets["crossed"] = [
            (
                "Statistics of pairs and triples show how categories interact.",
                {
                    "use": "count",
                    "columns": crossed,
                    "combine": sizes[:2],
                    "keep": True,
                    "include_test": True,
                },
            ),
            (
                "",
                {
                    "use": "target_mean",
                    "columns": crossed,
                    "combine": sizes,
                    "smoothing": 2,
                    "folds": 10,
                },
            ),
            *([("", {"use": "target_mean", "columns": rest})] if rest else []),
        ]
    return sets


def models(found: Profile, task: Task, metric: str, sets: list[str]) -> dict[str, Explained]:
    rows = found.rows
    trees = {"features": "encoded"} if "encoded" in sets else {}
    pace = 0.03 if rows < 4000 else 0.06 if rows < 100_000 else 0.12
    objective, loss = LOSSES.get(metric, (None, None))

    def lightgbm(features: dict[str, str], **params: Any) -> dict[str, Any]:
        own = {"learning_rate": pace, **params} | ({"objective": objective} if objective else {})
        return {"use": "lightgbm", **features, "params": own}

    def entry(use: str, features: dict[str, str], **params: Any) -> dict[str, Any]:
        return {"use": use, **features, "params": params}

    smooth, leaf = {"features": "smooth"}, 5 if rows < 4000 else 20
    linear = (
        entry("ridge", smooth, alpha=10)
        if task == "regression"
        else entry("logistic", smooth, C=0.3, max_iter=300)
    )
    chosen: dict[str, Explained] = {
        "lightgbm": (
            "",
            lightgbm(
                trees, num_leaves=16, min_data=leaf, feature_fraction=0.5, bagging_fraction=0.8
            ),
        ),
        "linear": ("", linear),
    }
    if "crossed" in sets:
        crossed = {"features": "crossed"}
        chosen["crossed"] = (
            "",
            lightgbm(crossed, num_leaves=31, feature_fraction=0.2, extra_trees=True, max_bin=63),
        )
        chosen["crossed_forest"] = (
            "",
            entry("extra_trees", crossed, min_samples_leaf=3, max_features="sqrt"),
        )
    chosen["catboost"] = (
        "",
        entry(
            "catboost",
            trees,
            learning_rate=round(1.7 * pace, 2),
            **({"loss_function": loss} if loss else {}),
        ),
    )
    if rows <= NETWORK_ROWS:
        chosen["network"] = (
            "",
            entry(
                "mlp",
                smooth,
                hidden_layer_sizes=[128, 64],
                early_stopping=rows >= 200,
                learning_rate_init=0.002,
                alpha=0.01,
            ),
        )
    if rows <= SVM_ROWS:
        chosen["svm"] = ("", entry("svm", smooth, C=1))
    chosen["random_splits"] = (
        "",
        lightgbm(trees, num_leaves=31, min_data=leaf, feature_fraction=0.7, extra_trees=True),
    )
    chosen["forest"] = (
        "",
        entry("extra_trees", trees, min_samples_leaf=max(2, rows // 5000), max_features=0.5),
    )
    chosen["shallow"] = ("", lightgbm(trees, num_leaves=4, min_data=leaf, feature_fraction=0.3))
    return chosen
