"""What a budget decides. That it is kept to the second is measured in benchmarks/accuracy."""

import json
from pathlib import Path

import pandas as pd
import pytest

from foldstack.api import InputError
from foldstack.recipe.source import RecipeSource
from foldstack.running.pacing import TimedPrediction
from support import SMALL_BOOSTER, cli, competition, fresh_cli, recipe, run, save

pytestmark = pytest.mark.usefixtures("forked_workers")

ENDLESS = """
import time
from foldstack.api import Model, hookimpl

class Endless(Model):
    name = "endless"

    def fit(self, train, context):
        time.sleep(10_000)

@hookimpl
def foldstack_components():
    return [Endless]
"""


def test_spare_time_adds_variants_and_the_export_reproduces_them(tmp_path):
    path = save(tmp_path / "work", competition(), recipe())
    timed = run(path, time=300, jobs=2, out="timed")

    assert len(timed.results["models"]) > 4
    assert timed.score <= run(path).score * 1.05
    assert cli("run", "timed/tuned_recipe.yaml", "--out", "again", "--jobs", 1).status == 0
    assert Path("again/submission.csv").read_bytes() == Path("timed/submission.csv").read_bytes()
    assert json.loads(Path("again/results.json").read_text())["fits"]["computed"] == 0


def test_under_its_own_meta_a_recipe_keeps_its_models_and_a_second_run_reuses_them():
    models = {"ridge": {"use": "ridge", "search": {"trials": 4}}, "trees": SMALL_BOOSTER}
    values = recipe(models=models, meta={"use": "weights", "models": {"ridge": 3, "trees": 1}})
    first, second = (run(values, competition(), time=300) for _ in range(2))
    assert list(first.results["models"]) == ["ridge", "trees"]
    assert first.results["fits"] == {"computed": 18, "reused": 0}
    assert second.results["fits"] == {"computed": 0, "reused": 18}


def test_a_model_that_never_ends_is_left_out(tmp_path):
    (tmp_path / "slow.py").write_text(ENDLESS)
    values = recipe(plugins="slow.py", models={"ridge": "ridge", "endless": "endless"})
    run(save(tmp_path, competition(), values | {"models": {"ridge": "ridge"}}))
    answer = fresh_cli("run", save(tmp_path, None, values), "--time", 18, "--out", "out")
    assert answer.status == 0, answer.err
    assert "Error" not in answer.err, "Fits that the clock ends are no failures."
    assert len(pd.read_csv("out/submission.csv")) == 60
    assert "endless" not in json.loads(Path("out/results.json").read_text())["models"]


def test_a_budget_too_short_for_one_model_says_so(tmp_path):
    (tmp_path / "slow.py").write_text(ENDLESS)
    path = save(tmp_path, competition(), recipe(plugins="slow.py", models={"endless": "endless"}))
    for seconds in (0.3, 4):
        answer = fresh_cli("run", path, "--time", seconds, "--out", "out")
        assert answer.status == 2
        assert "too short to finish one model" in answer.err
        assert not Path("out").exists()


def test_a_failing_run_leaves_the_earlier_submission(tmp_path):
    (tmp_path / "slow.py").write_text(ENDLESS.replace("time.sleep(10_000)", "1 / 0"))
    run(path := save(tmp_path, competition(), recipe()), out="out")
    earlier = Path("out/submission.csv").read_bytes()
    save(tmp_path, None, recipe(plugins="slow.py", models={"trees": SMALL_BOOSTER, "m": "endless"}))
    assert cli("run", path, "--time", 300, "--out", "out", "--jobs", 1).status == 1
    assert Path("out/submission.csv").read_bytes() == earlier


def test_a_booster_starts_from_the_tuned_model(tmp_path):
    search = {"sampler": "grid", "space": {"alpha": [-1, 1, 300]}}
    base = {"use": "ridge", "params": {"alpha": 1000}, "search": search}
    models = {"base": base, "on_top": {**SMALL_BOOSTER, "boost_from": "base"}}
    path = save(tmp_path, competition(), recipe(models=models, meta="mean"))
    timed, plain = run(path, time=300), run(path)
    pd.testing.assert_frame_equal(timed.submission, plain.submission)
    assert list(timed.trials("base")["state"]) == ["finished", "finished", "failed"]


