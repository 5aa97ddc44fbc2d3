"""Each model beside a direct call of its library: models.py [--most-rows N] [MODEL...]

Both sides learn from a table of numbers on one thread, and predict as many rows. The direct call
scales the table where foldstack does. Learners are cut short, so that the wrapper's share is large.
"""

import argparse
import warnings
from functools import partial

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from lightgbm import LGBMRegressor
from measuring import seconds
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from xgboost import XGBRegressor

from foldstack.api import FitContext, Target
from foldstack.fitting.trained import Lesson, Trained
from foldstack.recipe.components import Reading, build
from foldstack.registry import Registry
from foldstack.scoring.scale import Scale

FOREST = {"n_estimators": 5, "max_depth": 8, "max_features": 4}
QUIET_CATBOOST = partial(CatBoostRegressor, thread_count=1, verbose=0, allow_writing_files=False)
DIRECT = {
    "lightgbm": (partial(LGBMRegressor, n_jobs=1, verbose=-1), {"n_estimators": 20}),
    "xgboost": (partial(XGBRegressor, n_jobs=1), {"n_estimators": 20, "max_depth": 4}),
    "catboost": (QUIET_CATBOOST, {"iterations": 20, "depth": 4}),
    "random_forest": (ensemble.RandomForestRegressor, FOREST),
    "extra_trees": (ensemble.ExtraTreesRegressor, {"n_estimators": 5, "max_features": 4}),
    "gradient_boosting": (ensemble.GradientBoostingRegressor, FOREST | {"max_depth": 3}),
    "adaboost": (ensemble.AdaBoostRegressor, {"n_estimators": 2}),
    "decision_tree": (tree.DecisionTreeRegressor, {"max_depth": 8, "max_features": 4}),
    "ridge": (linear_model.Ridge, {}),
    "logistic": (linear_model.LogisticRegression, {}),
    "svm": (svm.SVR, {"max_iter": 10}),
    "knn": (neighbors.KNeighborsRegressor, {}),
    "mlp": (neural_network.MLPRegressor, {"max_iter": 2}),
    "estimator": (linear_model.Lasso, {"alpha": 0.01}),
}
# Nearest neighbours compare each new row with every training row.
MOST_NEIGHBOURLY_ROWS = 2000


def model_entry(name: str) -> dict:
    named = {"class": "sklearn.linear_model.Lasso"} if name == "estimator" else {}
    return {"use": name, "params": DIRECT[name][1], **named}


def compare(name: str, rows: pd.DataFrame, y: np.ndarray) -> str:
    learner, params = DIRECT[name]
    model = build(model_entry(name), Reading(Registry()), "model")
    target = Target(y, "regression")
    if "regression" not in model.tasks:
        target = Target(1.0 * (y > 0), "binary", ("no", "yes"))
    new = rows[:MOST_NEIGHBOURLY_ROWS] if name == "knn" else rows
    scaling = [StandardScaler()]
    theirs = make_pipeline(*scaling * (model.input_form() == "scaled"), learner(**params))

    def wrapped() -> None:
        context = FitContext(target.task)
        Trained.learn(model, Scale(), context, Lesson(rows, target), None).predict(new, [None])

    def direct() -> None:
        theirs.fit(rows, target.values).predict(new)

    return f"{seconds(wrapped):.2f} / {seconds(direct):.2f}"


def table(count: int, width: int) -> tuple[pd.DataFrame, np.ndarray]:
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(count, width))).add_prefix("x")
    return rows, (rows["x0"] * rows["x1"] + rows["x2"]).to_numpy() + random.normal(size=count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most-rows", type=int, default=1_000_000)
    parser.add_argument("models", nargs="*", default=list(DIRECT))
    most = (given := parser.parse_args()).most_rows
    tables = {f"{n:,} rows": table(n, 20) for n in (1000, 100_000, 1_000_000) if n <= most}
    tables["100,000 by 100"] = table(min(most, 100_000), 100)
    tables["5,000 columns"] = table(1000, 5000)
    print("| Seconds: foldstack / direct |", *(f"{name} |" for name in tables))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name in given.models:
            compare(name, *table(100, 20))  # The first call loads code.
            cells = [f"{compare(name, *each)} |" for each in tables.values()]
            print(f"| `{name}` |", *cells, flush=True)
