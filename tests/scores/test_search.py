"""Searches, against scikit-learn's own fits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldstack.api import Model
from foldstack.errors import PluginError
from support import SMALL_BOOSTER, competition, recipe, run, save

FOLDS = KFold(3, shuffle=True, random_state=0)
NUMBERS = [{"use": "drop", "columns": ["city", "day", "user"]}]
ENCODER = [{"use": "target_mean", "columns": ["city", "user"]}]
ALPHA = {"alpha": {"low": 0.01, "high": 1000.0, "log": True}}


def searched(use, task="regression", metric=None, features=NUMBERS, **search):
    values = recipe(task, features=features, models={"m": {"use": use, "search": search}})
    return run(values | ({"metric": metric} if metric else {}), competition(task))


def by_hand(estimator, task="regression", method="predict"):
    train = competition(task)["train.csv"]
    X, y = train[["a", "b"]], train["y"]
    return y, cross_val_predict(estimator, X, y, cv=FOLDS, method=method)


def ridge_by_hand(alpha):
    return by_hand(make_pipeline(StandardScaler(), Ridge(alpha)))


@pytest.mark.parametrize(
    ("sampler", "space"), [("tpe", ALPHA), ("random", ALPHA), ("grid", {"alpha": [*range(1, 9)]})]
)
def test_trials_are_ranked_by_their_true_scores_and_the_best_are_kept(sampler, space):
    done = searched("ridge", sampler=sampler, trials=6, keep=2, space=space)
    trials = done.trials("m")
    expected = [root_mean_squared_error(*ridge_by_hand(alpha)) for alpha in trials["params.alpha"]]
    assert list(trials["score"]) == pytest.approx(sorted(expected))
    assert expected == sorted(expected)
    assert trials["params.alpha"].nunique() == 6
    kept = [done.results["models"][name]["params"]["alpha"] for name in ("m", "m.2")]
    assert kept == list(trials["params.alpha"][:2])
    assert list(done.results["meta"]["weights"]) == ["m", "m.2"]


def test_each_fold_is_scored_by_the_trial_that_the_other_folds_pick():
    alphas = [0.01, 0.3, 1, 2, 3, 5]
    done = searched("ridge", sampler="grid", space={"alpha": alphas})
    y, trials = ridge_by_hand(1)[0].to_numpy(), np.array([ridge_by_hand(a)[1] for a in alphas])
    expected, picks = np.empty(len(y)), set()
    for others, own in FOLDS.split(y):
        pick = ((trials - y)[:, others] ** 2).sum(axis=1).argmin()
        expected[own], picks = trials[pick, own], picks | {pick}
    assert len(picks) > 1
    np.testing.assert_allclose(done.oof["m"], expected, atol=1e-5)
    assert done.score > done.trials("m")["score"].min()


def test_trials_that_differ_in_tree_count_share_a_fit():
    space = {"n_estimators": [2, 5, 9], "max_depth": [2, 4]}
    done = searched("random_forest", sampler="grid", space=space)
    assert done.results["fits"]["computed"] == 2 * 3
    for trial in done.results["models"]["m"]["trials"]:
        forest = RandomForestRegressor(random_state=0, **trial["params"])
        assert trial["score"] == pytest.approx(root_mean_squared_error(*by_hand(forest)))


def test_conditions_and_class_weight():
    space = {
        "class_weight": [None, {0: 1, 1: 5}],
        "fit_intercept": [True, False],
        "C": {"choices": [0.01, 10], "when": {"fit_intercept": True}},
    }
    for sampler in ("grid", "tpe"):
        done = searched("logistic", "binary", "log_loss", sampler=sampler, trials=8, space=space)
        trials = done.results["models"]["m"]["trials"]
        assert len(trials) == {"grid": 6, "tpe": 8}[sampler]
        for params, score in ((trial["params"], trial["score"]) for trial in trials):
            assert ("C" in params) == params["fit_intercept"]
            weights = params["class_weight"] and {0: 1, 1: 5}
            penalty = {"alpha": 1 / params["C"]} if "C" in params else {}
            model = LogisticRegression(
                class_weight=weights, fit_intercept=params["fit_intercept"], **penalty
            )
            pipeline = make_pipeline(StandardScaler(), model)
            expected = log_loss(*by_hand(pipeline, "binary", "predict_proba"))
            assert score == pytest.approx(expected, rel=1e-3)


def test_a_search_reaches_into_steps():
    space = {"features.target_mean.smoothing": [0, 500]}
    done = searched("ridge", features=ENCODER, sampler="grid", space=space)
    for trial in done.results["models"]["m"]["trials"]:
        steps = [ENCODER[0] | {"smoothing": trial["params"]["features.target_mean.smoothing"]}]
        alone = run(recipe(features=steps, models={"m": "ridge"}), competition())
        assert trial["score"] == alone.score
    assert done.trials("m")["score"].nunique() == 2


def test_pruning_drops_poor_trials_after_one_fold():
    alphas = [30, 40, 50, 60, 1, 500, 900]
    done = searched("ridge", sampler="grid", prune=True, space={"alpha": alphas})
    trials = done.trials("m")
    assert sorted(trials["params.alpha"][trials["state"] == "pruned"]) == [500, 900]
    assert done.results["models"]["m"]["params"] == {"alpha": 1}
    assert done.results["fits"]["computed"] == 5 * 3 + 2


def test_a_limit_in_seconds_ends_the_search_after_a_batch():
    assert len(searched("ridge", seconds=1e-9).trials("m")) == 4


class Fussy(Model):
    name = "fussy"

    def fit(self, train, context):
        if self.params["level"] < 0:
            raise ArithmeticError("below zero")
        return self.params["level"]

    def predict(self, fitted, X):
        return np.full(len(X), fitted if fitted < 9 else np.nan)


@pytest.mark.parametrize("options", [{"sampler": "grid"}, {"trials": 16, "prune": True}])
def test_a_failed_trial_is_recorded_and_the_search_goes_on(options):
    def with_levels(*levels):
        model = {"use": "fussy", "search": options | {"space": {"level": list(levels)}}}
        return run(recipe(models={"m": model}), competition(), plugins=[Fussy])

    done = with_levels(-1, 9, 2)
    by_level = done.trials("m").groupby("params.level").first()
    assert list(by_level["state"]) == ["failed", "finished", "failed"]
    assert "below zero" in by_level["error"][-1] and "NaN" in by_level["error"][9]
    assert done.submission["y"].eq(2).all()
    with pytest.raises(PluginError, match="Every trial failed"):
        with_levels(-1, -2)


def test_a_longer_search_goes_on_from_a_shorter_one():
    short, long = (searched("ridge", trials=count) for count in (6, 10))
    assert long.results["fits"] == {"computed": 4 * 3, "reused": 6 * 3}
    assert set(short.trials("m")["params.alpha"]) < set(long.trials("m")["params.alpha"])


@pytest.mark.parametrize(
    "above",
    [
        {},
        {"meta": {"use": "ridge", "search": {"trials": 4}}},
        {"postprocess": [{"use": "calibrate"}, {"use": "calibrate", "method": "isotonic"}]},
        {"layers": [{"r": {"use": "ridge", "search": {"trials": 4, "keep": 2}}, "n": "nnls"}]},
    ],
    ids=["default", "meta search", "postprocess", "layers"],
)
def test_the_tuned_recipe_gives_the_same_submission_with_no_search(above, tmp_path):
    space = {"n_estimators": [3, 4, 6], "features.target_mean.smoothing": [1, 30]}
    models = {
        "trees": SMALL_BOOSTER | {"search": {"sampler": "grid", "space": space, "keep": 2}},
        "near": {"use": "knn", "search": {"trials": 4}},
    }
    values = recipe("binary", features=ENCODER, models=models, **above)
    done = run(save(tmp_path, competition("binary"), values))
    tuned = done.folder / "tuned_recipe.yaml"
    assert "search" not in tuned.read_text()
    again = run(tuned, cache="another")
    pd.testing.assert_frame_equal(again.submission, done.submission, atol=1e-9, rtol=0)