CRAWLING = """
import time
from foldstack.api import hookimpl
from foldstack_plugins.models.lightgbm import LightGBM

class Crawling(LightGBM):
    name = "crawling"

    def boost(self, settings, train, context, watch):
        if watch:
            stalled = watch.stalled
            watch.stalled = lambda *score: time.sleep(0.01) or stalled(*score)
        return super().boost(settings, train, context, watch)

@hookimpl
def foldstack_components():
    return [Crawling]
"""
NEVER_DONE = {"learning_rate": 0.0001, "early_stopping_rounds": 10_000}


def test_a_slow_booster_is_cut_short_and_leaves_time_for_the_next(tmp_path):
    (tmp_path / "slow.py").write_text(CRAWLING)
    models = {"slow": {"use": "crawling", "params": NEVER_DONE}, "ridge": "ridge"}
    path = save(tmp_path, competition(), recipe(plugins="slow.py", models=models, meta="mean"))
    timed = run(path, time=30, out="timed", jobs=2)

    assert list(timed.results["models"]) == ["slow", "ridge"]
    [trees] = set(timed.results["models"]["slow"]["trees"])
    assert f"most_trees: {trees}" in Path("timed/tuned_recipe.yaml").read_text()
    assert "Time limited the trees of: slow." in timed.results["notes"]

    assert run(path, time=15, jobs=2).results["fits"] == {"computed": 0, "reused": 6}
    assert run("timed/tuned_recipe.yaml").results["fits"]["computed"] == 0
    cold = run("timed/tuned_recipe.yaml", cache="empty")
    pd.testing.assert_frame_equal(cold.submission, timed.submission, check_exact=True)


def test_a_booster_gets_no_more_trees_than_there_is_time_to_predict_with(monkeypatch):
    models = {"m": {"use": "lightgbm", "params": NEVER_DONE, "most_trees": 200}}
    values, tables = recipe(models=models, meta="mean"), competition()
    monkeypatch.setattr("foldstack.running.pacing.SLOWEST_WALK", 1)

    class Laboured(TimedPrediction):
        def run(self, store, threads):
            return 0.1

    def trees(**options):
        return set(run(values, tables, jobs=1, **options).results["models"]["m"]["trees"])

    assert trees(time=3500, cache="really timed") == {200}
    monkeypatch.setattr("foldstack.running.pacing.TimedPrediction", Laboured)
    # Three folds predict 100 rows each, so a tree takes 30 s, and 70% of the time allows 81.
    assert trees(time=3500) == {76}
    assert trees() == {200}
    assert trees(time=3500) == {200}, "Stored predictions take no time."


@pytest.mark.parametrize(
    ("use", "cv"),
    [
        *((use, "kfold") for use in ("lightgbm", "xgboost", "catboost")),
        ("lightgbm", {"use": "time_series", "time": "day"}),
    ],
)
def test_a_ceiling_on_a_falling_loss_is_that_many_trees(use, cv):
    params = {"learning_rate": 0.001} | {
        "lightgbm": {"min_data_in_leaf": 2},
        "catboost": {
            "leaf_estimation_iterations": 1,
            "one_hot_max_size": 16,
            "max_ctr_complexity": 1,
        },
    }.get(use, {})

    def done(params, **options):
        values = recipe(models={"m": {"use": use, "params": params, **options}}, cv=cv)
        return run(values, competition(rows=600))

    counted = done(params | {"n_estimators": 7})
    longer, shorter = (done(params, most_trees=count) for count in (20, 7))
    pd.testing.assert_frame_equal(shorter.submission, counted.submission)
    assert max(longer.results["models"]["m"]["trees"]) == 20
    if cv == "kfold":
        assert shorter.results["fits"]["computed"] == 0


def test_a_search_over_the_tree_count_exports_no_ceiling():
    search = {"sampler": "grid", "space": {"n_estimators": [3, 6]}}
    values = recipe(models={"m": {"use": "lightgbm", "most_trees": 50, "search": search}})
    run(save(Path("data"), competition(), values), out="out")
    assert cli("check", "out/tuned_recipe.yaml").status == 0


def test_a_ceiling_needs_a_model_that_stops_early():
    values = recipe(models={"m": {**SMALL_BOOSTER, "most_trees": 5}})
    with pytest.raises(InputError, match="does not stop early"):
        run(values, competition())


