"""The models of a first recipe, ordered by what each gains per second."""

from dataclasses import dataclass
from typing import Any

from foldstack.api.component import Task
from foldstack.api.metric import Metric
from foldstack.starting.profile import Explained, Profile

TINY_ROWS, SMALL_ROWS, MEDIUM_ROWS, LARGE_ROWS = 1000, 4000, 30_000, 100_000
FEWEST_ROWS_TO_STOP_A_NETWORK = 200
MANY_CLASSES, FEW_ROWS_PER_CLASS, FEW_COLUMNS = 6, 200, 3
ABSOLUTE = {"lightgbm": {"objective": "l1"}, "catboost": {"loss_function": "MAE"}}
LOSSES = {"mae": ABSOLUTE, "median_error": ABSOLUTE, "mape": {"lightgbm": {"objective": "mape"}}}
LOG = {"target_transform": "log1p"}
MOST_CELLS_TO_CHOOSE_A_PENALTY = 500_000
PENALTIES = [0.001, 0.01, 0.1, 1, 3, 10, 30, 100, 300, 1000, 10_000]

Entry = dict[str, Any]


def refitting(found: Profile) -> Explained:
    """Under time folds, all models are refitted anyway."""
    reason = "Test rows get the mean of the folds' fits and of one on all rows."
    return reason, {"refit": "half"} if found.rows <= MEDIUM_ROWS and not found.in_time else {}


