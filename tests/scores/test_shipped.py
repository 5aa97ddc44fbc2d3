"""The shipped recipes, on the data that they were written for."""

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import cohen_kappa_score, roc_auc_score, root_mean_squared_log_error
from sklearn.model_selection import train_test_split

from scores.spies import spied
from support import ROOT, SHARED, needs_shared, run

pytestmark = needs_shared
LOANS, COMPETITIONS = SHARED / "published/loans", SHARED / "competitions"


def shipped(name):
    return YAML(typ="safe").load(ROOT / f"recipes/foldstack_recipes/{name}.yaml")


def test_loans_gives_the_published_scores():
    results = run("loans", LOANS).results
    assert results["rows"]["train"] == 38_689
    assert results["models"]["logistic"]["holdout"] == pytest.approx(0.6880, abs=0.001)
    assert results["models"]["forest"]["holdout"] == pytest.approx(0.685, abs=0.005)


def test_loans_random_comes_near_the_published_score():
    done = run("loans_random", LOANS)
    assert list(done.trials("forest")["state"]) == ["finished"] * 10
    assert done.results["holdout"] == pytest.approx(0.693, abs=0.005)


def test_bike_sharing_stacks_forward_in_time():
    folder = SHARED / "published/bike_sharing"
    train = pd.read_csv(folder / "train.csv", parse_dates=["datetime"])
    done = run("bike_sharing", folder)
    assert done.oof["stack"].notna().eq(done.oof["fold"] >= 1).all()
    scored = done.oof.dropna()
    expected = root_mean_squared_log_error(train["count"][scored["row"]], scored["stack"])
    assert done.score == pytest.approx(expected)
    assert done.score < 0.6
    seen = spied(run, shipped("bike_sharing"), train)
    assert (len(seen["base"]), len(seen["meta"])) == (4, 3)
    for fit, predicted in seen["base"] + seen["meta"]:
        assert predicted["datetime"].min() - fit["datetime"].max() > pd.Timedelta(days=1)


def test_amazon_access_stacks_on_unseen_groups():
    folder = COMPETITIONS / "amazon_access"
    train, done = pd.read_csv(folder / "train.csv"), run("amazon_access_by_manager", folder)
    assert done.score == pytest.approx(roc_auc_score(train["ACTION"], done.oof["stack"]))
    assert done.score > done.results["baselines"]["best_single"] > 0.65
    seen = spied(run, shipped("amazon_access_by_manager"), train)
    assert (len(seen["base"]), len(seen["meta"])) == (5, 5)
    for fit, predicted in seen["base"] + seen["meta"]:
        assert set(fit["MGR_ID"]).isdisjoint(predicted["MGR_ID"])


def test_holdout_blending_agrees_with_scikit_learn():
    folder = COMPETITIONS / "blueberry"
    train, test = (pd.read_csv(folder / name, index_col="id") for name in ("train.csv", "test.csv"))
    X, y = train.drop(columns="yield"), train["yield"]
    first, second = map(np.sort, train_test_split(range(len(y)), test_size=0.5, random_state=0))
    params = {
        name: model["params"] for name, model in shipped("holdout_blending")["models"].items()
    }
    models = [
        GradientBoostingRegressor(random_state=0, **params["boosting"]),
        RandomForestRegressor(random_state=0, **params["forest"]),
    ]
    for model in models:
        model.fit(X.iloc[first], y.iloc[first])
    held, new = (np.c_[*(m.predict(rows) for m in models)] for rows in (X.iloc[second], test))
    blend = LinearRegression(fit_intercept=False).fit(held, y.iloc[second])

    done = run("holdout_blending", folder)
    weights = list(done.results["meta"]["weights"].values())
    assert weights == pytest.approx(blend.coef_, abs=1e-4)
    assert sum(weights) == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(done.submission["yield"], blend.predict(new), rtol=1e-5)


def test_cut_points_beat_rounding_on_wine():
    folder = COMPETITIONS / "wine"
    done = run("wine", folder)
    rounded = run(shipped("wine") | {"postprocess": []}, folder)

    def kappa(name, guess):
        truth = pd.read_csv(folder / name)["quality"]
        return cohen_kappa_score(truth, guess, weights="quadratic")

    assert rounded.score == pytest.approx(kappa("train.csv", done.oof["stack"].round()))
    assert done.score > rounded.score + 0.02
    unseen = [kappa("solution.csv", each.submission["quality"]) for each in (done, rounded)]
    assert unseen[0] > unseen[1]