def test_a_fit_that_shows_no_end_gives_its_core_to_the_next_model(tmp_path):
    (tmp_path / "slow.py").write_text(ENDLESS)
    models = {"ridge": "ridge", "endless": "endless", "trees": SMALL_BOOSTER}
    values = recipe(plugins="slow.py", models=models, meta="mean", cv={"use": "kfold", "folds": 20})
    done = run(save(tmp_path, competition(), values), time=60, jobs=2)
    assert list(done.results["models"]) == ["ridge", "trees"]


FRAGILE = """
import os
from foldstack.api import Model, hookimpl

class Fragile(Model):
    name = "fragile"
    space = {"depth": [1, 2]}

    def fit(self, train, context):
        if self.params.get("depth"):
            os._exit(1)
        return train.y.mean()

    def predict(self, fitted, X):
        return [fitted] * len(X)

@hookimpl
def foldstack_components():
    return [Fragile]
"""


def test_a_crash_ends_the_run_only_if_the_recipe_asked_for_that_fit(tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE)

    def timed(**params):
        models = {"ridge": "ridge", "m": {"use": "fragile", "params": params}}
        path = save(tmp_path, competition(), recipe(plugins="fragile.py", models=models))
        return cli("run", path, "--time", 300, "--jobs", 2)

    assert (answer := timed()).status == 0, answer.err
    assert 'A variant of "m" failed: A worker crashed' in answer.err
    assert timed(depth=1).status == 1


def test_a_failure_leaves_a_stack_of_all_that_has_finished(tmp_path):
    (tmp_path / "slow.py").write_text(ENDLESS.replace("time.sleep(10_000)", "1 / 0"))
    models = {"a": "ridge", "b": SMALL_BOOSTER, "c": "decision_tree", "m": "endless"}
    path = save(tmp_path, competition(), recipe(plugins="slow.py", models=models, meta="mean"))
    answer = cli("run", path, "--time", 300, "--out", "out", "--jobs", 1)
    assert answer.status == 1
    assert "The latest stack is in out" in answer.err
    assert list(json.loads(Path("out/results.json").read_text())["models"]) == ["a", "b", "c"]


def test_a_search_gives_way_to_the_booster_that_waits_for_it(monkeypatch):
    monkeypatch.setattr("foldstack.running.lineup.AWAITED_SHARE", 0)
    base = {"use": "ridge", "search": {"trials": 10_000}}
    models = {"base": base, "on_top": {**SMALL_BOOSTER, "boost_from": "base"}}
    done = run(recipe(models=models, meta="mean"), competition(), time=300)
    assert list(done.results["models"]) == ["base", "on_top"]
    assert done.results["fits"]["computed"] == 6
    assert "Time limited the search of: base (after 0 trials)." in done.results["notes"]


def test_a_search_keeps_to_its_own_seconds_although_its_trials_repeat():
    search = {"sampler": "random", "seconds": 0.2, "space": {"alpha": [1, 2]}}
    values = recipe(models={"m": {"use": "ridge", "search": search}}, meta="mean")
    done = run(values, competition(), time=300)
    assert 0 < len(done.trials("m")) < 1000
    assert not any("Time limited" in note for note in done.results["notes"])


def test_the_search_of_the_meta_learner_sees_all_models_and_ends_with_the_budget():
    def trials(count, time):
        search = {"trials": count, "sampler": "random", "space": {"alpha": {"low": 1, "high": 9}}}
        done = run(recipe(meta={"use": "ridge", "search": search}), competition(), time=time)
        assert list(done.results["meta"]["weights"]) == ["ridge", "trees"]
        return len(done.results["meta"]["trials"])

    assert trials(5, time=300) == 5
    assert 0 < trials(10_000, time=5) < 10_000


def test_seeds_go_only_to_a_model_that_they_change():
    models = {
        "line": {"use": "ridge", "params": {"solver": "saga"}},
        "forest": {"use": "extra_trees", "params": {"n_estimators": 2}},
    }
    for name, model in models.items():
        done = run(recipe(models={name: model}), competition(), time=300)
        chosen = RecipeSource.read(done.folder / "tuned_recipe.yaml").values["models"]
        assert (max(each.get("seeds", 1) for each in chosen.values()) > 2) == (name == "forest")