@dataclass(frozen=True)
class Portfolio:
    found: Profile
    task: Task
    outputs: int
    metric: Metric
    sets: list[str]

    def models(self) -> dict[str, Entry]:
        members, first = self._members(), self._first()
        last = ["catboost", "catboost_on_forest"] if self.task == "multiclass" else []
        order = sorted(members, key=lambda name: (name in last) - (name in first))
        models = {name: model for name in order if (model := members[name])}
        if self._quantile is None:
            return models
        # The others predict the mean, so they serve only as a start.
        aims = {name for name, model in models.items() if model["use"] in self._losses}
        starts = {models[name].get("boost_from") for name in aims}
        return {name: model for name, model in models.items() if name in aims | starts}

    def _members(self) -> dict[str, Entry | None]:
        """In the usual order. None stands for a model that this table does not call for."""
        found, sets, lightgbm, linear = self.found, self.sets, self._lightgbm, self._linear
        classes = self.task != "regression"
        # Where there is little noise, an absolute loss can take more trees than there is time for.
        squared = {"objective": "l2"} if self.metric.name in LOSSES else {}
        hasty = {"learning_rate": 2 * self._pace} if self._growth > 1 else {}
        # Target means take a column for each class, which each class's tree then has to read.
        quick = lightgbm("" if self.outputs >= MANY_CLASSES else "encoded", 16, 0.9, **hasty)
        other_penalty = linear("smooth", 100 if found.width > found.rows / 4 else 0.1)
        on_log = lightgbm("encoded", 16, 0.5, **squared) | LOG
        # Columns without their skew suit a target without its own. `straight` keeps both.
        unskewed = LOG if found.skewed_target and "straight" in sets else {}
        on_linear = lightgbm("encoded", 16, 0.9, **squared, **hasty) | {"boost_from": self._line}
        sloped = {"linear_tree": True, "linear_lambda": 10, "min_data": 20, **squared}
        svm = self._entry("svm", "smooth", gamma=round(0.25 / found.width, 5))
        process, smooth_process = (
            self._entry("gaussian_process", s) for s in ("straight", "smooth")
        )
        shallow = self._entry("catboost", "forested", learning_rate=0.08, depth=4, border_count=64)
        forest = {"min_samples_leaf": max(1, found.rows // 4000), "max_features": 0.6}
        return {
            **self._on_series(),
            **self._line_and_trees("factored"),
            "quick": quick if hasty and classes else None,
            **(self._on_crosses() if "crossed" in sets else {}),
            "lightgbm": lightgbm("encoded", 16, 1 if self._is_slim else 0.5, bagging_fraction=0.8),
            "linear": linear("smooth", 3) | unskewed,
            **self._line_and_trees("peers"),
            "straight": linear("straight", 1) if "straight" in sets else None,
            "other_penalty": other_penalty if self._is_small and classes else None,
            "on_forest": lightgbm("forested", 8, 0.7, min_data=20) if "forested" in sets else None,
            "on_log": on_log if found.skewed_target else None,
            "on_values": lightgbm("valued", 16, 0.5) if "valued" in sets else None,
            "process": process if self._suits_a_process else None,
            "catboost": self._catboost(),
            "on_pairs": lightgbm("paired", 16, 0.2, max_bin=63) if "paired" in sets else None,
            "few_columns": lightgbm("", 16, 0.25, lambda_l2=3),
            "linear_leaves": lightgbm("smooth", 8, 0.7, **sloped),
            "on_linear": on_linear,
            "svm": svm | unskewed if self._is_small else None,
            "smooth_process": smooth_process | unskewed if self._suits_a_process else None,
            "catboost_on_forest": shallow if "forested" in sets else None,
            "network": self._network() if found.rows <= LARGE_ROWS else None,
            "forest": self._entry("extra_trees", "ranked", **forest),
        }

    def _first(self) -> list[str]:
        """Those that on this table gain more per second than their usual place suggests."""
        few_each = self.found.rows < FEW_ROWS_PER_CLASS * self.outputs
        if self.outputs >= MANY_CLASSES and self._is_small and few_each:
            # A booster grows a tree for each class, and these cost no more.
            return ["linear", "other_penalty", "svm", "network", "forest"]
        first = [*self._on_series(), *self._line_and_trees("factored")]
        if self._is_slim or self.found.rows < TINY_ROWS:
            first += ["process"]
        if self.task == "regression" and "crossed" not in self.sets:
            first += [self._line, "on_linear"]
        if self.metric.name in LOSSES:
            first += ["on_log", "linear_leaves"]
        if self.found.rows < TINY_ROWS:  # An SVM's time grows with the square of the rows.
            first += ["linear", "svm"]
        return first

    @property
    def _losses(self) -> dict[str, Entry]:
        if (share := self._quantile) is None:
            return LOSSES.get(self.metric.name, {})
        return {
            "lightgbm": {"objective": "quantile", "alpha": share},
            "catboost": {"loss_function": f"Quantile:alpha={share}"},
        }

    @property
    def _quantile(self) -> float | None:
        return dict(self.metric).get("quantile") if self.metric.name == "pinball" else None

    @property
    def _is_small(self) -> bool:
        return self.found.rows < SMALL_ROWS

    @property
    def _is_slim(self) -> bool:
        """A few columns, such as coordinates, may matter only together, and only nearby."""
        return self.found.width <= FEW_COLUMNS and not self.found.in_time

    @property
    def _suits_a_process(self) -> bool:
        """On classes, or on more rows of many columns, it gains too little for its time."""
        found = self.found
        is_map = self._is_slim and not (found.categories or found.codes)
        fits = self._is_small or (is_map and found.rows <= MEDIUM_ROWS)
        return fits and "straight" in self.sets and not found.in_time

    @property
    def _line(self) -> str:
        return "straight" if "straight" in self.sets else "linear"

    @property
    def _growth(self) -> int:
        """More rows can bear more trees than there is time to predict with, so each does more."""
        if self.found.rows > LARGE_ROWS:
            return 4
        return 2 if self.found.rows > MEDIUM_ROWS and "crossed" not in self.sets else 1

    @property
    def _pace(self) -> float:
        if self._growth > 1 or self.outputs >= MANY_CLASSES:
            return 0.1
        return 0.03 if self._is_small else 0.06

    def _entry(self, use: str, features: str, **params: Any) -> Entry:
        features = features if features in self.sets else "plain"
        own = {"features": features} if features in self.sets else {}
        return {"use": use, **own, "params": self._losses.get(use, {}) | params}

    def _lightgbm(self, features: str, leaves: int, columns: float, **params: Any) -> Entry:
        usual = {
            "learning_rate": self._pace,
            "num_leaves": leaves * self._growth,
            "feature_fraction": columns,
            "min_data": 5 if self._is_small else 20,
        }
        # A leaf that holds a rare class can otherwise overshoot until the fit diverges.
        usual |= {} if self.task == "regression" else {"max_delta_step": 2}
        # Finding the bins on its usual 200,000 rows would take much of a short fit's time.
        usual |= {"bin_construct_sample_cnt": 50_000} if self.found.rows > LARGE_ROWS else {}
        return self._entry("lightgbm", features, **(usual | params))

    def _catboost(self) -> Entry:
        """On few rows its time goes to columns times borders times leaves, whatever the rows."""
        width = self.found.width
        params = {"learning_rate": 2 * self._pace}
        params["rsm"] = min(0.3, round(40 / width, 3)) if width > 15 else 0.6
        params |= {"border_count": 64} if self._is_small else {}
        params |= {"depth": 4} if self.found.rows < TINY_ROWS else {}
        return self._entry("catboost", "encoded", **params)

    def _linear(self, features: str, penalty: float) -> Entry:
        if self.task != "regression":
            return self._entry("logistic", features, C=round(1 / penalty, 2), max_iter=300)
        rows, width = self.found.rows, self.found.width
        is_quick = rows <= MEDIUM_ROWS and rows * width <= MOST_CELLS_TO_CHOOSE_A_PENALTY
        if not (self._is_small or (is_quick and features != "crossed")):
            return self._entry("ridge", features, alpha=3 * penalty)
        ridge = {"use": "estimator", "class": "sklearn.linear_model.RidgeCV"}
        return ridge | self._entry("estimator", features, alphas=PENALTIES)

    def _line_and_trees(self, features: str) -> dict[str, Entry]:
        """For a feature set that only some tables have."""
        if features not in self.sets:
            return {}
        line = f"{features}_line"
        start = {"boost_from": line} if self.task == "regression" else {}
        return {
            line: self._linear(features, 3),
            features: self._lightgbm(features, 16, 0.9) | start,
        }

    def _on_series(self) -> dict[str, Entry]:
        found = self.found
        if not (found.panel and found.carries_forward(self.task)):
            return self._line_and_trees("near")
        own = {"features": "series"} if "series" in self.sets else {}
        key = {"by": found.panel.by} if found.panel.by else {}
        last = {"use": "last_value", **own, **key, "time": found.panel.time}
        logged = {"last_log": last | {"target_transform": "log"}} if found.can_log_target else {}
        return {"last_value": last, **logged}

    def _network(self) -> Entry:
        params = {"hidden_layer_sizes": [128, 64], "alpha": 0.1, "learning_rate_init": 0.002}
        stops = self.found.rows >= FEWEST_ROWS_TO_STOP_A_NETWORK
        return self._entry("mlp", "smooth", **params, early_stopping=stops)

    def _on_crosses(self) -> dict[str, Entry]:
        slow = {"learning_rate": self._pace / 2, "max_bin": 63}
        forest = self._entry("extra_trees", "crossed", min_samples_leaf=3, max_features=0.1)
        return {
            "crossed": self._lightgbm("crossed", 31, 0.2, **slow),
            "crossed_linear": self._linear("crossed", 100),
            "crossed_random": self._lightgbm("crossed", 31, 0.2, **slow, extra_trees=True),
            "crossed_forest": forest,
        }
